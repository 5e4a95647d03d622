//! The files that a daemon may use. It may execute none.

use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, BitFlags, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
    path_beneath_rules,
};

/// An older kernel enforces what it knows of this.
const VERSION: ABI = ABI::V6;

/// Folders, not files: a rule follows the inode, and these files are replaced by renaming.
const SYSTEM: [(&str, &str); 11] = [
    ("/etc", "accounts, the resolver's settings, trusted authorities"),
    ("/usr", "name service modules, trusted authorities, time zones, symbols for a backtrace"),
    ("/lib", "name service modules"),
    ("/lib64", "name service modules"),
    ("/run/systemd", "the resolver's settings, and systemd's accounts"),
    ("/proc/self", "memory in use, and the cgroup"),
    ("/proc/sys", "the allocator asks about overcommit, and the broker which boot this is"),
    ("/proc/uptime", "how long the broker was stopped"),
    ("/sys/fs/cgroup", "limits on memory and processors"),
    ("/sys/devices/system", "the number of processors"),
    ("/dev/urandom", "for a kernel with no getrandom"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grant {
    Read,
    /// Read, write, make and remove plain files and folders.
    Own,
    /// Make and remove a socket.
    Socket,
    /// Remove empty folders.
    Tidy,
}

/// Starts with what the C library and the runtime read. A path that does not exist is left out.
#[derive(Clone, Debug)]
pub struct Files(Vec<(PathBuf, Grant)>);

impl Default for Files {
    fn default() -> Self {
        let mut files = Self(SYSTEM.iter().map(|(path, _reason)| (path.into(), Grant::Read)).collect());
        files.allow_reading(Path::new("/etc/resolv.conf"));
        files
    }
}

impl Files {
    /// Covers all that is beneath `path`.
    pub fn allow(&mut self, path: impl Into<PathBuf>, grant: Grant) {
        self.0.push((path.into(), grant));
    }

    /// Covers the folder that holds `file`.
    pub fn allow_beside(&mut self, file: &Path, grant: Grant) {
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
        self.allow(folder.unwrap_or(Path::new(".")), grant);
    }

    /// Lets `file` be read after it has been replaced, or after its link has moved to a neighbour of its target.
    pub fn allow_reading(&mut self, file: &Path) {
        self.allow_beside(file, Grant::Read);
        if let Ok(target) = file.canonicalize() {
            self.allow_beside(&target, Grant::Read);
        }
    }

    /// Tells whether the kernel enforces any of it.
    pub(crate) fn restrict(&self) -> Result<bool, RulesetError> {
        let mut rules =
            Ruleset::default().handle_access(AccessFs::from_all(VERSION))?.scope(Scope::Signal)?.create()?;
        for (path, grant) in &self.0 {
            rules = rules.add_rules(path_beneath_rules([path], grant.rights()))?;
        }
        Ok(rules.restrict_self()?.ruleset != RulesetStatus::NotEnforced)
    }
}

impl Grant {
    fn rights(self) -> BitFlags<AccessFs> {
        use AccessFs::*;
        match self {
            Self::Read => ReadFile | ReadDir,
            Self::Own => ReadFile | ReadDir | WriteFile | Truncate | MakeReg | MakeDir | RemoveFile | RemoveDir | Refer,
            Self::Socket => MakeSock | RemoveFile,
            Self::Tidy => RemoveDir.into(),
        }
    }
}
