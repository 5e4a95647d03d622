//! A run of plain frames takes a short way, which must end where the general way does.

mod common;

use common::*;
use pillarbox_amqp10::frame;
use pillarbox_amqp10::types::Writer;
use pillarbox_amqp10::types::descriptor::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const RECEIVER: u32 = 3;

#[derive(Clone, Debug)]
enum Step {
    Transfer { handle: u32, settled: bool, more: Option<bool>, durable: bool },
    Settle { first: u32, extra: u32, outcome: u64 },
}

fn step() -> impl Strategy<Value = Step> {
    let handle = prop_oneof![20 => Just(0), 4 => Just(1), 1 => Just(2)];
    let more = prop::option::of(prop::bool::weighted(0.03));
    let outcome = prop_oneof![9 => Just(ACCEPTED), 1 => Just(RELEASED)];
    prop_oneof![
        (handle, any::<bool>(), more, any::<bool>()).prop_map(|(handle, settled, more, durable)| Step::Transfer {
            handle,
            settled,
            more,
            durable
        }),
        (0..30u32, prop_oneof![9 => Just(0), 1 => 1..3u32], outcome).prop_map(|(first, extra, outcome)| Step::Settle {
            first,
            extra,
            outcome
        }),
    ]
}

fn body(step: &Step, id: u32, is_short: bool) -> Vec<u8> {
    let (performative, payload) = match *step {
        Step::Transfer { durable: true, .. } => (TRANSFER, [DURABLE_HEADER, &data(&id.to_be_bytes())].concat()),
        Step::Transfer { .. } => (TRANSFER, data(&id.to_be_bytes())),
        Step::Settle { .. } => (DISPOSITION, Vec::new()),
    };
    let head = encode(|out| match is_short {
        true => out.small_composite(performative, |fields| fill(fields, step, id)),
        false => out.composite(performative, |fields| fill(fields, step, id)),
    });
    [head, payload].concat()
}

fn fill<'w, 'b>(fields: &'w mut Writer<'b>, step: &Step, id: u32) -> &'w mut Writer<'b> {
    match *step {
        Step::Transfer { handle, settled, more, .. } => {
            fields.uint(handle).uint(id).binary(b"tag").uint(0).boolean(settled);
            more.into_iter().fold(fields, Writer::boolean)
        }
        Step::Settle { first, extra, outcome } => fields
            .boolean(true)
            .uint(first)
            .uint(first + extra)
            .boolean(true)
            .encoded(1, &[0, 0x53, outcome as u8, 0x45]),
    }
}

/// What the broker says to each batch, and then as the links close. An extended header keeps a frame from being plain.
fn replies(batches: &[Vec<Vec<u8>>], extension: u8) -> (Vec<Vec<u8>>, u64) {
    let test = broker();
    let mut peer = Peer::connect(&test, 4096);
    let senders = [(0, "/queues/q"), (1, "/queues/small"), (2, "/exchanges/amq.direct/nobody")];
    peer.send(&test, &senders.map(|(handle, address)| attach(handle, false, address)));
    peer.send(&test, &[attach(RECEIVER, true, "/queues/q"), flow(RECEIVER, (0, 0), WIDE_WINDOW, 1000, false)]);
    let framed = |body: &Vec<u8>| {
        let start = vec![0, 0, 0, 0, 2 + extension, frame::AMQP, 0, 0];
        with_payload([start, vec![0; 4 * usize::from(extension)]].concat(), body)
    };
    let echo = frame(FLOW, |own| own.null().uint(WIDE_WINDOW).uint(0).uint(0).uint(0).nulls(4).boolean(true));
    let mut all = Vec::new();
    for frames in
        batches.iter().map(|batch| batch.iter().map(framed).collect()).chain([vec![echo, detach(RECEIVER, true)]])
    {
        all.extend(peer.send(&test, &frames).into_iter().map(|reply| reply.0));
    }
    let left = test.shard.topology().vhost("/").unwrap().queue("q").unwrap().stats(test.now).ready;
    (all, left)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn both_ways_give_the_same_replies_and_leave_the_same_messages(
        steps in prop::collection::vec((step(), any::<bool>()), 1..90),
        damage in prop::option::of(any::<(prop::sample::Index, prop::sample::Index, u8)>()),
    ) {
        let mut bodies: Vec<_> = steps.iter().zip(0..).map(|((step, is_short), id)| body(step, id, *is_short)).collect();
        if let Some((which, place, byte)) = damage {
            let damaged: &mut Vec<u8> = which.get_mut(&mut bodies);
            *place.get_mut(damaged) = byte;
        }
        let batches: Vec<_> = bodies.chunks(30).map(<[_]>::to_vec).collect();
        prop_assert_eq!(replies(&batches, 0), replies(&batches, 1));
    }
}
