use std::path::Path;
use std::process::Command;

use pillarbox_appliance::bundle::Bundle;

/// Makes a bundle with the tools that the image's build uses. `tamper` runs between signing and packing.
fn build(directory: &Path, tamper: &str) -> (Vec<u8>, String) {
    let script = format!(
        r#"set -e
        ssh-keygen -q -t ed25519 -N '' -f key
        sign() {{ ssh-keygen -q -Y sign -f key -n "$1" <manifest >manifest.sig; }}
        seq 5000 >root.img
        seq 100 >boot.img
        printf 'format = 1\nboard = "b"\nversion = "2"\nroot_hash = "ab"\n' >manifest
        for part in root boot; do
            echo "$part = {{ size = $(wc -c <$part.img), sha256 = \"$(sha256sum $part.img | cut -c -64)\" }}" >>manifest
        done
        sign pillarbox-update
        {tamper}
        tar --format=ustar -c manifest manifest.sig root.img boot.img"#
    );
    let output = Command::new("sh").current_dir(directory).args(["-c", &script]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (output.stdout, std::fs::read_to_string(directory.join("key.pub")).unwrap())
}

fn unpack(bytes: &[u8], key: &str) -> anyhow::Result<Vec<Vec<u8>>> {
    let mut archive = tar::Archive::new(bytes);
    let (manifest, mut bundle) = Bundle::open(&mut archive, key.trim())?;
    let mut images = Vec::new();
    for (name, part) in [("root.img", &manifest.root), ("boot.img", &manifest.boot)] {
        let mut image = Vec::new();
        bundle.copy(name, part, &mut image)?;
        part.check(name, image.as_slice())?;
        images.push(image);
    }
    Ok(images)
}

#[test]
fn a_signed_bundle_gives_its_images_and_a_short_one_says_so() {
    let directory = tempfile::tempdir().unwrap();
    let (bytes, key) = build(directory.path(), "");
    let images = ["root.img", "boot.img"].map(|name| std::fs::read(directory.path().join(name)).unwrap());
    assert_eq!(unpack(&bytes, &key).unwrap(), images);
    assert_eq!(unpack(&bytes[..9000], &key).unwrap_err().to_string(), "the update is cut short, in root.img");
    assert_eq!(unpack(&images[0], &key).unwrap_err().to_string(), "this is not a Pillarbox update");
}

#[test]
fn each_fault_is_refused_with_its_cause() {
    for (tamper, complaint) in [
        ("sed -i 's/\"2\"/\"3\"/' manifest", "not signed with the key"),
        ("sign file", "not signed with the key"),
        ("rm key key.pub; ssh-keygen -q -t ed25519 -N '' -f key", "not signed with the key"),
        (": >manifest.sig", "not signed with the key"),
        ("sed -i s/99/98/ boot.img", "boot.img is damaged"),
        ("echo >>root.img", "root.img is not the one that was signed"),
        ("sed -i 's/format = 1/format = 2/' manifest; sign pillarbox-update", "newer format"),
        ("sed -i 's/size = /size = 99999/' manifest; sign pillarbox-update", "too large for a root slot"),
        ("seq 9000 >>manifest", "longer than 16384 bytes"),
    ] {
        let directory = tempfile::tempdir().unwrap();
        let (bytes, key) = build(directory.path(), tamper);
        let error = format!("{:#}", unpack(&bytes, &key).unwrap_err());
        assert!(error.contains(complaint), "{tamper}: {error}");
    }
}
