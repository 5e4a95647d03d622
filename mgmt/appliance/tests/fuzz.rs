use pillarbox_appliance::bundle::Bundle;
use pillarbox_appliance::render;
use pillarbox_appliance::settings::{Settings, salvage};

const SAMPLE: &str = r#"hostname = "mq1"
time_servers = ["ntp.example"]
syslog = "tcp://[::1]:514"
ssh.admin_keys = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILFkgAxOfmn7D/yBnh74gsBqLxrbE5MD8pP8RI3pvxBg me"]
[[interface]]
name = "bond0"
roles = ["management", "messaging"]
bond = { members = ["eno*"] }
addresses = ["192.0.2.1/24"]
"#;

#[test]
fn whatever_is_salvaged_from_a_garbled_file_is_sound() {
    bolero::check!().with_type::<(u16, u8, String)>().for_each(|(at, cut, inserted)| {
        let mut text = SAMPLE.to_owned();
        let start = usize::from(*at) % text.len();
        text.replace_range(start..(start + usize::from(cut % 8)).min(text.len()), inserted);

        let kept = salvage(&text);
        assert_eq!(Settings::parse("salvaged", &kept.to_text().unwrap()).unwrap(), kept);
        if let Ok(whole) = Settings::parse("garbled", &text) {
            assert_eq!(whole.interfaces, kept.interfaces);
        }
        assert!(render::firewall(&kept).unwrap().contains("policy drop"));
        assert!(render::network(&kept).keys().all(|file| !file.contains(['/', '\n'])));
    });
}

#[test]
fn no_bytes_are_a_signed_bundle() {
    bolero::check!().for_each(|bytes| {
        assert!(Bundle::open(&mut tar::Archive::new(bytes), "ssh-ed25519 AAAA").is_err());
    });
}
