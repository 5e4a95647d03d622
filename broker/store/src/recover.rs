//! Opening a store: from the files to the parts that run.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::ID_LIMIT;
use crate::checkpoint::{self, CHECKPOINT, StateMachine, TEMPORARY};
use crate::commit::Committer;
use crate::compactor::Compactor;
use crate::disk::{Access, CHECKPOINT_COPY, Disk, File, Reserve, Space};
use crate::error::{Error, Failed};
use crate::frame::FrameKind;
use crate::header::{FileHeader, Name};
use crate::inspect::Inspection;
use crate::keep::Keep;
use crate::options::Options;
use crate::segment::{Extent, Position, Segment};
use crate::shared::Shared;
use crate::state::Recovered;
use crate::tail::{Boundary, Outline, Tail};

/// A crash loses track of the ids that were handed out and not yet synced. Memory could not hold this many.
pub(crate) const IDS_SKIPPED_AFTER_CRASH: u64 = 1 << 32;
const MIN_SEGMENT_BYTES: u64 = 256;
const REWRITE_CHUNK: u64 = 1 << 20;

/// A store with no threads yet.
pub(crate) struct Parts {
    pub shared: Arc<Shared>,
    pub committer: Committer,
    pub compactor: Compactor,
}

pub(crate) fn open(disk: Arc<dyn Disk>, options: Options) -> Result<(Parts, Recovered), Error> {
    let (mut found, catalog, end) = inspect(&*disk, &options)?;
    let replay_bytes = found.machine.follow(&*disk, &catalog, end)?;
    let state = &mut found.machine.state;
    state.clean &= found.torn.is_none();
    let recovered = state.recovered();
    let next_id = state.next_id + if recovered.clean { 0 } else { IDS_SKIPPED_AFTER_CRASH };
    let boundary = Boundary { term: state.term, index: state.index, next_id };
    let start = Start { catalog, end, boundary, replay_bytes, tail: Tail::default(), keep: Keep::Everything };
    Ok((resume(disk, options, found, start)?, recovered))
}

/// Applies nothing after the checkpoint: the cluster may yet cut it off.
pub(crate) fn open_replica(disk: Arc<dyn Disk>, options: Options, keep: Keep) -> Result<(Parts, Outline), Error> {
    let (found, catalog, end) = inspect(&*disk, &options)?;
    let (tail, mut outline, boundary) = Tail::scan(&*disk, &found.machine, &catalog)?;
    outline.clean &= found.torn.is_none();
    let parts = resume(disk, options, found, Start { catalog, end, boundary, replay_bytes: 0, tail, keep })?;
    // Until its cluster has said more.
    parts.shared.formats.set_of_others(1);
    Ok((parts, outline))
}

pub(crate) fn make_room(disk: Arc<dyn Disk>, options: &Options) -> Result<(), Error> {
    if options.scratch {
        return discard(&*disk);
    }
    let reserve = Reserve::open(disk.clone(), options.reserve_bytes);
    if !reserve.is_needed()? {
        return Ok(());
    }
    let Some(mut found) = Inspection::of(&*disk, 0)?.filter(|found| found.log_damage.is_none()) else { return Ok(()) };
    let (end, catalog) = (found.end(), Vec::from_iter(found.segments.drain(..).map(Arc::new)));
    clear_leftovers(&*disk, &catalog)?;
    let file = disk.open(&Name::journal(end.segment).to_string(), Access::Write)?;
    settle_tail(&*file, &found, end.offset)?;
    reserve.make_room()
}

/// Where a store goes on from.
struct Start {
    catalog: Vec<Arc<Segment>>,
    end: Position,
    boundary: Boundary,
    replay_bytes: u64,
    tail: Tail,
    keep: Keep,
}

fn inspect(disk: &dyn Disk, options: &Options) -> Result<(Inspection, Vec<Arc<Segment>>, Position), Error> {
    let mut found = if options.scratch { wipe(disk)? } else { find_or_create(disk, options)? };
    if let Some(damage) = found.log_damage {
        return Err(damage.into());
    }
    let end = found.end();
    let catalog = found.segments.drain(..).map(Arc::new).collect();
    Ok((found, catalog, end))
}

fn resume(disk: Arc<dyn Disk>, mut options: Options, found: Inspection, start: Start) -> Result<Parts, Error> {
    let Start { catalog, end, boundary, replay_bytes, tail, keep } = start;
    options.segment_bytes = options.segment_bytes.max(MIN_SEGMENT_BYTES);
    if boundary.next_id > ID_LIMIT / 2 {
        return Err(Failed("it has run out of message ids".into()).into());
    }

    // Up to here an existing store is untouched.
    let last = catalog.last().expect("a store without damage has a journal segment").clone();
    let reserve = Reserve::open(disk.clone(), options.reserve_bytes);
    let file = reserve.backing().open(&last.name().to_string(), Access::Write)?;
    if !options.scratch {
        clear_leftovers(&*disk, &catalog)?;
        settle_tail(&*file, &found, end.offset)?;
        last.extent.write().size = end.offset;
        mend_checkpoints(&*disk, &found, &reserve, &options)?;
    }
    reserve.refill(disk.free_bytes()?);
    reserve.make_room()?;
    let space =
        Space::new(options.min_free_bytes, disk.free_bytes()?.saturating_sub(2 * found.checkpoint.len() as u64));
    let shared = Arc::new(Shared::new(reserve, space, options, catalog, end, boundary.next_id));
    *shared.tail.lock() = tail;
    found.damage.iter().filter(|damage| Some(*damage) != found.bad_original.as_ref()).for_each(|it| shared.suspect(it));
    let mut committer = Committer::new(shared.clone(), keep, last, file, boundary);
    // From now on the store is not clean, and the skipped ids stay skipped.
    committer.mark(FrameKind::Mark)?;
    committer.sync()?;
    let mut compactor =
        Compactor::new(shared.clone(), found.machine, keep, replay_bytes, found.checkpoint.len() as u64);
    compactor.examine_suspects()?;
    shared.check_free_space()?;
    Ok(Parts { shared, committer, compactor })
}

