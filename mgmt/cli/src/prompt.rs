//! Questions and passwords. A password is never an argument, where `ps` and the shell's history would show it.

use std::io::{BufRead, IsTerminal, Read, Write, stderr, stdin};

use anyhow::{Context, Result, ensure};
use console::Term;
use pillarbox_control::{Escaped, Secret};

/// The most that is read from standard input, in bytes.
const MAX_INPUT: u64 = 16 << 10;

/// `action` starts with a verb, in lower case.
pub fn confirm(action: &str) -> Result<()> {
    ensure!(has_terminal(), "this would {action}; there is no terminal to ask on, so add --yes to go ahead");
    write!(stderr(), "Really {}? [y/N] ", Escaped(action))?;
    let mut answer = String::new();
    stdin().lock().take(MAX_INPUT).read_line(&mut answer)?;
    ensure!(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()), "nothing was changed");
    Ok(())
}

/// Has a new secret typed twice, unseen. It may be empty. `flag` is the option that scripts use instead.
pub fn new_secret(what: &str, flag: &str) -> Result<Secret> {
    ensure!(has_terminal(), "there is no terminal to ask on; pipe the secret in with {flag}");
    let ask = |prompt: &str| {
        write!(stderr(), "{prompt}: ")?;
        Term::stderr().read_secure_line()
    };
    let secret = ask(what)?;
    ensure!(secret.is_empty() || ask("The same again")? == secret, "the two differ; nothing was changed");
    Ok(secret.into())
}

/// Has a secret pasted once, unseen.
pub fn pasted_secret(what: &str, flag: &str) -> Result<Secret> {
    ensure!(has_terminal(), "there is no terminal to ask on; pipe the secret in with {flag}");
    write!(stderr(), "{what}: ")?;
    Ok(Term::stderr().read_secure_line()?.into())
}

/// Reads from 1 to `most` secrets, one to a line.
pub fn secrets_from_stdin(most: usize) -> Result<Vec<Secret>> {
    let mut text = String::new();
    stdin().take(MAX_INPUT + 1).read_to_string(&mut text).context("cannot read standard input")?;
    ensure!(text.len() as u64 <= MAX_INPUT, "standard input is longer than the limit of {MAX_INPUT} bytes");
    let lines = text.strip_prefix('\u{feff}').unwrap_or(&text).lines();
    let secrets: Vec<_> = lines.filter(|line| !line.is_empty()).map(Secret::from).collect();
    ensure!(!secrets.is_empty(), "standard input is empty");
    ensure!(secrets.len() <= most, "standard input has {} lines, and may have at most {most}", secrets.len());
    Ok(secrets)
}

/// One secret that is not empty: from standard input if `flag` was given, and otherwise from the terminal.
pub fn secret(what: &str, flag: &str, from_stdin: bool) -> Result<Secret> {
    let secret = if from_stdin { secrets_from_stdin(1)?.remove(0) } else { new_secret(what, flag)? };
    ensure!(!secret.expose().is_empty(), "nothing was typed, so nothing was changed");
    Ok(secret)
}

fn has_terminal() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}
