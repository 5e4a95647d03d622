use std::time::Duration;

use pillarbox_snmp::*;

struct Numbers;

impl Mib for Numbers {
    fn get(&self, name: &[u32]) -> Value {
        Value::Oid(name.to_vec())
    }

    fn next(&self, name: &[u32]) -> Option<VarBind> {
        (0..50).map(|n| vec![1, 3, n]).find(|next| next.as_slice() > name).map(|next| (next, Value::Counter64(1)))
    }
}

/// A GetBulk of version 2c for 1.3 and 1.3.7, with the community `c`.
const BULK: &[u8] = &[
    0x30, 0x22, 2, 1, 1, 4, 1, b'c', 0xa5, 0x1a, 2, 1, 9, 2, 1, 1, 2, 1, 5, 0x30, 0x0f, 0x30, 5, 6, 1, 43, 5, 0, 0x30,
    6, 6, 2, 43, 7, 5, 0,
];

/// Random bytes seldom pass the outer layer, so most of the input goes into damaging good messages.
#[test]
fn no_datagram_upsets_the_engine_or_an_inform() {
    let engine = Engine::new(b"engine".into(), 1, 0);
    let user = User::new("user", Auth::Sha1, "password", Privacy::Aes256, "password");
    let access = Access::new(&engine, Some("c"), [&user]);
    let credentials = Credentials::User(user);
    let now = Duration::ZERO;
    let notification = Notification { uptime: now, oid: vec![1, 3], objects: vec![] };
    let discovery = Inform::new(&engine, &notification, &credentials).datagram(now);
    let report = engine.answer(&discovery, &access, now, &Numbers).unwrap();
    let good = [BULK.to_vec(), engine.trap(&notification, &credentials, now), discovery, report];
    assert!(engine.answer(BULK, &access, now, &Numbers).is_some());

    bolero::check!().for_each(|bytes: &[u8]| {
        let damaged = good.iter().map(|message| {
            let mut message = message.clone();
            let changes = 1 + bytes.len() % 4;
            for change in bytes.chunks_exact(2).take(changes) {
                let place = usize::from(change[0]) % message.len();
                message[place] = change[1];
            }
            message
        });
        for datagram in damaged.chain([bytes.to_vec()]) {
            let reply = engine.answer(&datagram, &access, now, &Numbers);
            assert!(reply.is_none_or(|reply| reply.len() <= MAX_MESSAGE));

            // With the same seed, it expects the message ID that the report has.
            let sender = Engine::new(b"engine".into(), 1, 0);
            let mut inform = Inform::new(&sender, &notification, &credentials);
            inform.datagram(now);
            assert_ne!(inform.receive(&datagram, now), Progress::Acknowledged);
            inform.datagram(now);
        }
    });
}
