//! The boot disk: its layout, which `image/steps/lib.sh` also knows, and GRUB's note of which slot to boot.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::host;

pub const MIB: u64 = 1 << 20;
pub const ESP_SIZE: u64 = 128 * MIB;
pub const SLOT_SIZE: u64 = 512 * MIB;
/// A slot starts with the root and its hash tree, and has the kernel's archive here.
pub const SLOT_BOOT_OFFSET: u64 = 448 * MIB;
pub const BIOS_PARTITION: u8 = 1;
pub const ESP_PARTITION: u8 = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disk(pub PathBuf);

impl Disk {
    pub fn booted() -> Result<Self> {
        Ok(Self(host::read(&host::runtime("boot-disk"))?.trim().into()))
    }

    /// The disk that holds the data, and the number of the partition.
    pub fn with_data() -> Result<(Self, String)> {
        let text = host::read(&host::runtime("data-partition"))?;
        let (disk, number) = text.trim().split_once(' ').context("the data partition is not known")?;
        Ok((Self(disk.into()), number.into()))
    }

    pub fn partition(&self, number: u8) -> PathBuf {
        let disk = self.0.display().to_string();
        let separator = if disk.ends_with(|last: char| last.is_ascii_digit()) { "p" } else { "" };
        format!("{disk}{separator}{number}").into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    A,
    B,
}

impl Slot {
    pub fn running() -> Result<Self> {
        host::kernel_argument("pillarbox.slot").and_then(|name| Self::named(&name)).context("no slot was booted")
    }

    pub fn other(self) -> Self {
        if self == Self::A { Self::B } else { Self::A }
    }

    pub fn name(self) -> &'static str {
        if self == Self::A { "a" } else { "b" }
    }

    pub fn partition(self) -> u8 {
        if self == Self::A { 3 } else { 4 }
    }

    fn named(name: &str) -> Option<Self> {
        [Self::A, Self::B].into_iter().find(|slot| slot.name() == name)
    }
}

/// `grubenv`, which `grub.cfg` reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BootChoice {
    pub good: Slot,
    /// Booted once, in place of the good one.
    pub trial: Option<Slot>,
    /// Holds the version before, whole.
    pub spare: Option<Slot>,
    /// The PARTUUID of the data partition, when it is on a disk of its own.
    pub data: String,
}

impl BootChoice {
    pub fn read(esp: &Mount) -> Result<Self> {
        Self::parse(&host::read(&esp.path().join("grub/grubenv"))?)
    }

    /// Writes in place, and all that matters is in the first sector: a power cut leaves the old or the new.
    pub fn write(&self, esp: &Mount) -> Result<()> {
        let mut file = OpenOptions::new().write(true).open(esp.path().join("grub/grubenv"))?;
        file.write_all(self.to_text().as_bytes()).and_then(|()| file.sync_all()).context("cannot write grubenv")
    }

    /// Changes the choice on the disk that booted.
    pub fn change(change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let esp = Mount::writable(&Disk::booted()?.partition(ESP_PARTITION))?;
        let mut choice = Self::read(&esp)?;
        change(&mut choice)?;
        choice.write(&esp)
    }

    fn parse(text: &str) -> Result<Self> {
        let value = |name| text.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        let Some(good) = Slot::named(value("good=")) else { bail!("grubenv names no good slot") };
        let (trial, spare) = (Slot::named(value("try=")), Slot::named(value("spare=")));
        Ok(Self { good, trial, spare, data: value("data=").into() })
    }

    fn to_text(&self) -> String {
        let (good, data) = (self.good.name(), &self.data);
        let [trial, spare] = [self.trial, self.spare].map(|slot| slot.map_or("", Slot::name));
        format!(
            "{:#<1024}",
            format!("# GRUB Environment Block\ngood={good}\ntry={trial}\nspare={spare}\ndata={data}\n")
        )
    }
}

/// A file system that is mounted until this is dropped.
pub struct Mount(PathBuf);

impl Mount {
    pub fn writable(device: &Path) -> Result<Self> {
        Self::new(device, "vfat", "rw")
    }

    pub fn read_only(device: &Path) -> Result<Self> {
        Self::new(device, "vfat,iso9660,ext4", "ro")
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    fn new(device: &Path, kinds: &str, mode: &str) -> Result<Self> {
        // Not removed with its contents, as a temporary directory would be if unmounting failed.
        let private = tempfile::tempdir_in(host::runtime(""))?.keep();
        let mount = Self(private);
        let options = format!("{mode},nosuid,nodev,noexec,nosymfollow");
        host::run("mount", ["-t".as_ref(), kinds.as_ref(), "-o".as_ref(), options.as_ref(), device, mount.path()])?;
        Ok(mount)
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        // The mount is private to this process's unit, and ends with it at the latest.
        let _ = host::run("umount", [&self.0]);
        let _ = std::fs::remove_dir(&self.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_boot_choice_is_one_grub_block_whose_first_sector_says_it_all() {
        let data = "0fc63daf-8483-4772-8e79-3d69d8477de4".into();
        let choice = BootChoice { good: Slot::B, trial: Some(Slot::A), spare: None, data };
        let text = choice.to_text();
        assert_eq!(text.len(), 1024);
        assert_eq!(text[512..], "#".repeat(512));
        assert_eq!(BootChoice::parse(&text).unwrap(), choice);
    }

    #[test]
    fn partitions_are_named_as_the_kernel_names_them() {
        assert_eq!(Disk("/dev/sda".into()).partition(3), Path::new("/dev/sda3"));
        assert_eq!(Disk("/dev/nvme0n1".into()).partition(3), Path::new("/dev/nvme0n1p3"));
    }
}
