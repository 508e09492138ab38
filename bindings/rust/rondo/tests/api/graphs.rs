use std::error::Error as _;
use std::rc::Rc;
use std::sync::{Arc, Barrier};
use std::{io, thread};

use rondo::{CallConfig, ErrorKind, Result};

use crate::support::*;

#[test]
fn closures_on_overlapping_tiles_give_the_serial_result() -> Result<()> {
    let mut below = random(7);
    let steps: Vec<[usize; 4]> = (0..300).map(|_| [(); 4].map(|()| below(6))).collect();
    let mix = |to: &mut u64, from: u64| *to = to.wrapping_mul(31).wrapping_add(from);
    let mut grids = [vec![1_u64; 64], vec![2; 64]];
    let mut expected = grids.clone();
    for (step, [a, b, c, d]) in steps.iter().enumerate() {
        for (row, column) in (0..9).map(|i| (i / 3, i % 3)) {
            let from = expected[step % 2][(a + row) * 8 + b + column];
            mix(&mut expected[1 - step % 2][(c + row) * 8 + d + column], from);
        }
    }

    let [left, right] = &mut grids;
    let ((), stats) = worker().graph_with(&CallConfig::new().ring_task_window(8), |graph| {
        let grids = [graph.lend(left)?.reshape(&[8, 8])?, graph.lend(right)?.reshape(&[8, 8])?];
        for (step, &[a, b, c, d]) in steps.iter().enumerate() {
            let from = grids[step % 2].tile(&[a, b], &[3, 3])?;
            let to = grids[1 - step % 2].tile(&[c, d], &[3, 3])?;
            graph.spawn((from.input(), to.inout()), |(from, to)| {
                to.into_iter().zip(from).for_each(|(to, from)| mix(to, *from));
            })?;
        }
        Ok(())
    })?;
    assert_eq!((grids, stats.task_count), (expected, 300));
    Ok(())
}

#[test]
fn a_graph_allocates_gathers_and_returns() -> Result<()> {
    let values: Vec<i64> = (1..=100).collect();
    let (not_send, caller) = (Rc::new(10), thread::current().id());
    let total = rondo::graph(|graph| {
        assert_eq!(thread::current().id(), caller);
        let total = graph.zeros::<i64>(&[])?;
        graph.write(total)?[[]] = 1;
        graph.scope(|graph| {
            let mut sums = Vec::new();
            for chunk in graph.lend(&values)?.chunks(0, *not_send)? {
                let sum = graph.zeros::<i64>(&[])?;
                graph.spawn((chunk.input(), sum.output()), |(chunk, mut sum)| {
                    sum[[]] = chunk.iter().sum();
                })?;
                sums.push(sum.input());
            }
            graph.spawn((sums, total.inout()), |(sums, mut total)| {
                total[[]] += sums.iter().map(|sum| sum[[]]).sum::<i64>();
            })
        })?;
        Ok(graph.read(total)?[[]])
    })?;
    assert_eq!(total, 5051);
    Ok(())
}

#[test]
#[cfg_attr(feature = "sim", ignore = "sim runs one kernel at a time")]
fn closures_run_at_once_and_own_what_they_capture() -> Result<()> {
    let (barrier, mut words) = (Barrier::new(2), [String::new(), String::new()]);
    worker().graph(|graph| {
        for (word, text) in words.iter_mut().zip(["a", "b"].map(String::from)) {
            let barrier = &barrier;
            graph.spawn((), move |()| {
                barrier.wait();
                *word = text;
            })?;
        }
        Ok(())
    })?;
    assert_eq!(words, ["a", "b"]);
    Ok(())
}

#[test]
fn a_failure_names_its_closure_and_drops_those_that_never_ran() {
    let (worker, witness, mut data) = (worker(), Arc::new(()), [0]);
    let line = line!() + 3;
    let result = worker.graph(|graph| {
        let data = graph.lend(&mut data)?;
        graph.try_spawn(data.inout(), |_| Err(io::Error::other("no disk").into()))?;
        (0..20).try_for_each(|_| {
            let held = witness.clone();
            graph.spawn(data.inout(), move |mut data| data.fill(Arc::strong_count(&held) as i32))
        })
    });
    let error = refused(result, &format!("graphs.rs:{line}:15: no disk"));
    assert!(error.kind() == ErrorKind::KernelFailed && error.source().unwrap().is::<io::Error>());
    assert_eq!((data, Arc::strong_count(&witness)), ([0], 1));
    assert_eq!(panic_of(|| worker.graph(|graph| graph.spawn((), |()| panic!("inside")))), "inside");
}

#[test]
fn what_would_alias_or_dangle_is_refused() {
    let overlapping = worker().graph(|graph| {
        let all = graph.zeros::<u8>(&[4])?;
        graph.spawn((all.slice(0, ..3)?.input(), all.slice(0, 2..)?.output()), |_| ())
    });
    refused(overlapping, "it overlaps tensor 0");
    let stale = worker().graph(|graph| {
        let gone = graph.scope(|graph| graph.zeros::<u8>(&[4]))?;
        graph.spawn(gone.input(), |_| ())
    });
    assert_eq!(stale.unwrap_err().kind(), ErrorKind::StaleTensor);
}
