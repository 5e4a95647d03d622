//! Confinement cannot be undone, so the test runs itself again as a child, and the child is confined.

use std::io::ErrorKind::{PermissionDenied, Unsupported};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use nix::errno::Errno;
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use pillarbox_sandbox::{Files, Grant, Mode, confine};

const FOLDER: &str = "CONFINED_FOLDER";

#[test]
fn a_confined_process_can_do_its_work_and_no_more() {
    if let Some(folder) = env::var_os(FOLDER) {
        return as_child(&PathBuf::from(folder));
    }
    let folder = tempfile::tempdir().unwrap();
    for name in ["own", "config", "other"] {
        fs::create_dir(folder.path().join(name)).unwrap();
        fs::write(folder.path().join(name).join("file"), name).unwrap();
    }
    let child = Command::new(env::current_exe().unwrap()).env(FOLDER, folder.path()).output().unwrap();
    assert!(child.status.success(), "{}", String::from_utf8_lossy(&child.stdout));
    assert_eq!(fs::read_to_string(folder.path().join("own/renamed")).unwrap(), "new");
}

fn as_child(folder: &Path) {
    let mut files = Files::default();
    files.allow(folder.join("own"), Grant::Own);
    files.allow_reading(&folder.join("config/file"));
    confine(Mode::On, &files);

    fs::write(folder.join("own/file"), "new").unwrap();
    fs::rename(folder.join("own/file"), folder.join("own/renamed")).unwrap();
    assert_eq!(fs::read_to_string(folder.join("config/file")).unwrap(), "config");
    let port = TcpListener::bind("127.0.0.1:0").unwrap();
    TcpStream::connect(port.local_addr().unwrap()).unwrap();
    assert!(("localhost", 1).to_socket_addrs().unwrap().all(|address| address.ip().is_loopback()));
    assert!(nix::unistd::User::from_name("root").unwrap().is_some());

    let other = folder.join("other/file");
    assert_eq!(thread::spawn(|| fs::read(other)).join().unwrap().unwrap_err().kind(), PermissionDenied);
    assert_eq!(fs::write(folder.join("config/file"), "").unwrap_err().kind(), PermissionDenied);
    assert_eq!(Command::new("/usr/bin/true").status().unwrap_err().kind(), Unsupported);
    assert_eq!(socket(AddressFamily::Packet, SockType::Raw, SockFlag::empty(), None).unwrap_err(), Errno::ENOSYS);
    assert_eq!(nix::unistd::setuid(nix::unistd::getuid()), Err(Errno::ENOSYS));
}
