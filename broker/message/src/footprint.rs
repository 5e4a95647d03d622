//! What messages cost in memory.

use std::iter::Sum;
use std::ops::{AddAssign, SubAssign};

/// The memory that some messages take.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    /// What their holder counts against the budget.
    pub own: u64,
    /// Their shared bodies, which count for themselves.
    pub shared: u64,
}

impl Footprint {
    /// What they would take alone. It bounds a page or an inbox.
    #[inline(always)]
    pub fn total(self) -> u64 {
        self.own + self.shared
    }
}

impl AddAssign for Footprint {
    #[inline(always)]
    fn add_assign(&mut self, more: Self) {
        (self.own, self.shared) = (self.own + more.own, self.shared + more.shared);
    }
}

impl SubAssign for Footprint {
    #[inline(always)]
    fn sub_assign(&mut self, less: Self) {
        (self.own, self.shared) = (self.own - less.own, self.shared - less.shared);
    }
}

impl Sum for Footprint {
    #[inline(always)]
    fn sum<I: Iterator<Item = Self>>(each: I) -> Self {
        each.fold(Self::default(), |sum, one| Self { own: sum.own + one.own, shared: sum.shared + one.shared })
    }
}
