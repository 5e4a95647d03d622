//! Borrows the terminal, and gives it back as it was, also after a signal.

use std::io::stdin;
use std::os::fd::AsFd;
use std::time::Instant;

use anyhow::Result;
use console::Term;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::termios::{LocalFlags, SetArg, SpecialCharacterIndices, Termios, tcgetattr, tcsetattr};

use crate::output;

/// The second screen, with no cursor and no wrapping.
const ENTER: &[u8] = b"\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE: &[u8] = b"\x1b[?7h\x1b[?25h\x1b[?1049l";

pub struct Screen {
    before: Termios,
    signals: SignalFd,
}

pub enum Event {
    Due,
    Quit,
    Sort,
    Scroll(isize),
    Page(isize),
    Redraw,
}

impl Screen {
    pub fn enter() -> Result<Self> {
        let caught = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGWINCH]);
        caught.thread_block()?;
        let screen =
            Self { before: tcgetattr(stdin())?, signals: SignalFd::with_flags(&caught, SfdFlags::SFD_NONBLOCK)? };
        let mut keys = screen.before.clone();
        keys.local_flags.remove(LocalFlags::ECHO | LocalFlags::ICANON | LocalFlags::ISIG);
        keys.control_chars[SpecialCharacterIndices::VMIN as usize] = 1;
        tcsetattr(stdin(), SetArg::TCSANOW, &keys)?;
        output::write(ENTER)?;
        Ok(screen)
    }

    /// Columns and rows.
    pub fn size(&self) -> (usize, usize) {
        let (rows, columns) = Term::stdout().size();
        (columns.into(), rows.into())
    }

    /// Overwrites the last frame in one write, so that nothing flickers.
    pub fn draw(&self, lines: &[String]) -> Result<()> {
        output::write(format!("\x1b[H\x1b[K{}", lines.join("\r\n\x1b[K")).as_bytes())
    }

    pub fn wait(&self, due: Instant) -> Result<Event> {
        let Some(left) = due.checked_duration_since(Instant::now()) else { return Ok(Event::Due) };
        let keyboard = stdin();
        let mut sources = [keyboard.as_fd(), self.signals.as_fd()].map(|source| PollFd::new(source, PollFlags::POLLIN));
        match poll(&mut sources, PollTimeout::try_from(left).unwrap_or(PollTimeout::MAX)) {
            Ok(0) => return Ok(Event::Due),
            Err(Errno::EINTR) => return Ok(Event::Redraw),
            outcome => outcome?,
        };
        if let Some(signal) = self.signals.read_signal()? {
            return Ok(if signal.ssi_signo == Signal::SIGWINCH as u32 { Event::Redraw } else { Event::Quit });
        }
        let mut keys = [0; 64];
        let count = nix::unistd::read(&keyboard, &mut keys)?;
        Ok(match &keys[..count] {
            // Nothing is read once the terminal has gone. 3 is Ctrl-C.
            keys if keys.is_empty() || keys.contains(&b'q') || keys.contains(&3) => Event::Quit,
            [b's', ..] => Event::Sort,
            [b'k', ..] | [0x1b, _, b'A', ..] => Event::Scroll(-1),
            [b'j', ..] | [0x1b, _, b'B', ..] => Event::Scroll(1),
            [0x1b, b'[', b'5', b'~', ..] => Event::Page(-1),
            [b' ', ..] | [0x1b, b'[', b'6', b'~', ..] => Event::Page(1),
            _ => Event::Redraw,
        })
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // These fail only if the terminal has gone.
        let _ = output::write(LEAVE);
        let _ = tcsetattr(stdin(), SetArg::TCSANOW, &self.before);
    }
}
