//! What a stock manager cannot be made to send. Replies are read back with `snmp-parser`'s own whole-message parser.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::LazyLock;

use proptest::prelude::*;
use snmp_parser::{ObjectSyntax, SnmpPdu, VarBindValue};

use super::*;
use crate::{Auth, Inform, Oid, Privacy, Progress, Value, VarBind};

const ID: &[u8] = b"an engine ID of the longest kind";
const NOW: Duration = Duration::from_secs(i32::MAX as u64 / 2);
const CLOCK: Clock = Clock { boots: 1 << 30, seconds: NOW.as_secs() as u32 };

static USER: LazyLock<User> =
    LazyLock::new(|| User::new(&"u".repeat(32), Auth::Sha512, "password one", Privacy::Aes256, "password two"));

impl Mib for BTreeMap<Oid, Value> {
    fn get(&self, name: &[u32]) -> Value {
        BTreeMap::get(self, name).cloned().unwrap_or(Value::NoSuchObject)
    }

    fn next(&self, name: &[u32]) -> Option<VarBind> {
        self.range::<[u32], _>((Excluded(name), Unbounded)).next().map(|(name, value)| (name.clone(), value.clone()))
    }
}

struct Agent {
    engine: Engine,
    access: Access,
    mib: BTreeMap<Oid, Value>,
}

impl Agent {
    fn new(values: impl IntoIterator<Item = Value>) -> Self {
        let engine = Engine::new(ID.into(), CLOCK.boots, 0);
        let access = Access::new(&engine, Some("public"), [&*USER]);
        Self { engine, access, mib: (0..).map(|n| vec![1, 3, n]).zip(values).collect() }
    }

    fn answer(&self, datagram: &[u8]) -> Option<Vec<u8>> {
        self.engine.answer(datagram, &self.access, NOW, &self.mib)
    }
}

fn pdu(kind: PduType, first: i32, second: i32, names: &[Oid]) -> Vec<u8> {
    let mut list = Writer::default();
    names.iter().for_each(|name| list.varbind(name, &Value::Integer(0)));
    Pdu { error_status: first, error_index: second, ..Pdu::new(kind, i32::MAX, &list.0) }.encode()
}

fn v2c(pdu: &[u8]) -> Vec<u8> {
    Community { version: Version::V2c, community: b"public", pdu }.encode()
}

fn v3(pdu: &[u8], clock: Clock) -> Vec<u8> {
    let keys = USER.keys(ID);
    let protection = Protection::Encrypted(&keys, 7);
    Envelope { message_id: i32::MAX as u32, reportable: true, engine_id: ID, clock, user: &USER.name, protection }
        .seal(&ScopedPdu { engine_id: ID, context: &[], pdu })
}

fn secured(datagram: &[u8]) -> Secured<'_> {
    let Ok(Message::Secured(message)) = Message::parse(datagram) else { panic!("not version 3") };
    message
}

/// The error status, the names and the values.
fn read(reply: &[u8]) -> (u32, Vec<String>, Vec<VarBindValue<'_>>) {
    let SnmpPdu::Generic(pdu) = snmp_parser::parse_snmp_v2c(reply).unwrap().1.pdu else { panic!("not a response") };
    let (names, values) = pdu.var.into_iter().map(|pair| (pair.oid.to_id_string(), pair.val)).unzip();
    (pdu.err.0, names, values)
}

fn config() -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(161);
    ProptestConfig { cases: 200, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn values_read_back_the_same(signed: i32, unsigned: u64, shift in 0..64, length in 0..600usize, arc: u32) {
        let (signed, unsigned, text) = (signed >> (shift / 2), unsigned >> shift, vec![7; length + 1]);
        let agent = Agent::new([
            Value::Integer(signed),
            Value::Counter64(unsigned),
            Value::Octets(text.clone()),
            Value::Oid(vec![1, 3, arc >> (shift / 2), 0]),
        ]);
        let reply = agent.answer(&v2c(&pdu(PduType::GetBulkRequest, 0, 4, &[vec![0, 0]]))).unwrap();
        let oid = snmp_parser::Oid::from(&[1, 3, u64::from(arc) >> (shift / 2), 0]).unwrap();
        let expected = [
            ObjectSyntax::Number(signed),
            ObjectSyntax::Counter64(unsigned),
            ObjectSyntax::String(&text),
            ObjectSyntax::Object(oid),
        ];
        prop_assert_eq!(read(&reply).2, expected.map(VarBindValue::Value));
    }

    #[test]
    fn any_name_survives_the_round_trip(second in 0..1u32 << 31, rest in prop::collection::vec(any::<u32>(), 0..=126)) {
        let names = [[vec![2, second], rest].concat()];
        let encoded = pdu(PduType::GetRequest, 0, 0, &names);
        prop_assert_eq!(Pdu::parse(&encoded).unwrap().names().unwrap(), names);
    }

    #[test]
    fn a_bulk_reply_fills_the_managers_limit_and_never_passes_it(limit in 484u16..4000, length in 0..40usize) {
        let agent = Agent::new(vec![Value::Octets(vec![0; length]); 500]);
        let request = v3(&pdu(PduType::GetBulkRequest, 0, i32::MAX, &[vec![0, 0]]), CLOCK);
        let mut message = secured(&request);
        message.header.msg_max_size = limit.into();
        let reply = agent.engine.answer_secured(&message, &agent.access, CLOCK, &agent.mib).unwrap();
        prop_assert!((usize::from(limit) - 70..=limit.into()).contains(&reply.len()), "{}", reply.len());
    }
}