/// Makes the first journal segment and the checkpoint of a new store, which holds `machine` and its synced `packs`.
pub(crate) fn create(disk: &dyn Disk, machine: &StateMachine, packs: &[Arc<Segment>]) -> Result<(), Error> {
    let (_, file) = first_segment(disk, machine.state.next_id)?;
    file.sync()?;
    disk.sync_names()?;
    checkpoint::install(disk, &[CHECKPOINT, CHECKPOINT_COPY], &machine.encode(packs))
}

fn first_segment(disk: &dyn Disk, first_id: u64) -> Result<(FileHeader, Box<dyn File>), Error> {
    let header = FileHeader::new(Name::journal(1), first_id, disk.salt());
    let file = disk.open(&header.name.to_string(), Access::Create)?;
    file.write_at(&header.encode(), 0)?;
    Ok((header, file))
}

fn find_or_create(disk: &dyn Disk, options: &Options) -> Result<Inspection, Error> {
    if let Some(found) = Inspection::of(disk, options.check_at_open_bytes)? {
        return Ok(found);
    }
    create(disk, &StateMachine::default(), &[])?;
    Inspection::of(disk, 0)?.ok_or_else(|| Error::NoStore(disk.root().to_owned()))
}

fn wipe(disk: &dyn Disk) -> Result<Inspection, Error> {
    discard(disk)?;
    let (header, _) = first_segment(disk, 1)?;
    Ok(Inspection { segments: vec![Segment::new(header, Extent::default())], ..Inspection::default() })
}

/// Removes the segments of a scratch store.
fn discard(disk: &dyn Disk) -> Result<(), Error> {
    let files = disk.list()?;
    // A mixed-up path must not cost a durable store.
    if files.iter().any(|name| name.starts_with(CHECKPOINT)) {
        return Err(Error::NotEmpty(disk.root().to_owned()));
    }
    files.iter().filter(|name| is_disposable(name)).try_for_each(|name| disk.remove(name))
}

fn is_disposable(name: &str) -> bool {
    Name::parse(name).is_some()
        || name.strip_suffix(TEMPORARY).is_some_and(|stem| [CHECKPOINT, CHECKPOINT_COPY, "journal"].contains(&stem))
}

/// Removes the files that the checkpoint has no use for.
fn clear_leftovers(disk: &dyn Disk, catalog: &[Arc<Segment>]) -> Result<(), Error> {
    // What was just read may be a rename that a killed process had not synced.
    disk.sync_names()?;
    let needed: BTreeSet<String> = catalog.iter().map(|segment| segment.name().to_string()).collect();
    disk.list()?
        .iter()
        .filter(|name| is_disposable(name) && !needed.contains(*name))
        .try_for_each(|name| disk.remove(name))
}

/// On a full disk that is left to the compactor.
fn mend_checkpoints(disk: &dyn Disk, found: &Inspection, reserve: &Reserve, options: &Options) -> Result<(), Error> {
    if let Some(damage) = &found.bad_original {
        options.damage_log.found(damage);
        disk.rename(CHECKPOINT_COPY, CHECKPOINT)?;
        disk.sync_names()?;
        options.damage_log.mended(damage.clone());
    }
    if let Some(damage) = &found.bad_copy {
        tracing::warn!("{damage}: writing it anew");
    }
    if !found.copy_is_current {
        match checkpoint::install(disk, &[CHECKPOINT_COPY], &found.checkpoint) {
            Err(error) if error.is_disk_full() => _ = reserve.give_up_copy(),
            installed => installed?,
        }
    }
    Ok(())
}

/// Cuts the last segment at `len`, and makes sure that all before it is on disk.
fn settle_tail(file: &dyn File, found: &Inspection, len: u64) -> Result<(), Error> {
    if let Some(torn) = &found.torn {
        tracing::warn!("{torn}, left by a crash: cutting it off");
    }
    file.truncate(len)?;
    // After a failed sync the page cache can hold bytes that no later sync writes, unless they are written again.
    let mut chunk = Vec::new();
    for offset in (found.proven_len..len).step_by(REWRITE_CHUNK as usize) {
        chunk.resize(REWRITE_CHUNK.min(len - offset) as usize, 0);
        file.read_at(&mut chunk, offset)?;
        file.write_at(&chunk, offset)?;
    }
    file.sync()
}
