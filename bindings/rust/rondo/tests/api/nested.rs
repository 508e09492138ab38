use std::panic;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use rondo::{Arg, Call, Error, Result, ViewMut, Worker};

use crate::support::*;

fn sort(values: &mut [u32]) -> Result<()> {
    if values.len() < 2 {
        return Ok(());
    }
    let (low, _, high) = values.select_nth_unstable(values.len() / 2);
    rondo::graph(|graph| {
        graph.try_spawn((), |()| sort(low))?;
        graph.try_spawn((), |()| sort(high))
    })
}

#[test]
fn a_graph_inside_a_closure_makes_its_children() -> Result<()> {
    let mut below = random(3);
    let mut values: Vec<u32> = (0..300).map(|_| below(1000) as u32).collect();
    let mut expected = values.clone();
    expected.sort_unstable();
    worker().graph(|graph| graph.try_spawn((), |()| sort(&mut values)))?;
    assert_eq!(values, expected);
    Ok(())
}

#[test]
fn children_are_ordered_by_the_views_that_their_parent_lends() -> Result<()> {
    fn append_digits(number: ViewMut<u64>, depth: u64) -> Result<()> {
        rondo::graph(|graph| {
            let number = graph.lend(number)?;
            graph.spawn(number.inout(), move |mut n| n[[0]] = n[[0]] * 10 + depth)?;
            if depth < 3 {
                graph.try_spawn(number.inout(), move |n| append_digits(n, depth + 1))?;
            }
            graph.spawn(number.inout(), move |mut n| n[[0]] = n[[0]] * 10 + depth)
        })
    }
    let number = worker().graph(|graph| {
        let number = graph.zeros::<u64>(&[1])?;
        graph.try_spawn(number.inout(), |number| append_digits(number, 1))?;
        Ok(graph.read(number)?[[0]])
    })?;
    assert_eq!(number, 123321);
    Ok(())
}

#[test]
fn neither_an_error_nor_a_panic_leaves_a_nested_graph_before_its_children() -> Result<()> {
    worker().graph(|graph| {
        graph.spawn((), |()| {
            for panics in [false, true] {
                let ended = AtomicUsize::new(0);
                let left = panic::catch_unwind(|| {
                    rondo::graph(|graph| -> Result<()> {
                        (0..5).try_for_each(|_| {
                            graph.spawn((), |()| _ = ended.fetch_add(1, SeqCst))
                        })?;
                        if panics {
                            panic::resume_unwind(Box::new(()));
                        }
                        Err(Error::new(3, "early"))
                    })
                });
                assert_eq!((left.is_err(), ended.load(SeqCst)), (panics, 5));
            }
        })
    })
}

#[test]
fn a_childs_error_or_panic_reaches_the_outermost_caller() {
    let run = |child: fn() -> Result<()>| {
        worker().graph(|graph| {
            graph.try_spawn((), |()| rondo::graph(|graph| graph.try_spawn((), |()| child())))
        })
    };
    assert_eq!(refused(run(|| Err(Error::new(4, "deep down"))), "deep down").code(), 4);
    assert_eq!(panic_of(|| run(|| panic!("child"))), "child");
}

#[test]
fn a_graph_in_a_nested_graphs_body_does_not_end_that_ones_memory() -> Result<()> {
    for cores in [1, 3] {
        let worker = Worker::options().core_count(cores).build()?;
        let parent = |()| {
            worker.graph(|outer| {
                // The inner graph's end would take this block back, if the two shared their scopes.
                refused(worker.graph(|_| outer.zeros::<u64>(&[64]).map(drop)), "another graph's");
                let block = outer.zeros::<u64>(&[64])?;
                let kept = outer.read(block)?;
                let sevens = worker.graph(|other| {
                    let block = other.zeros::<u64>(&[64])?;
                    other.spawn(block.inout(), |mut all| all.iter_mut().for_each(|x| *x = 7))?;
                    Ok(other.read(block)?.iter().sum::<u64>())
                })?;
                assert_eq!((kept.iter().sum::<u64>(), sevens), (0, 7 * 64));
                Ok(())
            })
        };
        worker.graph(|graph| graph.try_spawn((), parent))?;
    }
    Ok(())
}

#[test]
fn a_named_kernel_submits_itself() -> Result<()> {
    let halve = |call: Call| {
        let (itself, len) = (call.kernel(), call.shape(0)?[0]);
        if len == 1 {
            return increment(call);
        }
        call.orchestrate(|orch| {
            for half in orch.tensor(0)?.chunks(0, len.div_ceil(2))? {
                orch.submit(itself.task(&[half.inout()]))?;
            }
            let all = orch.tensor(0)?;
            orch.write::<i32>(&all)?[[0]] += 10;
            Ok(())
        })
    };
    let mut values = [0; 4];
    bind(halve, one_task).run([Arg::inout(&mut values)], &[])?;
    assert_eq!(values, [21, 1, 11, 1]);
    Ok(())
}

#[test]
fn a_kernels_handle_reaches_no_more_than_the_kernel() {
    let writes = |call: Call| {
        call.orchestrate(|orch| {
            let tensor = orch.tensor(0)?;
            orch.write::<i32>(&tensor).map(drop)
        })
    };
    let reader =
        bind(writes, |orch, kernel| orch.submit(kernel.task(&[orch.tensor(0)?.input()])).map(drop));
    refused(reader.run([Arg::inout(&mut [0])], &[]), "read-only");
    let blocks = bind(writes, |orch, kernel| {
        orch.submit(kernel.task(&[orch.tensor(0)?.inout()]).blocks(2)).map(drop)
    });
    refused(blocks.run([Arg::inout(&mut [0])], &[]), "share an output");
    let releases = |call: Call| call.orchestrate(|orch| orch.release(&orch.tensor(0)?));
    let lender = bind(releases, |orch, kernel| {
        let block = orch.alloc_zeroed::<i32>(&[1])?;
        orch.submit(kernel.task(&[block.inout()])).map(drop)
    });
    refused(lender.run([], &[]), "rondo_release");
}