#[test]
fn bulk_interleaves_its_repeaters_and_stops_when_all_have_ended() {
    let agent = Agent::new(vec![Value::Integer(1); 3]);
    let names = [vec![0, 0], vec![1, 3, 0], vec![1, 3, 1]];
    let reply = agent.answer(&v2c(&pdu(PduType::GetBulkRequest, 1, i32::MAX, &names))).unwrap();
    let (_, names, values) = read(&reply);
    assert_eq!(names, ["1.3.0", "1.3.1", "1.3.2", "1.3.2", "1.3.2", "1.3.2", "1.3.2"]);
    assert_eq!(values.iter().position(|value| *value == VarBindValue::EndOfMibView), Some(4));
}

#[test]
fn bulk_takes_counts_out_of_range_as_the_nearest_that_make_sense() {
    let agent = Agent::new(vec![Value::Integer(1); 3]);
    for (non_repeaters, repetitions, expected) in [(-5, 2, 2), (9, 9, 1), (0, -1, 0), (0, 0, 0)] {
        let request = v2c(&pdu(PduType::GetBulkRequest, non_repeaters, repetitions, &[vec![0, 0]]));
        assert_eq!(read(&agent.answer(&request).unwrap()).1.len(), expected);
    }
}

#[test]
fn a_get_that_cannot_fit_is_too_big_and_empty() {
    let agent = Agent::new([Value::Octets(vec![0; 255])]);
    let reply = agent.answer(&v2c(&pdu(PduType::GetRequest, 0, 0, &vec![vec![1, 3, 0]; 300]))).unwrap();
    assert_eq!(read(&reply), (1, vec![], vec![]));
}

#[test]
fn a_negative_request_id_comes_back() {
    let reply = Agent::new([]).answer(&v2c(&Pdu::new(PduType::GetRequest, i32::MIN, &[]).encode())).unwrap();
    assert_eq!(reply, v2c(&Pdu::new(PduType::Response, i32::MIN, &[]).encode()));
}

#[test]
fn the_time_window_is_150_seconds_of_this_boot() {
    let agent = Agent::new([]);
    for (boots, seconds, admitted) in
        [(0, 150, true), (0, -150, true), (0, 151, false), (0, -151, false), (-1, 0, false), (1, 0, false)]
    {
        let clock = Clock {
            boots: CLOCK.boots.wrapping_add_signed(boots),
            seconds: CLOCK.seconds.wrapping_add_signed(seconds),
        };
        let reply = agent.answer(&v3(&pdu(PduType::GetRequest, 0, 0, &[]), clock)).unwrap();
        let reply = secured(&reply);
        assert!(USER.keys(ID).verify(&reply));
        assert_eq!(reply.clock(), CLOCK);
        let reported = reply.plaintext().map(|scoped| Pdu::parse(scoped.pdu).unwrap().names().unwrap());
        assert_eq!(reported, (!admitted).then(|| vec![Counter::NotInTimeWindows.instance()]));
    }
}

#[test]
fn changing_any_bit_of_a_request_gets_it_no_data() {
    let agent = Agent::new([Value::Integer(1)]);
    let request = v3(&pdu(PduType::GetRequest, 0, 0, &[vec![1, 3, 0]]), CLOCK);
    for bit in 0..request.len() * 8 {
        let mut damaged = request.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        agent.answer(&damaged);
    }
    assert_eq!(agent.engine.counters().get(Counter::OutResponses), Value::Counter32(0));
    agent.answer(&request);
    assert_eq!(agent.engine.counters().get(Counter::OutResponses), Value::Counter32(1));
}

#[test]
fn a_report_is_never_answered() {
    let (agent, other) = (Agent::new([]), Engine::new(b"other".into(), 1, 0));
    let report = other.answer(&v3(&pdu(PduType::GetRequest, 0, 0, &[]), CLOCK), &Access::default(), NOW, &agent.mib);
    assert_eq!(agent.answer(&report.unwrap()), None);
}

#[test]
fn an_inform_believes_only_a_signed_acknowledgement() {
    let (receiver, sender) = (Agent::new([]), Engine::new(b"sender".into(), 1, 0));
    let credentials = Credentials::User(USER.clone());
    let mut inform =
        Inform::new(&sender, &Notification { uptime: NOW, oid: vec![1, 3], objects: vec![] }, &credentials);
    let report = receiver.answer(&inform.datagram(NOW)).unwrap();
    assert_eq!(inform.receive(&report, NOW), Progress::Learned);

    let (sent, keys) = (inform.datagram(NOW), USER.keys(ID));
    let plaintext = keys.decrypt(&secured(&sent)).unwrap();
    let pdu = Pdu { kind: PduType::Response, ..parse_scoped(&plaintext).unwrap().1 }.encode();
    let mut acknowledge = |protection| {
        let message_id = secured(&sent).header.msg_id;
        let envelope =
            Envelope { message_id, reportable: false, engine_id: ID, clock: CLOCK, user: &USER.name, protection };
        inform.receive(&envelope.seal(&ScopedPdu { engine_id: ID, context: &[], pdu: &pdu }), NOW)
    };
    let wrong_keys = USER.keys(b"another engine");
    assert_eq!(acknowledge(Protection::None), Progress::Ignored);
    assert_eq!(acknowledge(Protection::Signed(&wrong_keys)), Progress::Ignored);
    assert_eq!(acknowledge(Protection::Encrypted(&keys, 1)), Progress::Acknowledged);
}
