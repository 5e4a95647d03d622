//! Filters and pages, shared by every list.

use serde::{Deserialize, Serialize};

use crate::Request;

/// The most items in one page.
pub const MAX_PAGE: usize = 5000;

/// A request whose reply is a page of `T`.
pub trait Listing<T>: Request<Reply = Page<T>> {}

impl<T, R: Request<Reply = Page<T>>> Listing<T> for R {}

/// Which items to list. Pages run in order of id, so an item that lives throughout is listed exactly once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    pub vhost: Option<String>,
    /// Only the item with exactly this name.
    pub name: Option<String>,
    /// Only items whose name contains this.
    pub name_contains: Option<String>,
    /// The `next` of the page before.
    pub after: Option<u64>,
    /// From 1 to [`MAX_PAGE`], which is the default.
    pub limit: Option<usize>,
}

impl Selection {
    pub fn matches(&self, vhost: &str, name: &str) -> bool {
        self.vhost.as_deref().is_none_or(|wanted| wanted == vhost)
            && self.name.as_deref().is_none_or(|wanted| wanted == name)
            && self.name_contains.as_deref().is_none_or(|part| name.contains(part))
    }

    /// Cuts the wanted page out of everything that [matches](Self::matches), given with its id in any order.
    /// Only the items on the page are described, so only their locks need be taken.
    pub fn page<H, T>(&self, matching: impl IntoIterator<Item = (u64, H)>, describe: impl FnMut(H) -> T) -> Page<T> {
        let limit = self.limit.unwrap_or(MAX_PAGE).clamp(1, MAX_PAGE);
        let mut total = 0;
        let counted = matching.into_iter().inspect(|_| total += 1);
        let mut rest: Vec<_> = counted.filter(|(id, _)| Some(*id) > self.after).collect();
        let more = rest.len() > limit;
        if more {
            rest.select_nth_unstable_by_key(limit, |(id, _)| *id);
            rest.truncate(limit);
        }
        rest.sort_unstable_by_key(|(id, _)| *id);
        let next = rest.last().filter(|_| more).map(|(id, _)| *id);
        Page { items: rest.into_iter().map(|(_, handle)| handle).map(describe).collect(), total, next }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// How many items match, on all pages.
    pub total: u64,
    /// The `after` of the next page, if there is one.
    pub next: Option<u64>,
}
