//! The appliance's files, and the programs that it runs.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{PermissionsExt, fchown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use nix::unistd::{Group, User};

/// A file that lasts, on the data partition.
pub fn state(name: &str) -> PathBuf {
    Path::new("/var/lib/pillarbox-system").join(name)
}

/// A file that lasts until the next boot.
pub fn runtime(name: &str) -> PathBuf {
    Path::new("/run/pillarbox-system").join(name)
}

pub fn ensure_appliance() -> Result<()> {
    ensure!(runtime("boot-disk").exists(), "this works only on the Pillarbox appliance, and this machine is not one");
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readers {
    Everyone,
    Broker,
    Root,
}

/// Replaces a file, so that a power cut leaves the old one or the new one.
pub fn write(path: &Path, text: &str, readers: Readers) -> Result<()> {
    let replace = || -> Result<()> {
        let directory = path.parent().context("it has no directory")?;
        fs::create_dir_all(directory)?;
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        file.write_all(text.as_bytes())?;
        let mode = match readers {
            Readers::Everyone => 0o644,
            Readers::Root => 0o600,
            Readers::Broker => {
                let group = Group::from_name("pillarbox")?.context("there is no group pillarbox")?;
                fchown(&file, None, Some(group.gid.as_raw()))?;
                0o640
            }
        };
        file.as_file().set_permissions(Permissions::from_mode(mode))?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(File::open(directory)?.sync_all()?)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_if_present(path: &Path) -> Result<Option<String>> {
    path.exists().then(|| read(path)).transpose()
}

pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot remove {}", path.display()))
        }
        _ => Ok(()),
    }
}

/// The value of `NAME=VALUE` on the kernel's command line, or an empty one for a bare `NAME`.
pub fn kernel_argument(name: &str) -> Option<String> {
    let line = fs::read_to_string("/proc/cmdline").ok()?;
    let mut arguments = line.split_whitespace().map(|word| word.split_once('=').unwrap_or((word, "")));
    arguments.find(|(key, _)| *key == name).map(|(_, value)| value.to_owned())
}

/// Runs a program and returns what it printed. If it fails, the error has what it complained of.
pub fn run<S: AsRef<OsStr>>(program: &str, arguments: impl IntoIterator<Item = S>) -> Result<String> {
    run_with_input(Command::new(program).args(arguments), io::empty())
}

pub fn run_with_input(command: &mut Command, mut input: impl Read) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn())
        .with_context(|| format!("cannot run {program}"))?;
    if let Some(mut stdin) = child.stdin.take() {
        // A program that stops reading has failed, and says why below.
        let _ = io::copy(&mut input, &mut stdin);
    }
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// A command that will run as the broker's user.
pub fn as_broker(program: &str) -> Result<Command> {
    let user = User::from_name("pillarbox")?.context("there is no user pillarbox")?;
    let mut command = Command::new(program);
    command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
    Ok(command)
}

pub fn run_as_broker(program: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<()> {
    run_with_input(as_broker(program)?.args(arguments), io::empty()).map(drop)
}

pub fn random_uuid() -> Result<String> {
    Ok(read(Path::new("/proc/sys/kernel/random/uuid"))?.trim().to_owned())
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
