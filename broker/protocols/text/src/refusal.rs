//! `ERROR <CODE> <explanation>`.

use pillarbox_core::{DriverState, Error, ErrorKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub code: &'static str,
    pub explanation: String,
    /// The connection cannot go on.
    pub fatal: bool,
}

impl Refusal {
    pub fn new(code: &'static str, explanation: impl Into<String>) -> Self {
        Self { code, explanation: explanation.into(), fatal: false }
    }

    pub fn bad_command(explanation: impl Into<String>) -> Self {
        Self::new("BAD_COMMAND", explanation)
    }

    pub fn fatal(self) -> Self {
        Self { fatal: true, ..self }
    }

    /// It follows the replies that wait for the disk.
    pub fn send(&self, driver: &mut DriverState) {
        self.write(driver.replies.buffer());
        if self.fatal {
            driver.finish(Some(&self.explanation));
        }
    }

    /// An explanation may quote any name, so nothing in it may end the line.
    pub fn write(&self, out: &mut Vec<u8>) {
        let explanation = self.explanation.replace(char::is_control, "\u{fffd}");
        out.extend_from_slice(format!("ERROR {} {explanation}\r\n", self.code).as_bytes());
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let code = match error.kind {
            ErrorKind::AccessRefused => "ACCESS_REFUSED",
            ErrorKind::WrongPort => "WRONG_PORT",
            ErrorKind::NotFound => "NOT_FOUND",
            ErrorKind::Locked => "LOCKED",
            ErrorKind::Precondition => "CONFLICT",
            ErrorKind::TooLarge => "TOO_LARGE",
            ErrorKind::LimitReached | ErrorKind::Forced | ErrorKind::Unavailable => "UNAVAILABLE",
        };
        Self::new(code, error.text)
    }
}
