//! SCTP keeps order only within a stream, but AMQP needs `open` before all sessions, and `close` after them.

use crate::net::framing::{Framing, HEADER};

/// The most bytes of sessions' frames that may overtake `open`.
const MAX_EARLY: usize = 256 << 10;

const AMQP_FRAME: u8 = 0;
/// The three ways to write the descriptor of `close`, and a fourth with a long symbol.
const CLOSE: [&[u8]; 4] =
    [b"\0\x53\x18", b"\0\x80\0\0\0\0\0\0\0\x18", b"\0\xa3\x0famqp:close:list", b"\0\xb3\0\0\0\x0famqp:close:list"];

#[derive(Default)]
pub struct Arrivals {
    opened: bool,
    early: Vec<u8>,
}

impl Arrivals {
    /// Adds a message to the stream of bytes, or keeps it until `open` has come.
    pub fn admit(&mut self, message: &[u8], input: &mut Vec<u8>) -> Result<(), &'static str> {
        if Framing::Amqp10.length(message) != Some(message.len()) {
            return Err("each SCTP message must hold exactly one AMQP 1.0 frame or protocol header");
        }
        let channel = performative(message).map(|(channel, _)| channel);
        if !self.opened && channel.is_some_and(|channel| channel != 0) {
            self.early.extend_from_slice(message);
            return if self.early.len() > MAX_EARLY { Err("too many frames came before `open`") } else { Ok(()) };
        }
        input.extend_from_slice(message);
        if channel.is_some() && !std::mem::replace(&mut self.opened, true) {
            input.extend(std::mem::take(&mut self.early));
        }
        Ok(())
    }
}

/// How one frame must be sent.
#[derive(Debug, PartialEq, Eq)]
pub struct Route {
    pub stream: u16,
    /// All that was sent before must have been acknowledged.
    pub waits: bool,
    /// A later frame will wait for this one.
    pub awaited: bool,
}

#[derive(Default)]
pub struct Departures {
    opened: bool,
    /// A stream other than 0 has been used.
    spread: bool,
}

impl Departures {
    pub fn route(&self, frame: &[u8], streams: u16) -> Route {
        match performative(frame) {
            Some((_, body)) if CLOSE.iter().any(|close| body.starts_with(close)) => {
                Route { stream: 0, waits: self.spread, awaited: false }
            }
            Some((channel, _)) => {
                let stream = channel % streams.max(1);
                Route { stream, waits: stream != 0 && !self.spread, awaited: !self.opened }
            }
            None => Route { stream: 0, waits: false, awaited: false },
        }
    }

    pub fn sent(&mut self, route: &Route) {
        self.opened |= route.awaited;
        self.spread |= route.stream != 0;
    }
}

/// The channel and body of a frame, unless it is a protocol header, part of SASL, or empty.
fn performative(frame: &[u8]) -> Option<(u16, &[u8])> {
    let &[.., offset, AMQP_FRAME, high, low] = frame.first_chunk::<HEADER>()? else { return None };
    let body = frame.get(usize::from(offset) * 4..).filter(|body| !body.is_empty() && !frame.starts_with(b"AMQP"))?;
    Some((u16::from_be_bytes([high, low]), body))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(channel: u8, code: u8) -> Vec<u8> {
        vec![0, 0, 0, 12, 2, 0, 0, channel, 0, 0x53, code, 0x45]
    }

    #[test]
    fn a_session_that_overtakes_open_waits_for_it() {
        let (header, open, begin) = (b"AMQP\0\x01\0\0".to_vec(), frame(0, 0x10), frame(3, 0x11));
        let (mut arrivals, mut input) = (Arrivals::default(), Vec::new());
        [&begin, &header, &open, &begin].iter().for_each(|message| arrivals.admit(message, &mut input).unwrap());
        assert_eq!(input, [header, open, begin.clone(), begin].concat());
    }

    #[test]
    fn only_the_first_session_and_close_wait() {
        let mut departures = Departures::default();
        let routes = [(0, 0x10), (0, 0x11), (5, 0x11), (6, 0x11), (4, 0x11), (7, 0x18)].map(|(channel, code)| {
            let route = departures.route(&frame(channel, code), 4);
            departures.sent(&route);
            (route.stream, route.waits)
        });
        assert_eq!(routes, [(0, false), (0, false), (1, true), (2, false), (0, false), (0, true)]);
    }

    #[test]
    fn only_whole_frames_get_in() {
        bolero::check!().with_type::<Vec<(bool, Vec<u8>)>>().for_each(|messages| {
            let (mut arrivals, mut input) = (Arrivals::default(), Vec::new());
            for (sized, bytes) in messages {
                let size = (bytes.len() as u32 + 4).to_be_bytes();
                let message = if *sized { [&size, &bytes[..]].concat() } else { bytes.clone() };
                assert!(Departures::default().route(&message, 3).stream < 3);
                let _ = arrivals.admit(&message, &mut input);
                assert_eq!(Framing::Amqp10.whole(&input), input.len());
            }
        });
    }
}
