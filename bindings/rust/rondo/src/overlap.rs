//! Whether two views share a byte. The runtime orders tasks, but lets the views of one task or group
//! overlap, which a mutable borrow must not.

use crate::sys::rondo_tensor;
use crate::{geometry, DType};

/// Past this many steps, the search gives up and answers "overlap".
const SEARCH_STEPS: u32 = 1 << 16;

/// Up to `count` steps of `stride` bytes.
#[derive(Clone, Copy, Default)]
struct Term {
    stride: i64,
    count: i64,
}

/// The dimensions of a view that is not empty, and the bytes of an element, as signed terms.
fn terms(view: &rondo_tensor) -> impl Iterator<Item = Term> + '_ {
    let element = DType(view.dtype).size() as i64;
    (0..view.ndim as usize)
        .filter(|&d| view.shape[d] > 1 && view.strides[d] != 0)
        .map(move |d| Term { stride: view.strides[d] * element, count: view.shape[d] - 1 })
        .chain([Term { stride: 1, count: element - 1 }])
}

/// The addresses of the lowest and highest bytes. For an empty view they mean nothing.
#[inline]
fn bounds(view: &rondo_tensor) -> (i64, i64) {
    let (mut below, mut above) = (0_i64, 1_i64);
    for (size, stride) in view.shape.iter().zip(&view.strides).take(view.ndim as usize) {
        let reach = (size - 1).wrapping_mul(*stride);
        (below, above) = (below.wrapping_add(reach.min(0)), above.wrapping_add(reach.max(0)));
    }
    let element = DType(view.dtype).size() as i64;
    let address = |offset: i64| (view.data as i64).wrapping_add(offset.wrapping_mul(element));
    (address(below), address(above).wrapping_sub(1))
}

/// True if the views share a byte. It is also true for a few irregular pairs that do not.
#[inline]
pub(crate) fn may_overlap(a: &rondo_tensor, b: &rondo_tensor) -> bool {
    let ((a_low, a_high), (b_low, b_high)) = (bounds(a), bounds(b));
    a_low <= b_high && b_low <= a_high && meet(a, b, b_high.wrapping_sub(a_low))
}

/// Stepping up from the lowest byte of `a` and down from the highest of `b`, the two meet if all
/// their steps add up to the distance between those bytes.
fn meet(a: &rondo_tensor, b: &rondo_tensor, distance: i64) -> bool {
    if a.space != b.space || geometry::len(a) == 0 || geometry::len(b) == 0 {
        return false;
    }
    let mut merged = [Term::default(); 2 * geometry::MAX_DIMS + 1];
    let mut used = 0;
    for term in terms(a).chain(terms(b)) {
        let stride = term.stride.abs();
        let at = merged[..used].iter().position(|known| known.stride == stride).unwrap_or(used);
        merged[at] = Term { stride, count: merged[at].count + term.count };
        used = used.max(at + 1);
    }
    let merged = &mut merged[..used];
    merged.sort_unstable_by_key(|term| -term.stride);

    // The long steps reach only multiples of their common divisor, and the rest must fill the gap.
    let mut divisor = 0;
    for (index, term) in merged.iter().enumerate() {
        divisor = gcd(divisor, term.stride);
        if distance % divisor > reach(&merged[index + 1..]) {
            return false;
        }
    }
    let mut steps_left = SEARCH_STEPS;
    adds_up(merged, distance, &mut steps_left)
}

fn reach(terms: &[Term]) -> i64 {
    terms.iter().map(|term| term.stride * term.count).sum()
}

fn gcd(mut a: i64, mut b: i64) -> i64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

fn adds_up(terms: &[Term], distance: i64, steps_left: &mut u32) -> bool {
    let Some((term, rest)) = terms.split_first() else {
        return distance == 0;
    };
    let fewest = ((distance - reach(rest)).max(0) + term.stride - 1) / term.stride;
    (fewest..=term.count.min(distance / term.stride)).any(|taken| {
        *steps_left = steps_left.saturating_sub(1);
        *steps_left == 0 || adds_up(rest, distance - taken * term.stride, steps_left)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn view(address: i64, element: u8, dims: &[(i64, i64)]) -> rondo_tensor {
        let dtype = DType::new(1, 8 * element, 1).0;
        let mut view = rondo_tensor { data: address as _, dtype, ..Default::default() };
        for (d, &dim) in dims.iter().enumerate() {
            (view.shape[d], view.strides[d]) = dim;
            view.ndim += 1;
        }
        view
    }

    fn bytes(view: &rondo_tensor) -> HashSet<isize> {
        let (base, element) = (view.data as isize, DType(view.dtype).size() as isize);
        let starts =
            crate::iter::Walk::<u8>::new(view).map(|at| base + (at as isize - base) * element);
        starts.flat_map(|start| start..start + element).collect()
    }

    #[test]
    fn agrees_with_listing_every_byte() {
        let mut state = 1_u64;
        let mut below = |bound: i64| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as i64 % bound
        };
        let mut overlapping = 0;
        for _ in 0..5000 {
            let [a, b] = [(); 2].map(|()| {
                let dims: Vec<_> = (0..below(4)).map(|_| (below(5), below(25) - 12)).collect();
                view(4096 + below(40), 1 << below(3), &dims)
            });
            let expected = !bytes(&a).is_disjoint(&bytes(&b));
            assert_eq!(may_overlap(&a, &b), expected, "{a:?} {b:?}");
            overlapping += usize::from(expected);
        }
        assert!((500..4500).contains(&overlapping));
    }

    #[test]
    fn tells_large_interleaved_views_apart() {
        let (base, n) = (1_i64 << 40, 1 << 20);
        let columns = |first: i64| view(base + 4 * first, 4, &[(n, 1024), (512, 1)]);
        assert!(!may_overlap(&columns(0), &columns(512)));
        assert!(may_overlap(&columns(0), &columns(511)));
        let every = |step, first: i64| view(base + 4 * first, 4, &[(n, step)]);
        assert!(!may_overlap(&every(4, 0), &every(6, 1)));
        assert!(may_overlap(&every(4, 0), &every(6, 2)));
    }
}
