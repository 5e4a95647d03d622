//! Findings drawn from made-up evidence.
