//! Compiles the list of calls, and hands it to the kernel.

use std::collections::BTreeMap;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use crate::Mode;
use crate::calls::{ALWAYS, GUARDED, Test};

pub fn apply(mode: Mode) -> seccompiler::Result<()> {
    let always = ALWAYS.iter().flat_map(|(_reason, calls)| *calls);
    let mut rules: BTreeMap<_, _> = always.map(|&call| (call, Vec::new())).collect();
    for (_reason, call, tests) in GUARDED {
        rules.insert(*call, tests.iter().copied().map(rule).collect::<Result<_, _>>()?);
    }
    // Libraries fall back to an older call on this error, and systemd's own filter gives another.
    let denied = if mode == Mode::Log { SeccompAction::Log } else { SeccompAction::Errno(libc::ENOSYS as u32) };
    let filter = SeccompFilter::new(rules, denied, SeccompAction::Allow, std::env::consts::ARCH.try_into()?)?;
    seccompiler::apply_filter_all_threads(&BpfProgram::try_from(filter)?)
}

fn rule(test: Test) -> Result<SeccompRule, BackendError> {
    let (argument, comparison, value) = match test {
        Test::Is(argument, value) => (argument, SeccompCmpOp::Eq, value),
        Test::IsNot(argument, value) => (argument, SeccompCmpOp::Ne, value),
        Test::Has(argument, bits) => (argument, SeccompCmpOp::MaskedEq(bits as u64), bits),
        Test::Lacks(argument, bits) => (argument, SeccompCmpOp::MaskedEq(bits as u64), 0),
    };
    SeccompRule::new(vec![SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value as u64)?])
}
