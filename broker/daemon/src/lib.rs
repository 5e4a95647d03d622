//! The Pillarbox message broker.
