//! From frames to the bytes that they carry.

use crate::frame::{CLOSE_NORMAL, FINAL, MASKED, Opcode, Side, append_masked};

const RESERVED_BITS: u8 = 0x70;
const MAX_CONTROL_PAYLOAD: u64 = 125;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    #[error("a frame has a reserved bit set")]
    ReservedBit,
    #[error("a frame has an unknown opcode")]
    UnknownOpcode,
    #[error("a client's frames must be masked, and a server's must not")]
    WrongMasking,
    #[error("a control frame is fragmented, or longer than 125 bytes")]
    BadControlFrame,
    #[error("a frame's length has its highest bit set")]
    BadLength,
    #[error("the fragments of a message are out of order")]
    BadFragment,
    #[error("a close frame has an invalid code")]
    BadCloseCode,
    #[error("a text message is not UTF-8")]
    NotUtf8,
}

impl Violation {
    pub fn close_code(self) -> u16 {
        if self == Self::NotUtf8 { 1007 } else { 1002 }
    }
}

pub struct Decoder {
    side: Side,
    /// The data frame whose payload is arriving.
    frame: Option<Header>,
    /// Text or binary, while a message is unfinished.
    message: Option<Opcode>,
    /// The start of a character whose end has not arrived.
    split_character: Vec<u8>,
    first_message: Option<Opcode>,
    ping: Option<Vec<u8>>,
    closed: Option<u16>,
}

#[derive(Clone, Copy)]
struct Header {
    opcode: Opcode,
    is_final: bool,
    mask: Option<[u8; 4]>,
    left: u64,
}

impl Decoder {
    /// `side` is the end that receives.
    pub fn new(side: Side) -> Self {
        let (frame, message, first_message, ping, closed) = Default::default();
        Self { side, frame, message, split_character: Vec::new(), first_message, ping, closed }
    }

    /// Adds the payloads in `wire` to `data`, and returns how much it used. After an error it must not be called again.
    pub fn decode(&mut self, wire: &[u8], data: &mut Vec<u8>) -> Result<usize, Violation> {
        let mut rest = wire;
        while self.closed.is_none() {
            if let Some(frame) = self.frame.take() {
                self.read_payload(frame, &mut rest, data)?;
                if self.frame.is_some() {
                    break;
                }
            }
            let Some((header, after)) = self.read_header(rest)? else { break };
            if header.opcode.is_control() {
                let Some((payload, after)) = after.split_at_checked(header.left as usize) else { break };
                self.on_control(header, payload)?;
                rest = after;
            } else {
                self.begin_data(header)?;
                rest = after;
            }
        }
        Ok(wire.len() - rest.len())
    }

    /// The payload of the latest ping, which a pong must repeat. Earlier ones need no answer.
    pub fn take_ping(&mut self) -> Option<Vec<u8>> {
        self.ping.take()
    }

    /// The code with which the peer has closed, if it has.
    pub fn closed(&self) -> Option<u16> {
        self.closed
    }

    pub fn began_with_text(&self) -> bool {
        self.first_message == Some(Opcode::Text)
    }

    fn read_header<'a>(&self, wire: &'a [u8]) -> Result<Option<(Header, &'a [u8])>, Violation> {
        let Some((&[first, second], rest)) = wire.split_first_chunk() else { return Ok(None) };
        if first & RESERVED_BITS != 0 {
            return Err(Violation::ReservedBit);
        }
        let opcode = Opcode::from_bits(first & 0x0f).ok_or(Violation::UnknownOpcode)?;
        if (second & MASKED != 0) != (self.side == Side::Server) {
            return Err(Violation::WrongMasking);
        }
        let length = match second & !MASKED {
            126 => rest.split_first_chunk().map(|(length, rest)| (u16::from_be_bytes(*length).into(), rest)),
            127 => rest.split_first_chunk().map(|(length, rest)| (u64::from_be_bytes(*length), rest)),
            length => Some((length.into(), rest)),
        };
        let Some((left, rest)) = length else { return Ok(None) };
        let is_final = first & FINAL != 0;
        if opcode.is_control() && (!is_final || left > MAX_CONTROL_PAYLOAD) {
            return Err(Violation::BadControlFrame);
        }
        if i64::try_from(left).is_err() {
            return Err(Violation::BadLength);
        }
        let masked = match self.side {
            Side::Server => rest.split_first_chunk().map(|(mask, rest)| (Some(*mask), rest)),
            Side::Client => Some((None, rest)),
        };
        Ok(masked.map(|(mask, rest)| (Header { opcode, is_final, mask, left }, rest)))
    }

    fn begin_data(&mut self, header: Header) -> Result<(), Violation> {
        if (header.opcode == Opcode::Continuation) != self.message.is_some() {
            return Err(Violation::BadFragment);
        }
        self.message.get_or_insert(header.opcode);
        self.first_message.get_or_insert(header.opcode);
        self.frame = Some(header);
        Ok(())
    }

    fn read_payload(&mut self, mut frame: Header, wire: &mut &[u8], data: &mut Vec<u8>) -> Result<(), Violation> {
        let (payload, rest) = wire.split_at(frame.left.min(wire.len() as u64) as usize);
        let start = data.len();
        append_masked(data, payload, frame.mask);
        *wire = rest;
        frame.left -= payload.len() as u64;
        let ends_message = frame.left == 0 && frame.is_final;
        if self.message == Some(Opcode::Text) && !self.is_text(&data[start..], ends_message) {
            data.truncate(start);
            return Err(Violation::NotUtf8);
        }
        if frame.left > 0 {
            frame.mask.iter_mut().for_each(|mask| mask.rotate_left(payload.len() % 4));
            self.frame = Some(frame);
        } else if ends_message {
            self.message = None;
        }
        Ok(())
    }

    fn is_text(&mut self, piece: &[u8], is_last: bool) -> bool {
        let joined;
        let piece = if self.split_character.is_empty() {
            piece
        } else {
            joined = [&std::mem::take(&mut self.split_character), piece].concat();
            &joined
        };
        let Err(error) = str::from_utf8(piece) else { return true };
        let may_go_on = error.error_len().is_none() && !is_last;
        if may_go_on {
            self.split_character = piece[error.valid_up_to()..].to_vec();
        }
        may_go_on
    }

    fn on_control(&mut self, header: Header, masked: &[u8]) -> Result<(), Violation> {
        let mut payload = Vec::new();
        append_masked(&mut payload, masked, header.mask);
        match header.opcode {
            Opcode::Ping => self.ping = Some(payload),
            Opcode::Close if payload.is_empty() => self.closed = Some(CLOSE_NORMAL),
            Opcode::Close => {
                let (code, reason) = payload.split_first_chunk().ok_or(Violation::BadCloseCode)?;
                let code @ (1000..=1003 | 1007..=1014 | 3000..=4999) = u16::from_be_bytes(*code) else {
                    return Err(Violation::BadCloseCode);
                };
                str::from_utf8(reason).map_err(|_| Violation::NotUtf8)?;
                self.closed = Some(code);
            }
            _ => {}
        }
        Ok(())
    }
}
