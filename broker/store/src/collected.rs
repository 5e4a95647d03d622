//! Copies of messages in memory, so that they can be put in order or found by id.

use crate::record::Message;

#[derive(Default)]
pub(crate) struct Collected {
    payloads: Vec<u8>,
    places: Vec<Place>,
}

struct Place {
    id: u64,
    start: usize,
    len: u32,
    weight: u32,
}

impl Collected {
    pub fn with_capacity(bytes: u64) -> Self {
        Self { payloads: Vec::with_capacity(bytes as usize), places: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, Message { id, weight, payload }: Message<'_>) {
        self.places.push(Place { id, start: self.payloads.len(), len: payload.len() as u32, weight });
        self.payloads.extend_from_slice(payload);
    }

    /// By id, and each once.
    pub fn sort(&mut self) {
        self.places.sort_unstable_by_key(|place| place.id);
        self.places.dedup_by_key(|place| place.id);
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn footprint(&self) -> u64 {
        (self.payloads.capacity() + self.places.capacity() * size_of::<Place>()) as u64
    }

    #[inline]
    pub fn get(&self, index: usize) -> Message<'_> {
        let Place { id, start, len, weight } = self.places[index];
        Message { id, weight, payload: &self.payloads[start..][..len as usize] }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Message<'_>> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// They must be in order. Ids mostly have no holes, and then this takes no search.
    #[inline]
    pub fn position(&self, id: u64) -> Option<usize> {
        let guess = usize::try_from(id.checked_sub(self.places.first()?.id)?).ok()?;
        match self.places.get(guess) {
            Some(place) if place.id == id => Some(guess),
            _ => self.places.binary_search_by_key(&id, |place| place.id).ok(),
        }
    }

    #[inline]
    pub fn find(&self, id: u64) -> Option<Message<'_>> {
        self.position(id).map(|index| self.get(index))
    }
}
