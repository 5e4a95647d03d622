//! Importing and exporting definitions, and streaming a backup.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use pillarbox_control::api::*;
use pillarbox_control::{Failure, FailureKind};
use pillarbox_store::{BackupReport, Error};

use super::{Context, Reply, Routes, cluster, invalid};
use crate::definitions::{self, Mode};
use crate::node::Node;

const CHUNK: u64 = 1 << 20;
/// A backup keeps the store from freeing space, so one that nobody reads is given up.
const BACKUP_PATIENCE: Duration = Duration::from_secs(300);

pub fn routes(routes: Routes) -> Routes {
    routes
        .on(import)
        .on(|cx, ExportDefinitions {}| {
            cx.audit("exported the definitions");
            Ok(definitions::export(&cx.shard().topology()).into())
        })
        .on(|cx, ListDefinitionsConflicts {}| Ok(definitions::conflicts(&cx.shard().topology())))
        .on(start_backup)
        .on(back_up_set_aside)
        .on(read_backup)
}

fn import(cx: &Context, ImportDefinitions { text, dry_run }: ImportDefinitions) -> Reply<ImportReport> {
    let file = definitions::parse(text.expose());
    drop(text);
    let skipped = file.skipped(&cx.shard().topology());
    let mut report = ImportReport { summary: file.summary(), skipped, ..ImportReport::default() };
    match definitions::import(cx.shard(), &file, if dry_run { Mode::DryRun } else { Mode::Apply }, cx.now()) {
        Err(problems) => report.problems = problems.lines(),
        Ok(_) if dry_run => {}
        Ok(ticket) => {
            cx.audit(format_args!("imported definitions: {}", report.summary));
            cx.wait_synced(ticket)?;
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
    /// The node whose journal it is of. A change of role ends it, unless it is of a journal that was set aside.
    node: Option<Weak<Node>>,
}

fn start_backup(cx: &Context, _: StartBackup) -> Reply<()> {
    let node = cx.node.clone();
    let backup = Backup::start(move |out, progress| node.stores.journal.backup(out, progress))?;
    cx.cursors.backup.replace(Some(Backup { node: Some(Arc::downgrade(&cx.node)), ..backup }));
    cx.audit("started a backup");
    Ok(())
}

fn back_up_set_aside(cx: &Context, _: BackUpSetAside) -> Reply<()> {
    let journal = cluster::set_aside(cx)?;
    cx.audit(format_args!("started a backup of {}", journal.dir.display()));
    let backup = Backup::start(move |out, progress| journal.backup(out, progress))?;
    cx.cursors.backup.replace(Some(backup));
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
        Ok(Self { pipe, total, writer, node: None })
    }
}

fn read_backup(cx: &Context, _: ReadBackup) -> Reply<BackupChunk> {
    let backup = cx
        .cursors
        .backup
        .take()
        .filter(|backup| backup.node.as_ref().is_none_or(|own| own.as_ptr() == Arc::as_ptr(&cx.node)))
        .ok_or_else(|| invalid("no backup is under way on this connection: a change of role ends one"))?;
    let mut data = Vec::with_capacity(CHUNK as usize);
    (&backup.pipe).take(CHUNK).read_to_end(&mut data).map_err(backup_failed)?;
    let (total, last) = (backup.total.load(Relaxed), (data.len() as u64) < CHUNK);
    if last {
        let written = backup.writer.join().map_err(|_| backup_failed("its thread panicked"))?;
        cx.audit(format_args!("took a backup of {} bytes", written.map_err(backup_failed)?.bytes));
    } else {
        cx.cursors.backup.replace(Some(backup));
    }
    Ok(BackupChunk { data: BASE64_STANDARD.encode(data), total, last })
}

fn backup_failed(cause: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::Unavailable, format!("the backup failed: {cause}"))
}
