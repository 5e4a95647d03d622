//! How much memory this process may have.

use std::fs::read_to_string;
use std::path::Path;

/// The machine's memory, or the tightest limit of the process's cgroup and its parents.
pub fn memory() -> u64 {
    let machine = nix::sys::sysinfo::sysinfo().map_or(2 << 30, |info| info.ram_total());
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    cgroup_limit(Path::new("/sys/fs/cgroup"), &groups).map_or(machine, |limit| limit.min(machine))
}

fn cgroup_limit(root: &Path, groups: &str) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, files): (_, &[_]) = match controllers {
            "" => (root.to_owned(), &["memory.max", "memory.high"]),
            "memory" => (root.join("memory"), &["memory.limit_in_bytes"]),
            _ => return None,
        };
        let levels = Path::new(group.trim_start_matches('/')).ancestors().map(|level| mount.join(level));
        let paths = levels.flat_map(|level| files.iter().map(move |file| level.join(file)));
        paths.filter_map(|path| read_to_string(path).ok()?.trim().parse::<u64>().ok()).min()
    };
    groups.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_level_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in
            [("a/memory.max", "700\n"), ("a/b/memory.max", "max\n"), ("memory/memory.limit_in_bytes", "9")]
        {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, limit).unwrap();
        }
        assert_eq!(cgroup_limit(root.path(), "0::/a/b\n"), Some(700));
        assert_eq!(cgroup_limit(root.path(), "0::/other\n"), None);
        assert_eq!(cgroup_limit(root.path(), "5:cpu:/a\n4:memory:/hidden/by/a/container\n"), Some(9));
    }
}
