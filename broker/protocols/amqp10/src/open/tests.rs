use pillarbox_core::testing::TestBroker;
use pillarbox_core::{Limits, Role};

use super::*;
use crate::Amqp10Codec;

/// A session that waits stays listed from turn to turn. So would its repeats, each at a cost in every turn.
#[test]
fn a_session_that_begins_again_is_listed_once() {
    let test = TestBroker::new(&Amqp10Codec, Limits::default());
    let client = test.connect(Role::Both);
    let core = pillarbox_core::Session::open(&client, &test.guest(), "/", test.now).unwrap();
    let (container, vhost) = ("test".into(), "/".into());
    let negotiated = Negotiated { container, vhost, max_frame: 4096, channel_max: 1, idle_timeout: None };
    let (mut open, mut input) = (Open::new(core, negotiated, &client), Vec::new());
    for round in 0..20 {
        if round > 0 {
            frame::write(&mut input, 0, END, |fields| fields);
        }
        frame::write(&mut input, 0, BEGIN, |fields| fields.null().uint(0).uint(9).uint(9));
    }
    frame::write(&mut input, 0, ATTACH, |fields| {
        fields.string("link").uint(0).boolean(false).nulls(3).composite(TARGET, |target| target)
    });
    // The link gets no credit, so it waits.
    test.storage.disk().pressure.disk_low = true;
    let (out, driver) = (&mut Vec::new(), &mut DriverState::new(client, test.now));
    assert!(open.read(&mut &input[..], out, driver).and_then(|_| open.end_turn(out, driver)).is_ok());
    assert_eq!(open.active, [0]);
}
