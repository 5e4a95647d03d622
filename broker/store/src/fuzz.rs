//! Ways in for the fuzz targets, behind the checksums that would stop nearly every mutation.

use crate::checkpoint::StateMachine;
use crate::frame::{FrameHeader, FrameKind};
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
