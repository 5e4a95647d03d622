//! Comparing names and keys on the message path.

/// `a == b`, without the call to `memcmp` that costs more than comparing a short name does.
#[inline(always)]
pub fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len()
        && match a.len() {
            0 => true,
            len @ 1..4 => a[0] == b[0] && a[len / 2] == b[len / 2] && a[len - 1] == b[len - 1],
            4..8 => same_ends::<4>(a, b),
            8..16 => same_ends::<8>(a, b),
            16..32 => same_ends::<16>(a, b),
            _ => a == b,
        }
}

#[inline(always)]
fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
    a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_counts_at_every_length() {
        for len in 0..40 {
            let a = vec![b'a'; len];
            assert!(same(&a, &a.clone()) && !same(&a, &[&a[..], b"a"].concat()));
            for at in 0..len {
                let mut b = a.clone();
                b[at] = b'b';
                assert!(!same(&a, &b), "byte {at} of {len}");
            }
        }
    }
}
