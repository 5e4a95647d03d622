//! No bytes make a parser panic, or pass for data that was not written.

mod support;

use pillarbox_store::{Error, Options, Store, fuzz, restore, salvage, verify};
use support::*;
use tempfile::TempDir;

/// Places, and the bytes to put there.
type Edits = Vec<(u16, u8)>;

fn edited(mut bytes: Vec<u8>, edits: &Edits) -> Vec<u8> {
    let len = bytes.len();
    edits.iter().take(3).for_each(|&(place, byte)| bytes[usize::from(place) % len] = byte);
    bytes
}

#[test]
fn records() {
    bolero::check!().for_each(|bytes| {
        fuzz::records(bytes);
        // Small bytes are mostly tags, and lengths that fit.
        fuzz::records(&bytes.iter().map(|byte| byte % 11).collect::<Vec<_>>());
    });
}

#[test]
fn checkpoint() {
    let file = std::fs::read(fixture("v1/checkpoint")).unwrap();
    let body = &file[48..file.len() - 4];
    bolero::check!().with_type::<(Edits, Vec<u8>)>().for_each(|(edits, bytes)| {
        fuzz::checkpoint(bytes);
        fuzz::checkpoint(&edited(body.to_vec(), edits));
    });
}

#[test]
fn directory() {
    let original = files(fixture("v1"));
    bolero::check!().with_type::<(u8, Edits)>().for_each(|(choice, edits)| {
        let mut files = original.clone();
        let file = files.values_mut().nth(usize::from(*choice) % original.len()).unwrap();
        *file = edited(file.clone(), edits);
        let (from, to) = (directory_of(&files), TempDir::new().unwrap());
        match salvage(&from, &to) {
            Ok(_) => assert!(verify(&to).unwrap().is_ok()),
            Err(error) => assert!(matches!(error, Error::NewerFormat { .. }), "{error}"),
        }
        if let Ok((store, recovered)) = Store::open(&from, Options::default()) {
            let ids = Vec::from_iter(recovered.lanes.iter().flat_map(|(_, lane)| &lane.ids));
            let read = store.read(&ids, &mut |id, payload| assert_eq!(payload, format!("message {id:<92}").as_bytes()));
            assert!(read.is_ok() || store.checks().is_damaged());
        }
    });
}

#[test]
fn backup() {
    let original = std::fs::read(fixture("v1.backup")).unwrap();
    bolero::check!().with_type::<Edits>().for_each(|edits| {
        let stream = edited(original.clone(), edits);
        assert_eq!(restore(&*stream, TempDir::new().unwrap()).is_ok(), stream == original);
    });
}

#[test]
fn small_parsers() {
    bolero::check!().for_each(|bytes| {
        fuzz::small_parsers(bytes);
        fuzz::small_parsers(&bytes.iter().map(|byte| byte % 4).collect::<Vec<_>>());
    });
}
