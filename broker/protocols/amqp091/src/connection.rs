//! The phases of a connection: header, handshake, open, closing.

use pillarbox_core::{DriverState, Protocol, ProtocolSession, Stall, Timestamp};

use crate::exception::{Code, Exception, Result, exception};
use crate::frame::{self, Frame, HEARTBEAT_FRAME, PROTOCOL_HEADER};
use crate::handshake::{Handshake, Negotiated};
use crate::method::MethodId;
use crate::open::{Open, Progress};
use crate::wire::Reader;

pub struct Amqp091 {
    phase: Phase,
    negotiated: Negotiated,
}

enum Phase {
    Header,
    Handshake(Handshake),
    Open(Box<Open>),
    /// The broker has sent `connection.close`, and drops all but the answer.
    Closing,
    Finished,
}

impl Amqp091 {
    pub fn new(driver: &mut DriverState) -> Self {
        driver.begin_handshake();
        Self { phase: Phase::Header, negotiated: Negotiated::at_first() }
    }

    fn on_handshake_frame(&mut self, frame: Frame<'_>, out: &mut Vec<u8>, driver: &mut DriverState) -> Result {
        let Phase::Handshake(handshake) = &mut self.phase else { return Ok(()) };
        match (frame.channel, frame.method_id()) {
            (0, None) if frame.kind == frame::HEARTBEAT => {}
            (_, None) => return Err(frame.unexpected()),
            (0, Some(MethodId::CONNECTION_CLOSE)) => self.confirm_close(out, driver),
            (0, Some(id)) => {
                let method = (id, Reader(&frame.payload[4..]));
                let session = handshake.on_method(method, (&driver.client, &mut self.negotiated), out, driver.now);
                if let Some(session) = session.map_err(|exception| exception.during(id))? {
                    self.phase = Phase::Open(Box::new(Open::new(session, self.negotiated, &driver.client)));
                    driver.end_handshake(frame::heartbeat(self.negotiated.heartbeat_seconds, driver.now));
                }
            }
            (channel, Some(id)) => {
                return Err(exception!(ChannelError, "{id} on channel {channel} before 'connection.open'"));
            }
        }
        Ok(())
    }

    fn confirm_close(&mut self, out: &mut Vec<u8>, driver: &mut DriverState) {
        self.finish(None, driver);
        frame::method(out, 0, MethodId::CONNECTION_CLOSE_OK, |fields| fields);
    }

    /// Closes at once, so that no confirm or delivery follows.
    fn finish(&mut self, fault: Option<&str>, driver: &mut DriverState) {
        self.close(driver.now);
        driver.finish(fault);
    }
}

impl Protocol for Amqp091 {
    type Error = Exception;

    const HEARTBEAT: &'static [u8] = HEARTBEAT_FRAME;

    /// Goes through as many phases as the input allows.
    fn read(&mut self, input: &mut &[u8], out: &mut Vec<u8>, driver: &mut DriverState) -> Result {
        loop {
            match &mut self.phase {
                Phase::Header => match input.split_off(..PROTOCOL_HEADER.len()) {
                    None => return Ok(()),
                    Some(header) if header == PROTOCOL_HEADER => {
                        self.phase = Phase::Handshake(Handshake::start(&driver.client, out))
                    }
                    Some(header) => {
                        out.extend_from_slice(PROTOCOL_HEADER);
                        self.finish(Some(&format!("unsupported protocol header {}", header.escape_ascii())), driver);
                    }
                },
                Phase::Handshake(handshake) => {
                    if !handshake.poll(&driver.client, out)? {
                        driver.stall(Stall::Waiting);
                        return Ok(());
                    }
                    let Some(frame) = next_frame(input, self.negotiated.frame_max)? else { return Ok(()) };
                    self.on_handshake_frame(frame, out, driver)?;
                }
                Phase::Open(open) => match open.read(input, out, driver)? {
                    Progress::Continues => return Ok(()),
                    Progress::ClosedByClient => self.confirm_close(out, driver),
                },
                Phase::Closing => match next_frame(input, self.negotiated.frame_max)?.map(|frame| frame.method_id()) {
                    None => return Ok(()),
                    Some(Some(MethodId::CONNECTION_CLOSE_OK)) => self.finish(None, driver),
                    Some(Some(MethodId::CONNECTION_CLOSE)) => self.confirm_close(out, driver),
                    Some(_) => {}
                },
                Phase::Finished => return Ok(()),
            }
        }
    }

    #[inline]
    fn session(&mut self) -> Option<&mut dyn ProtocolSession<Exception>> {
        if let Phase::Open(open) = &mut self.phase { Some(&mut **open) } else { None }
    }

    fn fail(&mut self, exception: Exception, out: &mut Vec<u8>, driver: &mut DriverState) {
        let tells_client = match self.phase {
            Phase::Header | Phase::Closing | Phase::Finished => false,
            _ => exception.code() != Code::AccessRefused || self.negotiated.supports_login_failure_close,
        };
        if !tells_client {
            return self.finish(Some(exception.text()), driver);
        }
        self.close(driver.now);
        frame::close(out, 0, &exception);
        self.phase = Phase::Closing;
        driver.await_close(exception.text());
    }

    fn fail_silent(&mut self, _: &mut Vec<u8>, driver: &mut DriverState) {
        let seconds = u32::from(self.negotiated.heartbeat_seconds) * 2;
        driver.finish(Some(&format!("missed heartbeats: silent for {seconds} seconds")));
    }

    fn close(&mut self, now: Timestamp) {
        if let Phase::Open(open) = std::mem::replace(&mut self.phase, Phase::Finished) {
            open.close(now);
        }
    }
}

fn next_frame<'a>(input: &mut &'a [u8], max: usize) -> Result<Option<Frame<'a>>> {
    let frame = Frame::parse(input, max)?;
    *input = &input[frame.map_or(0, |frame| frame.size())..];
    Ok(frame)
}
