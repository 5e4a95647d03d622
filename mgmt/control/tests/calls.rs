//! The client against the router, over a real socket.

mod common;

use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::time::Duration;

use common::Server;
use pillarbox_control::api::*;
use pillarbox_control::{Access, CallError, Client, Failure, FailureKind, Router, frame};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(10);

/// Serves one connection, with 100 queues whose ids are out of order.
fn server(access: Access) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("control.sock");
    let listener = UnixListener::bind(&path).unwrap();
    let router = Router::<Server>::default()
        .on(|_, _: GetStatus| Ok(Status { serving: true, ..Status::default() }))
        .on(|_, _: CheckLogin| Ok(None))
        .on(|_, change: ChangeSnmpSettings| SnmpSettings::default().apply(change))
        .on(|_, ListQueues(selection)| {
            let ids = (0..100).map(|n| n * 37 % 100).filter(|id| selection.matches("/", &format!("q{id}")));
            Ok(selection.page(ids.map(|id| (id, id)), |id| QueueInfo { id, ..QueueInfo::default() }))
        });
    std::thread::spawn(move || frame::serve(listener.accept().unwrap().0, |call| router.answer(&Server(access), call)));
    (folder, path)
}

fn refusal<T: std::fmt::Debug>(outcome: Result<T, CallError>) -> FailureKind {
    match outcome {
        Err(CallError::Refused(Failure { kind, .. })) => kind,
        other => panic!("not refused: {other:?}"),
    }
}

#[test]
fn pages_of_any_size_list_each_item_once() {
    let (_folder, path) = server(Access::Monitor);
    let mut client = Client::connect(&path, PATIENCE).unwrap();
    let mut ids = |selection| client.list_all(selection, ListQueues).unwrap().iter().map(|q| q.id).collect::<Vec<_>>();
    for limit in [0, 1, 7, 50, 99, 100, 101] {
        assert_eq!(ids(Selection { limit: Some(limit), ..Selection::default() }), Vec::from_iter(0..100));
    }
    assert_eq!(ids(Selection { name: Some("q7".into()), ..Selection::default() }), [7]);
    assert_eq!(ids(Selection { name_contains: Some("q9".into()), ..Selection::default() }).len(), 11);
    assert!(ids(Selection { vhost: Some("other".into()), ..Selection::default() }).is_empty());
}

#[test]
fn each_level_of_access_includes_only_those_below() {
    for access in [Access::Monitor, Access::Agent, Access::Admin] {
        let (_folder, path) = server(access);
        let mut client = Client::connect(&path, PATIENCE).unwrap();
        match client.call(&CheckLogin { user: "u".into(), password: "p".into(), address: None }) {
            outcome if access == Access::Monitor => assert_eq!(refusal(outcome), FailureKind::Denied),
            outcome => assert_eq!(outcome.unwrap(), None),
        }
        match client.call(&ChangeSnmpSettings::Contact(None)) {
            outcome if access == Access::Admin => outcome.unwrap(),
            outcome => assert_eq!(refusal(outcome), FailureKind::Denied),
        }
        assert!(client.call(&GetStatus {}).unwrap().serving);
    }
}

#[test]
fn bad_calls_are_refused_and_added_fields_are_not() {
    let (_folder, path) = server(Access::Admin);
    let mut stream = UnixStream::connect(path).unwrap();
    let mut call = |call: Value| {
        frame::write(&mut stream, call.to_string().as_bytes()).unwrap();
        serde_json::from_slice::<Value>(&frame::read(&mut stream).unwrap().unwrap()).unwrap()
    };
    assert_eq!(call(json!("hello"))["error"]["kind"], "invalid");
    assert_eq!(call(json!({"version": 2, "op": "status", "args": {}}))["error"]["kind"], "unsupported");
    assert_eq!(call(json!({"version": 1, "op": "dance", "args": {}}))["error"]["kind"], "unsupported");
    assert_eq!(call(json!({"version": 1, "op": "login.check", "args": {}}))["error"]["kind"], "invalid");
    assert_eq!(call(json!({"version": 1, "op": "status", "args": {"new": 1}, "new": 2}))["ok"]["serving"], true);
}

#[test]
fn a_reply_from_a_newer_broker_is_understood() {
    let status: Status = serde_json::from_value(json!({"new": 1, "alarms": [{"kind": "new"}]})).unwrap();
    assert_eq!(status.alarms[0].kind, AlarmKind::Other);
}

#[test]
fn a_late_reply_is_not_taken_for_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("control.sock");
    let listener = UnixListener::bind(&path).unwrap();
    let mut client = Client::connect(&path, Duration::from_millis(20)).unwrap();
    assert!(matches!(client.call(&GetStatus {}), Err(CallError::TimedOut)));
    let _ = frame::write(&mut listener.accept().unwrap().0, br#"{"ok": {}}"#);
    assert!(matches!(client.call(&GetStatus {}), Err(CallError::Lost(_))));
}

#[test]
fn a_frame_that_is_too_long_or_cut_short_is_an_error() {
    let cause = |mut bytes: &[u8]| frame::read(&mut bytes).unwrap_err().to_string();
    assert!(cause(&[0xff; 4]).contains("over the limit"));
    assert!(cause(&[0, 0]).contains("middle of a frame"));
    assert!(cause(&[0, 0, 0, 2, b'{']).contains("middle of a frame"));
}
