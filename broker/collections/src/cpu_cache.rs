//! Asking for memory before it is read, so that many waits for it overlap. Nothing depends on it but speed.

const CACHE_LINE: usize = 64;
/// Enough for a selector with two comparisons. The rest of something longer is fetched as it is read.
const MOST_BYTES: usize = 5 * CACHE_LINE;

#[inline(always)]
pub fn preload<T: ?Sized>(value: &T) {
    preload_bytes(std::ptr::from_ref(value).cast(), size_of_val(value));
}

/// Any address will do: it is not read.
#[inline(always)]
pub fn preload_bytes(start: *const u8, len: usize) {
    let last = len.clamp(1, MOST_BYTES) - 1;
    let fetch = |offset| branches::prefetch_read_data::<_, 0>(start.wrapping_add(offset));
    (0..last.div_ceil(CACHE_LINE)).for_each(|line| fetch(line * CACHE_LINE));
    fetch(last);
}
