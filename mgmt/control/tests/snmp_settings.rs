use pillarbox_control::FailureKind;
use pillarbox_control::api::ChangeSnmpSettings::*;
use pillarbox_control::api::*;

fn user(name: &str, password: &str) -> SnmpUser {
    SnmpUser {
        name: name.into(),
        auth: "sha512".parse().unwrap(),
        auth_password: password.into(),
        privacy: "aes256".parse().unwrap(),
        privacy_password: password.into(),
    }
}

fn target(address: &str, user: Option<&str>, community: Option<&str>) -> TrapTarget {
    TrapTarget {
        address: address.into(),
        user: user.map(Into::into),
        community: community.map(Into::into),
        inform: false,
    }
}

fn example() -> SnmpSettings {
    let mut settings = SnmpSettings::default();
    settings.apply(PutUser(user("nms", "hunter2-user"))).unwrap();
    settings.apply(PutTarget(target("nms.example", Some("nms"), None))).unwrap();
    settings.apply(PutTarget(target("::1", None, Some("hunter2-trap")))).unwrap();
    settings.apply(Community(Some("hunter2-read".into()))).unwrap();
    settings
}

#[test]
fn a_refused_change_changes_nothing() {
    for (change, kind) in [
        (PutUser(user("nms", "short")), FailureKind::Invalid),
        (PutUser(user(&"n".repeat(33), "long enough")), FailureKind::Invalid),
        (DeleteUser("nms".into()), FailureKind::Conflict),
        (DeleteUser("nobody".into()), FailureKind::NotFound),
        (PutTarget(target("a b", Some("nms"), None)), FailureKind::Invalid),
        (PutTarget(target("host:0", Some("nms"), None)), FailureKind::Invalid),
        (PutTarget(target("host", None, None)), FailureKind::Invalid),
        (PutTarget(target("host", Some("nms"), Some("both"))), FailureKind::Invalid),
        (PutTarget(target("host", Some("nobody"), None)), FailureKind::NotFound),
        (Community(Some("".into())), FailureKind::Invalid),
        (Location(Some("l".repeat(256))), FailureKind::Invalid),
    ] {
        let mut settings = example();
        assert_eq!(settings.apply(change.clone()).unwrap_err().kind, kind, "{change:?}");
        assert_eq!(settings, example());
    }
}

#[test]
fn a_target_is_known_by_any_spelling_of_its_address() {
    let mut settings = example();
    settings.apply(DeleteTarget("NMS.example:162".into())).unwrap();
    settings.apply(DeleteTarget("[0::1]:162".into())).unwrap();
    assert_eq!(settings.targets, []);
}

#[test]
fn users_can_be_replaced_at_the_limit_but_not_added() {
    let mut settings = SnmpSettings::default();
    (0..MAX_SNMP_USERS).for_each(|n| settings.apply(PutUser(user(&n.to_string(), "long enough"))).unwrap());
    settings.apply(PutUser(user("0", "another password"))).unwrap();
    assert!(settings.apply(PutUser(user("more", "long enough"))).is_err());
}

#[test]
fn what_a_monitor_sees_holds_no_secret() {
    let shown = serde_json::to_string(&example().without_secrets()).unwrap();
    assert!(shown.contains("nms.example") && !shown.contains("hunter2"), "{shown}");
}
