//! Ways in for the fuzz targets, behind the checksums that would stop nearly every mutation.

use crate::checkpoint::StateMachine;
use crate::donor::{Wanted, each_donated};
use crate::frame::{FrameHeader, FrameKind};
use crate::frame_map::FrameMap;
use crate::state::State;
use crate::usage::Usage;

/// Applies `body` as a frame. Whatever state comes of it must survive a checkpoint unchanged.
pub fn records(body: &[u8]) {
    let state = State { queues: (0..4).collect(), ..State::default() };
    let mut machine = StateMachine { state, ..StateMachine::default() };
    let header = FrameHeader { kind: FrameKind::Last, term: 0, index: 1, first_id: 1, synced: 0 };
    let _ = machine.state.apply(&header, body, &mut Usage::default());
    assert_round_trip(machine);
}

/// Parses the body of a checkpoint.
pub fn checkpoint(body: &[u8]) {
    if let Ok((machine, _)) = StateMachine::decode_body(body) {
        assert_round_trip(machine);
    }
}

fn assert_round_trip(mut machine: StateMachine) {
    machine.state.tidy();
    let (again, _) = StateMachine::decode(&machine.encode(&[])).expect("a checkpoint parses");
    assert_eq!(again.state, machine.state);
}

/// Parses the map of a grouped pack, and what members send each other to mend damage.
pub fn small_parsers(bytes: &[u8]) {
    if let Ok(map) = FrameMap::decode(bytes) {
        let mut again = Vec::new();
        map.encode(&mut again);
        assert!((0..64).all(|id| map.locate(id).is_none_or(|frame| frame.start <= frame.end)));
        assert_eq!(FrameMap::decode(&again), Ok(map));
    }
    if let Some(wanted) = Wanted::decode(bytes) {
        let mut again = Vec::new();
        wanted.encode(&mut again);
        assert_eq!(Wanted::decode(&again), Some(wanted));
    }
    let _ = each_donated(bytes, |message| assert!(message.payload.len() < bytes.len()));
}
