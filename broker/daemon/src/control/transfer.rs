//! Importing and exporting definitions, and streaming a backup.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use pillarbox_control::api::*;
use pillarbox_control::{Caller, Failure, FailureKind};
use pillarbox_store::{BackupReport, Error};

use super::{Reply, Routes, Session, audit, cluster, invalid};
use crate::definitions::{self, Mode};

const CHUNK: u64 = 1 << 20;
/// A backup keeps the store from freeing space, so one that nobody reads is given up.
const BACKUP_PATIENCE: Duration = Duration::from_secs(300);

pub fn routes(routes: Routes) -> Routes {
    routes
        .on(import)
        .on(|session, caller, ExportDefinitions {}| {
            audit(caller, "exported the definitions");
            Ok(definitions::export(&session.shard().topology()).into())
        })
        .on(|session, _, ListDefinitionsConflicts {}| Ok(definitions::conflicts(&session.shard().topology())))
        .on(start_backup)
        .on(back_up_set_aside)
        .on(read_backup)
}

fn import(
    session: &Session,
    caller: &Caller,
    ImportDefinitions { text, dry_run }: ImportDefinitions,
) -> Reply<ImportReport> {
    let file = definitions::parse(text.expose());
    drop(text);
    let skipped = file.skipped(&session.shard().topology());
    let mut report = ImportReport { summary: file.summary(), skipped, ..ImportReport::default() };
    match definitions::import(session.shard(), &file, if dry_run { Mode::DryRun } else { Mode::Apply }, session.now()) {
        Err(problems) => report.problems = problems.lines(),
        Ok(_) if dry_run => {}
        Ok(ticket) => {
            audit(caller, format_args!("imported definitions: {}", report.summary));
            session.wait_synced(ticket)?;
            report.applied = true;
        }
    }
    Ok(report)
}

/// A thread that writes a backup into a pipe. It stops when this is dropped.
pub struct Backup {
    pipe: UnixStream,
    total: Arc<AtomicU64>,
    writer: JoinHandle<Result<BackupReport, Error>>,
    /// It is not of the journal in use, so a change of role does not end it.
    pub outlives_node: bool,
}

fn start_backup(session: &Session, caller: &Caller, _: StartBackup) -> Reply<()> {
    let node = session.node.clone();
    let backup = Backup::start(move |out, progress| node.stores.journal.backup(out, progress))?;
    session.backup.replace(Some(backup));
    audit(caller, "started a backup");
    Ok(())
}

fn back_up_set_aside(session: &Session, caller: &Caller, _: BackUpSetAside) -> Reply<()> {
    let journal = cluster::set_aside(session)?;
    audit(caller, format_args!("started a backup of {}", journal.dir.display()));
    let backup = Backup::start(move |out, progress| journal.backup(out, progress))?;
    session.backup.replace(Some(Backup { outlives_node: true, ..backup }));
    Ok(())
}

impl Backup {
    fn start<F>(write: F) -> Reply<Self>
    where
        F: FnOnce(&mut dyn Write, &mut dyn FnMut(u64, u64)) -> Result<BackupReport, Error> + Send + 'static,
    {
        // Unlike a plain pipe, a socket can time out.
        let (pipe, mut inlet) = UnixStream::pair().map_err(backup_failed)?;
        inlet.set_write_timeout(Some(BACKUP_PATIENCE)).map_err(backup_failed)?;
        let total = Arc::new(AtomicU64::new(0));
        let known_total = total.clone();
        let write = move || write(&mut inlet, &mut |_, total| known_total.store(total, Relaxed));
        let writer = thread::Builder::new().name("backup".into()).spawn(write).map_err(backup_failed)?;
        Ok(Self { pipe, total, writer, outlives_node: false })
    }
}

fn read_backup(session: &Session, caller: &Caller, _: ReadBackup) -> Reply<BackupChunk> {
    let backup = session
        .backup
        .take()
        .ok_or_else(|| invalid("no backup is under way on this connection: a change of role ends one"))?;
    let mut data = Vec::with_capacity(CHUNK as usize);
    (&backup.pipe).take(CHUNK).read_to_end(&mut data).map_err(backup_failed)?;
    let (total, last) = (backup.total.load(Relaxed), (data.len() as u64) < CHUNK);
    if last {
        let written = backup.writer.join().map_err(|_| backup_failed("its thread panicked"))?;
        audit(caller, format_args!("took a backup of {} bytes", written.map_err(backup_failed)?.bytes));
    } else {
        session.backup.replace(Some(backup));
    }
    Ok(BackupChunk { data: BASE64_STANDARD.encode(data), total, last })
}

fn backup_failed(cause: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::Unavailable, format!("the backup failed: {cause}"))
}
