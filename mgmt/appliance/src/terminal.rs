//! Reading answers from a terminal.

use std::fs::File;
use std::io::{Read, Write};

use anyhow::{Result, ensure};
use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};

const MIN_PASSWORD_LENGTH: usize = 10;

/// Keeps the terminal from showing what is typed, until it is dropped.
pub struct NoEcho<'a>(&'a File);

impl<'a> NoEcho<'a> {
    pub fn new(terminal: &'a File) -> Result<Self> {
        set_echo(terminal, false)?;
        Ok(Self(terminal))
    }
}

impl Drop for NoEcho<'_> {
    fn drop(&mut self) {
        let _ = set_echo(self.0, true);
    }
}

pub fn read_line(mut terminal: &File) -> Result<String> {
    // A terminal hands over one line at a time, of at most this length.
    let mut line = [0; 4096];
    let length = terminal.read(&mut line)?;
    ensure!(length > 0, "no answer was given");
    Ok(String::from_utf8_lossy(&line[..length]).trim_end_matches(['\r', '\n']).to_owned())
}

pub fn ask_secret(mut terminal: &File, prompt: &str) -> Result<String> {
    let _hidden = NoEcho::new(terminal)?;
    write!(terminal, "{prompt}")?;
    let answer = read_line(terminal);
    writeln!(terminal)?;
    answer
}

/// Has a new password typed again.
pub fn confirm_password(terminal: &File, password: &str) -> Result<()> {
    check_length(password)?;
    ensure!(ask_secret(terminal, "The same password again: ")? == password, "the two passwords differ");
    Ok(())
}

pub fn check_length(password: &str) -> Result<()> {
    ensure!(
        password.chars().count() >= MIN_PASSWORD_LENGTH,
        "a password needs {MIN_PASSWORD_LENGTH} characters or more"
    );
    Ok(())
}

fn set_echo(terminal: &File, on: bool) -> Result<()> {
    let mut modes = tcgetattr(terminal)?;
    modes.local_flags.set(LocalFlags::ECHO, on);
    Ok(tcsetattr(terminal, SetArg::TCSANOW, &modes)?)
}
