//! The time for an element of a strided view, through Rondo's iterators and ndarray's in turn.

use std::hint::black_box;
use std::time::Instant;

use ndarray::{s, Array2, ArrayView2, ArrayViewMut2};
use rondo::{Result, View, ViewMut};

use crate::median;

const SIDE: usize = 400;
const ROUNDS: usize = 101;

/// The same loops for either library's views.
macro_rules! loops {
    ($name:ident: $view:ty, $view_mut:ty) => {
        #[inline(never)]
        fn $name(case: &str, from: $view, mut to: $view_mut) -> u32 {
            let mut total = 0_u32;
            match case {
                "fold" => total = from.iter().fold(0, |total, x| total.wrapping_add(*x)),
                "for" => {
                    for x in from.iter() {
                        total = total.wrapping_add(*x);
                    }
                }
                "for_each mut" => to.iter_mut().for_each(|y| *y = y.wrapping_mul(3)),
                _ => {
                    for (y, x) in to.iter_mut().zip(from.iter()) {
                        *y = y.wrapping_add(*x);
                    }
                }
            }
            total
        }
    };
}

loops!(with_ndarray: ArrayView2<u32>, ArrayViewMut2<u32>);
loops!(with_rondo: View<u32>, ViewMut<u32>);

fn cut<'a>(geometry: &str, all: ArrayViewMut2<'a, u32>) -> ArrayViewMut2<'a, u32> {
    match geometry {
        "tile" => all.slice_move(s![8..264, 8..264]),
        "narrow tile" => all.slice_move(s![.., 8..16]),
        "stepped" => all.slice_move(s![..;2, ..;3]),
        "reversed" => all.slice_move(s![8..264;-1, 8..264;-1]),
        _ => all.slice_move(s![8..264, 8..264]).reversed_axes(),
    }
}

fn compare(geometry: &str, case: &str) -> Result<()> {
    let mut source = Array2::from_shape_fn((SIDE, SIDE), |(i, j)| (i * SIDE + j) as u32);
    let mut targets = [source.clone(), source.clone()];
    let from = cut(geometry, source.view_mut());
    let (mut times, mut totals) = ([Vec::new(), Vec::new()], [0, 0]);
    for side in (0..ROUNDS).flat_map(|round| [round % 2, 1 - round % 2]) {
        let (from, to) = black_box((from.view(), cut(geometry, targets[side].view_mut())));
        let began = Instant::now();
        totals[side] = match side {
            0 => with_ndarray(case, from, to),
            _ => with_rondo(case, from.try_into()?, to.try_into()?),
        };
        times[side].push(began.elapsed().as_nanos() as f64 / from.len() as f64);
    }
    assert!(totals[0] == totals[1] && targets[0] == targets[1]);
    let ratio = median(times[1].iter().zip(&times[0]).map(|(own, peer)| own / peer).collect());
    let [peer_ns, own_ns] = times.map(median);
    println!("{geometry:<12} {case:<13} {peer_ns:>10.2} {own_ns:>8.2} {ratio:>7.2}");
    Ok(())
}

pub fn report() -> Result<()> {
    println!("{:<12} {:<13} {:>10} {:>8} {:>7}", "view", "loop", "ndarray ns", "Rondo ns", "ratio");
    for geometry in ["tile", "narrow tile", "stepped", "reversed", "transposed"] {
        for case in ["fold", "for", "for_each mut", "zip"] {
            compare(geometry, case)?;
        }
    }
    Ok(())
}
