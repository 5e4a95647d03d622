//! Recognises a message that reaches an exchange by several paths.
//!
//! Equal messages that arrived in one batch have one id, and a link that fails delivers again. So it counts the
//! arrivals by each path, and one is new if it puts its path ahead of all others. Forgetting only makes duplicates.

use std::collections::HashMap;

/// Between this many messages and twice as many are remembered.
const GENERATION: usize = 100_000;
const MAX_PATHS: usize = 64;

#[derive(Default)]
pub struct Copies {
    /// Whether any link of the exchange takes messages that have made a hop already. Only then can paths meet.
    pub expected: bool,
    recent: HashMap<u128, Arrivals>,
    older: HashMap<u128, Arrivals>,
}

struct Arrivals {
    /// A hash of each path, and its count.
    by_path: Vec<(u32, u32)>,
    fewest_hops: u8,
    /// How many have been let through with that few.
    passed_with_fewest: u32,
}

#[derive(Debug, PartialEq)]
pub enum Arrival {
    New,
    /// It has been here, but this copy has hops left to go where that one could not.
    Shorter,
    Copy,
}

impl Copies {
    pub fn note(&mut self, id: u128, path: u32, hops: u8) -> Arrival {
        if self.recent.len() >= GENERATION {
            self.older = std::mem::take(&mut self.recent);
        }
        let first = || Arrivals { by_path: Vec::with_capacity(2), fewest_hops: hops, passed_with_fewest: 0 };
        let known = self.recent.entry(id).or_insert_with(|| self.older.remove(&id).unwrap_or_else(first));
        let most = known.by_path.iter().map(|(_, count)| *count).max().unwrap_or(0);
        let count = match known.by_path.iter().position(|(own, _)| *own == path) {
            Some(index) => &mut known.by_path[index].1,
            None if known.by_path.len() == MAX_PATHS => return Arrival::New,
            None => &mut known.by_path.push_mut((path, 0)).1,
        };
        *count = count.saturating_add(1);
        if hops < known.fewest_hops {
            (known.fewest_hops, known.passed_with_fewest) = (hops, 0);
        }
        let goes_furthest = hops == known.fewest_hops && *count > known.passed_with_fewest;
        known.passed_with_fewest += u32::from(goes_furthest);
        match (*count > most, goes_furthest) {
            (true, _) => Arrival::New,
            (false, true) => Arrival::Shorter,
            (false, false) => Arrival::Copy,
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::StdRng;
    use rand::seq::SliceRandom;

    use super::*;

    #[test]
    fn in_any_order_each_message_is_new_once_and_goes_on_with_its_fewest_hops() {
        for seed in 0..500 {
            let (equal_messages, paths) = (seed as usize % 3 + 1, [(1, 1), (2, 1), (3, 2), (4, 3)]);
            let (mut arrivals, mut copies) = (paths.repeat(equal_messages), Copies::default());
            arrivals.shuffle(&mut StdRng::seed_from_u64(seed));
            let noted: Vec<_> = arrivals.iter().map(|&(path, hops)| (copies.note(7, path, hops), hops)).collect();
            assert_eq!(noted.iter().filter(|(what, _)| *what == Arrival::New).count(), equal_messages);
            assert_eq!(
                noted.iter().filter(|(what, hops)| *what != Arrival::Copy && *hops == 1).count(),
                equal_messages
            );
        }
    }

    #[test]
    fn a_second_delivery_by_one_path_is_let_through() {
        let mut copies = Copies::default();
        assert_eq!([1, 2, 1].map(|path| copies.note(7, path, 1)), [Arrival::New, Arrival::Copy, Arrival::New]);
    }
}
