//! Damage anywhere in a closed store is reported, never passed on, costs only what it hit, and can be mended.

use std::sync::Arc;
use std::time::Instant;

use fastrand::Rng;
use roaring::MultiOps;

use super::world::{Coverage, World, check_payloads};
use crate::disk::{Access, Disk};
use crate::donor::{Wanted, each_donated};
use crate::fake::FakeDisk;
use crate::header::Name;
use crate::pending::Stop;
use crate::recover::{self, Parts};
use crate::salvage::salvage_on;
use crate::verify::{examine, verify_on};
use crate::{Error, Options};

#[test]
fn any_damage_is_found_and_the_rest_is_salvaged() {
    for seed in 0..150 {
        let mut world = World::new(seed, None);
        (0..3).for_each(|_| world.live(false, &mut Coverage::default()));
        world.settle();
        let (mut parts, _) = recover::open(Arc::new(world.disk.clone()), Options::default()).unwrap();
        close(&mut parts);
        let lens: Vec<_> = parts.shared.catalog.read().iter().map(|it| (it.name().to_string(), it.len())).collect();

        let mut rng = Rng::with_seed(seed);
        for name in world.disk.list().unwrap().into_iter().filter(|name| name != "reserve") {
            let disk = world.disk.copy();
            let whole = disk.read_whole(&name).unwrap().len() as u64;
            let len = lens.iter().find(|(other, _)| *other == name).map_or(whole, |(_, len)| *len);
            // The version is spared, because a higher one is not damage.
            let offset = Some(rng.u64(..len)).filter(|offset| !(8..12).contains(offset)).unwrap_or(0);
            let file = disk.open(&name, Access::Write).unwrap();
            match rng.u8(..6) {
                0 => disk.remove(&name).unwrap(),
                1 => file.truncate(offset).unwrap(),
                _ => {
                    let flipped = disk.read_whole(&name).unwrap()[offset as usize] ^ (1 << rng.u8(..8));
                    file.write_at(&[flipped], offset).unwrap();
                }
            }
            check(&world, &disk, &name, offset, &format!("seed {seed}, {name} at {offset}"));
        }
    }
}

fn close(parts: &mut Parts) {
    parts.shared.request_stop(Stop::Close);
    parts.committer.step(Instant::now()).unwrap();
    parts.compactor.finish().unwrap();
}

fn check(world: &World, disk: &FakeDisk, name: &str, offset: u64, case: &str) {
    let report = verify_on(disk).unwrap_or_else(|error| panic!("{case}: {error}"));
    assert!(report.damage.iter().any(|it| it.path.ends_with(name) && it.offset <= offset), "{case}: {report}");

    match recover::open(Arc::new(disk.copy()), Options::default()) {
        Ok((parts, recovered)) => {
            assert!(world.model().matches(&recovered), "{case}");
            mend(world, parts, case);
        }
        Err(Error::Damaged(damage)) => assert!(damage.path.ends_with(name) && name.starts_with("journal"), "{case}"),
        Err(error) => panic!("{case}: {error}"),
    }

    let target = FakeDisk::new(0);
    let salvaged = salvage_on(disk, examine(disk).unwrap(), &target).unwrap();
    assert_eq!(salvaged.contents, report.contents, "{case}");
    assert!(Name::parse(name).is_some() || salvaged.missing.is_empty(), "{case}: {salvaged}");
    target.restart(true);
    assert!(verify_on(&target).unwrap().is_ok(), "{case}");
    let (parts, recovered) = recover::open(Arc::new(target), Options::default()).unwrap();
    let expected = world.model().without(|id| salvaged.missing.values().any(|ids| ids.contains(id)));
    assert!(expected.matches(&recovered), "{case}: {salvaged}");
    check_payloads(&parts.shared, &expected).unwrap();
}

/// With the sound store as the donor.
fn mend(world: &World, Parts { shared, mut committer, mut compactor }: Parts, case: &str) {
    let missing = || shared.findings.lock().damaged.values().map(|file| file.missing.clone()).union();
    assert_eq!(check_payloads(&shared, &world.model()).is_ok(), missing().is_empty(), "{case}");
    let donation = Wanted::Messages(missing()).donate(&world.disk, u64::MAX).unwrap();
    each_donated(&donation, |message| shared.findings.lock().add_copy(message)).unwrap();
    for _ in 0..3 {
        check_payloads(&shared, &world.model()).unwrap_or_else(|error| panic!("{case}: {error}"));
        compactor.step(Instant::now()).unwrap();
        committer.step(Instant::now()).unwrap();
    }
    let report = verify_on(&*shared.disk).unwrap();
    assert!(report.is_ok() && shared.findings.lock().damaged.is_empty(), "{case}: {report}");
}
