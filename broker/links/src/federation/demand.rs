//! Which bindings a link makes upstream.
//!
//! Each is marked with the hops that it has left and the exchanges that it has passed. It never returns to one of
//! those, so nothing echoes round a cycle: when the first binding goes, all that came of it go too.

use std::collections::{HashMap, HashSet};

use pillarbox_core::{Table, Text, Value};

use crate::link::settings::MAX_HOPS;
use crate::link::tap::Filter;

const MARK: &str = "x-federation-demand";

#[derive(Clone)]
struct Mark {
    hops: u64,
    passed: Vec<String>,
}

/// `own` and `upstream` are the fingerprints of the exchanges at the link's two ends.
pub fn demand<'a>(
    bindings: impl Iterator<Item = (&'a Text, &'a Table)>,
    (own, upstream): (&str, &str),
    max_hops: u64,
) -> HashSet<Filter> {
    let mut marks: HashMap<Filter, Vec<Mark>> = HashMap::new();
    for (key, arguments) in bindings {
        let (filter, earlier) = unmark((key.clone(), arguments.clone()));
        let mut mark = earlier.unwrap_or(Mark { hops: u64::MAX, passed: Vec::new() });
        if mark.hops <= 1 || mark.passed.iter().any(|passed| passed == own || passed == upstream) {
            continue;
        }
        mark.hops = (mark.hops - 1).min(max_hops).min(MAX_HOPS - mark.passed.len() as u64);
        mark.passed.push(own.into());
        // Without this a mesh would have a binding for every path through it.
        let kept = marks.entry(filter).or_default();
        if !kept.iter().any(|other| other.covers(&mark)) {
            kept.retain(|other| !mark.covers(other));
            kept.push(mark);
        }
    }
    marks.iter().flat_map(|(filter, marks)| marks.iter().map(|mark| mark.put_on(filter.clone()))).collect()
}

impl Mark {
    /// Whether it reaches every exchange that `other` does.
    fn covers(&self, other: &Self) -> bool {
        self.hops >= other.hops && self.passed.iter().all(|passed| other.passed.contains(passed))
    }

    fn put_on(&self, (mut key, mut arguments): Filter) -> Filter {
        let mut passed = self.passed.clone();
        passed.sort();
        let text = format!("{} {}", self.hops, passed.join(" "));
        match compares_every_argument(&arguments) {
            true => key = text.as_str().into(),
            false => arguments.set(MARK, Value::text(&*text)),
        }
        (key, arguments)
    }

    fn read(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        let hops = words.next()?.parse().ok()?;
        let passed: Vec<_> = words.take(MAX_HOPS as usize).map(String::from).collect();
        let hops = if passed.len() < MAX_HOPS as usize { hops } else { 0 };
        (!passed.is_empty() && passed.iter().all(|passed| passed.len() == 12)).then_some(Self { hops, passed })
    }
}

fn unmark((mut key, mut arguments): Filter) -> (Filter, Option<Mark>) {
    let mark = match compares_every_argument(&arguments) {
        true => Mark::read(&std::mem::take(&mut key).lossy()),
        false => arguments.remove(MARK).and_then(|mark| Mark::read(mark.as_str()?)),
    };
    ((key, arguments), mark)
}

/// Such a binding of a headers exchange would compare the mark too. It ignores its key, so the mark goes there.
fn compares_every_argument(arguments: &Table) -> bool {
    arguments.get("x-match").and_then(Value::as_str).is_some_and(|mode| mode.ends_with("-with-x"))
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    const SITES: usize = 6;

    /// Each link leads from a site to its upstream, and holds the bindings that it has made there.
    type Mesh = Vec<(usize, usize, HashSet<Filter>)>;

    fn settle(mesh: &mut Mesh, local: &[(usize, Filter)], max_hops: u64) {
        let name = |site: usize| format!("{site:012}");
        for _ in 0..100 {
            let before = mesh.clone();
            for (site, upstream, made) in mesh.iter_mut() {
                let relayed = before.iter().filter(|link| link.1 == *site).flat_map(|link| &link.2);
                let all = local.iter().filter(|own| own.0 == *site).map(|own| &own.1).chain(relayed);
                *made =
                    demand(all.map(|(key, arguments)| (key, arguments)), (&name(*site), &name(*upstream)), max_hops);
            }
            if *mesh == before {
                return;
            }
        }
        panic!("the bindings never settle");
    }

    #[test]
    fn a_binding_reaches_just_the_sites_within_its_hops_and_leaves_nothing_behind() {
        for seed in 0..200 {
            let mut random = StdRng::seed_from_u64(seed);
            let pairs = (0..SITES).flat_map(|a| (0..SITES).map(move |b| (a, b, HashSet::new())));
            let mut mesh: Mesh = pairs.filter(|(a, b, _)| a != b && random.random_bool(0.4)).collect();
            let max_hops = random.random_range(1..=6);
            let mode = ["all", "all-with-x"][seed as usize % 2];
            let filter = (Text::default(), Table::from_iter([("x-match", Value::text(mode))]));
            settle(&mut mesh, &[(0, filter.clone())], max_hops);

            let mut near = HashSet::from([0]);
            for _ in 0..max_hops {
                let next: Vec<_> = mesh.iter().filter(|link| near.contains(&link.0)).map(|link| link.1).collect();
                near.extend(next);
            }
            near.remove(&0);
            assert_eq!(near, mesh.iter().filter(|link| !link.2.is_empty()).map(|link| link.1).collect(), "{seed}");
            assert!(mesh.iter().flat_map(|link| &link.2).all(|made| unmark(made.clone()).0 == filter), "{seed}");

            settle(&mut mesh, &[], max_hops);
            assert!(mesh.iter().all(|link| link.2.is_empty()), "{seed}");
        }
    }
}
