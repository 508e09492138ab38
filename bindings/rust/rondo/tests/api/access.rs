use rondo::{Arg, Bool, CallConfig, ErrorKind, Reduction, Result};

use crate::support::*;

#[test]
fn commuting_closures_all_take_effect() -> Result<()> {
    let mut counts = [0_u32; 9];
    worker().graph(|graph| {
        let counts = graph.lend(&mut counts)?;
        (0..8).try_for_each(|i| {
            graph.spawn(counts.slice(0, i..i + 2)?.commute(), |pair| {
                pair.into_iter().for_each(|count| *count += 1);
            })
        })
    })?;
    assert_eq!(counts, [1, 2, 2, 2, 2, 2, 2, 2, 1]);
    Ok(())
}

#[test]
fn reductions_fold_in_the_order_of_spawning() -> Result<()> {
    let terms = [1e16, 1.0, -1e16, 1.0];
    let (mut sum, mut least, mut any) = ([0.0_f64], [3_i32], [Bool::from(false)]);
    worker().graph(|graph| {
        let sum = graph.lend(&mut sum)?.reduce(Reduction::Sum);
        let least = graph.lend(&mut least)?.reduce(Reduction::Min);
        let any = graph.lend(&mut any)?.reduce(Reduction::Max);
        terms.iter().zip(2..).try_for_each(|(term, i)| {
            graph.spawn((sum, least, any), move |(mut sum, mut least, mut any)| {
                sum[[0]] += term;
                least[[0]] = least[[0]].min(i);
                any[[0]] = (i == 3).into();
            })
        })
    })?;
    assert_eq!((sum, least, bool::from(any[0])), ([1.0], [2], true));
    Ok(())
}

#[cfg(feature = "num-complex")]
#[test]
fn complex_numbers_multiply() -> Result<()> {
    use num_complex::Complex;
    let mut product = [Complex::new(2.0_f32, 0.0)];
    worker().graph(|graph| {
        let product = graph.lend(&mut product)?.reduce(Reduction::Product);
        (0..2).try_for_each(|_| graph.spawn(product, |mut part| part[[0]] = Complex::i()))
    })?;
    assert_eq!(product, [Complex::new(-2.0, 0.0)]);
    Ok(())
}

#[test]
fn members_of_a_group_cannot_commute_on_one_view() {
    let callable = bind(increment, |orch, kernel| {
        let uses = orch.tensor(0)?;
        orch.submit_group(&[kernel.task(&[uses.commute()]); 2]).map(drop)
    });
    refused(callable.run([Arg::inout(&mut [0])], &[]), "share memory");
}

#[test]
fn a_window_slides_over_more_memory_than_the_heap_holds() -> Result<()> {
    let (last, _) = worker().graph_with(&CallConfig::new().ring_heap(16384), |graph| {
        let mut previous = graph.zeros::<i32>(&[1024])?;
        for _ in 0..20 {
            let next = graph.zeros::<i32>(&[1024])?;
            graph.spawn((previous.input(), next.inout()), |(from, mut to)| {
                to[[0]] = from[[0]] + 1
            })?;
            graph.release(previous)?;
            previous = next;
        }
        Ok(graph.read(previous)?[[0]])
    })?;
    assert_eq!(last, 20);
    Ok(())
}

#[test]
fn a_released_region_is_refused_even_once_its_memory_serves_again() {
    for is_nested in [false, true] {
        let misuse = || {
            rondo::graph(|graph| {
                let released = graph.zeros::<u8>(&[64])?;
                graph.read(released)?;
                graph.release(released)?;
                graph.zeros::<u8>(&[64])?;
                graph.read(released).map(drop)
            })
        };
        let result = if is_nested {
            worker().graph(|graph| graph.try_spawn((), |()| misuse()))
        } else {
            misuse()
        };
        assert_eq!(result.unwrap_err().kind(), ErrorKind::StaleTensor);
    }
}
