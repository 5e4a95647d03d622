//! A whole cluster on one thread, with a fake disk, network and clock. `PILLARBOX_SIM_SEEDS=17..18` runs one seed; a
//! wider range searches further.

mod clients;
mod disk;
mod network;
mod runtime;
mod world;

use std::cell::Cell;
use std::ops::Range;

pub(crate) use runtime::Runtime;
use world::{Coverage, World};

use crate::confirms::LogProgress;

/// A bug, put in to show that the simulation finds it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mutation {
    /// Confirms what is on the active's disk, and waits for nobody.
    ConfirmEarly,
    /// Takes a Raft commit as proof that the standby has the batch.
    TrustTheCommit,
    /// An empty member takes the term of those who answer, and waits for no other voter.
    TrustWhoeverAnswers,
    /// No member remembers what was committed.
    ForgetCommits,
}

thread_local! {
    static MUTATION: Cell<Option<Mutation>> = const { Cell::new(None) };
}

pub(crate) fn mutate(progress: LogProgress) -> LogProgress {
    match MUTATION.get() {
        Some(Mutation::ConfirmEarly) => LogProgress { committed: u64::MAX, standby: Some((u64::MAX, 0)), ..progress },
        Some(Mutation::TrustTheCommit) => LogProgress { standby: Some((progress.committed, 0)), ..progress },
        _ => progress,
    }
}

pub(crate) fn is_mutated(mutation: Mutation) -> bool {
    MUTATION.get() == Some(mutation)
}

fn run(seed: u64, mutation: Option<Mutation>, seen: &mut Coverage) -> Result<(), String> {
    MUTATION.set(mutation);
    runtime::CHANCE.set(fastrand::Rng::with_seed(seed));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    // With an early confirm, the disks are left alone until a message has really been lost.
    let world = World::new(seed, mutation != Some(Mutation::ConfirmEarly));
    runtime.block_on(world.run(seen)).map_err(|violation| format!("seed {seed}: {violation}"))
}

fn chosen_seeds() -> Option<Range<u64>> {
    let (start, end) =
        std::env::var("PILLARBOX_SIM_SEEDS").ok()?.split_once("..").map(|(a, b)| (a.parse(), b.parse()))?;
    Some(start.unwrap()..end.unwrap())
}

fn assert_found(mutation: Mutation, words: &str) {
    let mut violations = (0..200).filter_map(|seed| run(seed, Some(mutation), &mut Coverage::default()).err());
    assert!(violations.any(|violation| violation.contains(words)), "the bug was missed");
}

#[test]
fn nothing_confirmed_is_lost_or_invented_and_one_leader_confirms() {
    let mut seen = Coverage::default();
    let violations =
        Vec::from_iter(chosen_seeds().unwrap_or(0..18).filter_map(|seed| run(seed, None, &mut seen).err()));
    assert!(violations.is_empty(), "{}", violations.join("\n"));
    println!("{seen:#?}");
    let faults = [seen.lost_batches, seen.cut_batches, seen.lost_frames, seen.repeated_frames, seen.wipes];
    let work = [seen.confirms, seen.single_confirms, seen.terms, seen.copies, seen.switchovers];
    let overlaps = [seen.rollbacks, seen.hangs, seen.set_aside];
    assert!(chosen_seeds().is_some() || faults.into_iter().chain(work).chain(overlaps).all(|count| count > 0));
}

#[test]
fn an_early_confirm_loses_a_message() {
    assert_found(Mutation::ConfirmEarly, "lost: message");
}

#[test]
fn a_commit_alone_leaves_too_few_copies() {
    assert_found(Mutation::TrustTheCommit, "too few copies");
}

#[test]
fn an_empty_member_that_does_not_hear_every_voter_backs_a_deposed_leader() {
    assert_found(Mutation::TrustWhoeverAnswers, "lost: message");
}

#[test]
fn a_member_that_forgets_commits_loses_a_message_to_a_rollback() {
    assert_found(Mutation::ForgetCommits, "lost: message");
}

#[test]
fn a_seed_runs_the_same_way_each_time() {
    for seed in 0..2 {
        let (mut first, mut second) = Default::default();
        assert_eq!(run(seed, None, &mut first), run(seed, None, &mut second));
        assert_eq!(first, second);
    }
}
