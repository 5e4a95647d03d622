//! The phases of a connection: handshake, open, closing.

use pillarbox_core::{DriverState, Heartbeat, Protocol, ProtocolSession, Stall, Timestamp};

use crate::fault::{Fault, Result, fault};
use crate::frame::{self, next_frame};
use crate::handshake::{Handshake, IDLE_TIMEOUT};
use crate::open::{Open, Progress};
use crate::types::Reader;
use crate::types::descriptor::CLOSE;

pub struct Amqp10 {
    phase: Phase,
}

enum Phase {
    Handshake(Handshake),
    Open(Box<Open>),
    /// The broker has sent `close`, and drops all but the answer.
    Closing,
    Finished,
}

impl Amqp10 {
    pub fn new(driver: &mut DriverState) -> Self {
        driver.begin_handshake();
        Self { phase: Phase::Handshake(Handshake::SaslHeader) }
    }

    /// Closes at once, so that no outcome or delivery follows.
    fn finish(&mut self, fault: Option<&str>, driver: &mut DriverState) {
        self.close(driver.now);
        driver.finish(fault);
    }
}

impl Protocol for Amqp10 {
    type Error = Fault;

    const HEARTBEAT: &'static [u8] = frame::EMPTY;

    /// Goes through as many phases as the input allows.
    fn read(&mut self, input: &mut &[u8], out: &mut Vec<u8>, driver: &mut DriverState) -> Result {
        loop {
            match &mut self.phase {
                Phase::Finished => return Ok(()),
                Phase::Handshake(handshake) => {
                    let Some((session, negotiated)) = handshake.advance(&driver.client, input, out, driver.now)? else {
                        if matches!(handshake, Handshake::LoggingIn) {
                            driver.stall(Stall::Waiting);
                        }
                        return Ok(());
                    };
                    let interval = negotiated.idle_timeout.map(|time| time / 2);
                    driver.end_handshake(Heartbeat::periodic(interval, Some(IDLE_TIMEOUT), driver.now));
                    self.phase = Phase::Open(Box::new(Open::new(session, negotiated, &driver.client)));
                }
                Phase::Open(open) => match open.read(input, out, driver)? {
                    Progress::Continues => return Ok(()),
                    Progress::ClosedByClient => {
                        self.finish(None, driver);
                        frame::write(out, 0, CLOSE, |fields| fields);
                    }
                },
                Phase::Closing => {
                    let Some(frame) = next_frame(input, frame::MAX_SIZE)? else { return Ok(()) };
                    *input = &input[frame.size..];
                    if Reader(frame.body).descriptor() == Ok(CLOSE) {
                        self.finish(None, driver);
                    }
                }
            }
        }
    }

    #[inline]
    fn session(&mut self) -> Option<&mut dyn ProtocolSession<Fault>> {
        if let Phase::Open(open) = &mut self.phase { Some(&mut **open) } else { None }
    }

    fn fail(&mut self, fault: Fault, out: &mut Vec<u8>, driver: &mut DriverState) {
        let closes = match &self.phase {
            Phase::Handshake(handshake) => handshake.refuse(&driver.client, out),
            phase => matches!(phase, Phase::Open(_)),
        };
        if !closes {
            return self.finish(Some(fault.text()), driver);
        }
        self.close(driver.now);
        frame::write(out, 0, CLOSE, |fields| Fault::write(fields, &fault));
        self.phase = Phase::Closing;
        driver.await_close(fault.text());
    }

    fn fail_silent(&mut self, out: &mut Vec<u8>, driver: &mut DriverState) {
        let seconds = IDLE_TIMEOUT.as_secs();
        self.fail(fault!(ResourceLimitExceeded, "idle timeout: silent for {seconds} seconds"), out, driver);
    }

    fn close(&mut self, now: Timestamp) {
        if let Phase::Open(open) = std::mem::replace(&mut self.phase, Phase::Finished) {
            open.close(now);
        }
    }
}
