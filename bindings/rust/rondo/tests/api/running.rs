use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use rondo::{Arg, CallConfig, Definition, ErrorKind, KernelDef, Kernels, ReplayMiss, Worker};

use crate::support::*;

#[test]
fn overlapping_tasks_give_the_serial_result() {
    let range = |step: usize| (step * 7 % 40, step * 7 % 40 + 1 + step % 23);
    let mix = |value: &mut u64, step: u64| *value = value.wrapping_mul(31).wrapping_add(step);
    let callable = bind(
        |call| {
            let step = call.scalar(0)?;
            call.write_slice(0)?.iter_mut().for_each(|value| mix(value, step));
            Ok(())
        },
        |orch, kernel| {
            for step in 0..orch.scalar(0)? {
                let part = orch.tensor(0)?.slice(0, range(step).0..range(step).1)?;
                orch.submit(kernel.task(&[part.inout()]).scalars(&[step.into()]))?;
            }
            Ok(())
        },
    );
    let (mut data, mut expected) = ([0_u64; 64], [0_u64; 64]);
    for step in 0..500 {
        expected[range(step).0..range(step).1].iter_mut().for_each(|v| mix(v, step as u64));
    }
    let config = CallConfig::new().ring_task_window(4);
    let stats = callable.run_with([Arg::inout(&mut data)], &[500.into()], &config).unwrap();
    assert_eq!(data, expected);
    assert_eq!((stats.task_count, stats.replay_miss), (500, Some(ReplayMiss::NotStatic)));
    assert!((1..=4).contains(&stats.peak.ring_task_window[0]));
}

#[test]
fn scalars_keep_their_values_and_are_checked() {
    let callable = bind(
        |call| {
            assert_eq!((call.scalar::<i8>(0)?, call.scalar::<f32>(1)?), (-3, 2.5));
            assert_eq!(call.run_scalar::<u64>(0)?, u64::MAX);
            refused(call.scalar::<u32>(0), "does not fit u32");
            refused(call.scalar::<u32>(2), "there is no scalar 2");
            Ok(())
        },
        |orch, kernel| {
            orch.submit(kernel.task(&[]).scalars(&[(-3).into(), 2.5_f32.into()])).map(drop)
        },
    );
    callable.run_with([], &[], &CallConfig::new().run_scalars(&[u64::MAX.into()])).unwrap();
}

#[test]
fn explicit_edges_order_a_manual_scope() {
    let order = Mutex::new(Vec::new());
    let callable = bind(
        |call| {
            order.lock().unwrap().push(call.task().get());
            increment(call)
        },
        |orch, kernel| {
            let data = orch.tensor(0)?;
            // SAFETY: each task follows the one before.
            unsafe {
                orch.manual_scope(|orch| {
                    let mut last = orch.submit(kernel.task(&[data.inout()]))?;
                    for priority in 0..3 {
                        let uses = [data.inout().no_dep()];
                        last = orch.submit(kernel.task(&uses).after(&[last]).priority(priority))?;
                    }
                    Ok(())
                })
            }
        },
    );
    let mut data = [0];
    callable.run([Arg::inout(&mut data)], &[]).unwrap();
    assert_eq!((data, &order.lock().unwrap()[..]), ([4], &[1, 2, 3, 4][..]));
}

#[test]
fn the_orchestration_reads_and_writes_between_tasks() {
    let callable = bind(increment, |orch, kernel| {
        let data = orch.tensor(0)?;
        while orch.read::<i32>(&data)?[[0]] < 100 {
            orch.submit(kernel.task(&[data.inout()]))?;
            orch.write::<i32>(&data)?[[0]] *= 2;
        }
        Ok(())
    });
    let mut data = [0];
    assert_eq!(callable.run([Arg::inout(&mut data)], &[]).unwrap().task_count, 6);
    assert_eq!(data, [126]);
}

#[test]
fn a_replay_moves_to_new_memory_and_zeroes_its_heap_again() {
    let orchestrations = AtomicUsize::new(0);
    let definition = define(
        |call| {
            let (total, sum) = (call.write_slice::<i32>(0)?, call.write_slice::<i32>(1)?);
            total[0] += 5;
            sum[0] += total[0];
            Ok(())
        },
        |orch, kernel| {
            orchestrations.fetch_add(1, SeqCst);
            for part in orch.tensor(0)?.chunks(0, 1)? {
                orch.scope(|orch| {
                    let total = orch.alloc_zeroed::<i32>(&[1])?;
                    orch.submit(kernel.task(&[total.inout(), part.inout()]))
                })?;
            }
            Ok(())
        },
    );
    let callable = worker().bind(definition.static_graph()).unwrap();
    let mut arrays = [vec![0, 1], vec![10, 11], vec![20, 21, 22]];
    let replayed = arrays.each_mut().map(|a| callable.run([Arg::inout(a)], &[]).unwrap().replayed);
    assert_eq!(replayed, [false, true, false]);
    assert_eq!(arrays, [vec![5, 6], vec![15, 16], vec![25, 26, 27]]);
    assert_eq!(orchestrations.load(SeqCst), 2);
}

#[test]
fn a_broken_promise_stays_in_bounds_and_verifying_finds_it() {
    let runs = AtomicUsize::new(0);
    let fickle = || {
        define(increment, |orch, kernel| {
            let part = orch.tensor(0)?.row(runs.fetch_add(1, SeqCst) % 2)?;
            orch.submit(kernel.task(&[part.inout()])).map(drop)
        })
    };
    let (mut first, mut second) = ([0, 0], [0, 0]);
    let callable = worker().bind(fickle().static_graph()).unwrap();
    callable.run([Arg::inout(&mut first)], &[]).unwrap();
    callable.run([Arg::inout(&mut second)], &[]).unwrap();
    assert_eq!((first, second), ([1, 0], [1, 0]));

    let callable = worker().bind(fickle().verify_graph()).unwrap();
    callable.run([Arg::inout(&mut first)], &[]).unwrap();
    refused(callable.run([Arg::inout(&mut first)], &[]), "the graph is not static");
}

#[test]
fn a_gang_meets_at_its_barrier_on_its_target() {
    let arrived = AtomicUsize::new(0);
    let definition = define(
        |call| {
            arrived.fetch_add(1, SeqCst);
            call.barrier()?;
            assert_eq!((arrived.load(SeqCst), call.cube(), call.core() / 2), (2, 1, 1));
            Ok(())
        },
        |orch, kernel| orch.submit(kernel.task(&[]).blocks(2).sync_start().targets(&[1])).map(drop),
    );
    let worker = Worker::options().core_count(4).cube_count(2).build().unwrap();
    worker.bind(definition).unwrap().run([], &[]).unwrap();
    refused(bind(|call| call.barrier(), one_task).run([], &[]), "has a barrier");
}

#[test]
fn scratch_is_lent_once() {
    let mut kernels = Kernels::new();
    let kernel = KernelDef::new("scratch", |call| {
        assert_eq!((call.take_scratch().len(), call.take_scratch().len()), (100, 0));
        Ok(())
    });
    let kernel = kernels.insert(kernel.scratch_bytes(100));
    let definition = Definition::new("test", kernels, move |orch| one_task(orch, kernel));
    assert_eq!(worker().bind(definition).unwrap().run([], &[]).unwrap().task_count, 1);
}

#[test]
fn threads_share_a_callable() {
    let callable = bind(increment, one_task);
    let mut arrays = [[0], [100], [200]];
    thread::scope(|threads| {
        for array in &mut arrays {
            threads.spawn(|| {
                let mut tensors = [Arg::inout(array)];
                (0..20).for_each(|_| _ = callable.run(&mut tensors, &[]).unwrap());
            });
        }
    });
    assert_eq!(arrays, [[20], [120], [220]]);
}

#[test]
fn a_kernel_runs_on_another_worker_but_not_on_its_own() {
    let own = worker();
    let same = own.bind(define(increment, one_task)).unwrap();
    let other = bind(increment, one_task);
    let outer = define(
        |call| {
            assert_eq!(same.run([], &[]).unwrap_err().kind(), ErrorKind::InvalidState);
            let started = rondo::scope(|scope| scope.start(&same, [], &[]).map(drop));
            assert_eq!(started.unwrap_err().kind(), ErrorKind::InvalidState);
            other.run([Arg::inout(call.write::<i32>(0)?)], &[]).map(drop)
        },
        one_task,
    );
    let mut data = [1];
    own.bind(outer).unwrap().run([Arg::inout(&mut data)], &[]).unwrap();
    assert_eq!(data, [2]);
}

#[test]
fn handles_drop_in_any_order_and_closures_drop_once() {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let (worker, witness) = (worker(), Arc::new(()));
        let held = witness.clone();
        let kernel = move |call: rondo::Call| Some(&held).map_or(Ok(()), |_| increment(call));
        let mut callable = Some(worker.bind(define(kernel, one_task)).unwrap());
        let mut buffer = Some(worker.zeros::<i32>(&[2]).unwrap());
        let mut worker = Some(worker);
        for step in order {
            match step {
                0 => drop(worker.take()),
                1 => drop(callable.take()),
                _ => drop(buffer.take()),
            }
            if let Some(callable) = &callable {
                callable.run([Arg::inout(&mut [0])], &[]).unwrap();
            }
            if let Some(buffer) = &buffer {
                assert_eq!(buffer.view().unwrap().as_slice().unwrap(), [0, 0]);
            }
            assert_eq!(Arc::strong_count(&witness), 1 + usize::from(callable.is_some()));
        }
    }
}

#[test]
fn handles_may_drop_inside_a_run() {
    let worker = worker();
    let idle = worker.bind(define(increment, one_task)).unwrap();
    let handles = Mutex::new(Some((worker.zeros::<u8>(&[8]).unwrap(), idle, worker.clone())));
    let kernel = |_: rondo::Call| {
        handles.lock().unwrap().take();
        Ok(())
    };
    let callable = worker.bind(define(kernel, one_task)).unwrap();
    drop(worker);
    callable.run([], &[]).unwrap();
    assert!(handles.lock().unwrap().is_none());
}

#[test]
fn buffers_are_lent_and_copied() {
    let callable = bind(increment, one_task);
    let worker = callable.worker();
    let mut buffer = worker.zeros::<i32>(&[2, 2]).unwrap();
    buffer.view_mut().unwrap()[[0, 1]] = 5;
    callable.run([Arg::inout(&mut buffer)], &[]).unwrap();
    let mut copy = [0; 4];
    let transposed = rondo::ViewMut::from(&mut copy).reshape(&[2, 2]).unwrap().transpose(0, 1);
    worker.copy(transposed.unwrap(), &buffer).unwrap();
    assert_eq!(copy, [1, 1, 6, 1]);
    refused(worker.copy(&mut copy, &buffer), "the shapes differ");
    refused(worker.zeros_in::<i32>(1, &[1]), "space 1");
    assert!(worker.zeros::<i32>(&[0, 3]).unwrap().is_empty());
}

#[test]
fn a_static_orchestrations_own_stores_happen_in_every_run() {
    let worker = worker();
    for by_copy in [false, true] {
        let definition = define(increment, |orch, kernel| {
            let data = orch.tensor(0)?;
            let mut elements = orch.write::<i32>(&data)?;
            if by_copy {
                worker.copy(elements, &vec![0])?;
            } else {
                elements.fill(0);
            }
            one_task(orch, kernel)
        });
        let (callable, mut data) = (worker.bind(definition.static_graph()).unwrap(), [5]);
        for _ in 0..3 {
            callable.run([Arg::inout(&mut data)], &[]).unwrap();
            assert_eq!(data, [1]);
        }
    }
}

/// The borrows of a copy end with its call, so a replay must not repeat it on the same addresses.
#[test]
fn a_copy_in_a_static_orchestration_is_over_when_it_returns() {
    let (worker, copies) = (worker(), Mutex::new(Vec::new()));
    let definition = define(increment, |orch, kernel| {
        let mut copy = vec![0];
        worker.copy(&mut copy, &[7])?;
        assert_eq!(std::mem::replace(&mut copy[0], 0), 7);
        copies.lock().unwrap().push(copy);
        one_task(orch, kernel)
    });
    let callable = worker.bind(definition.static_graph()).unwrap();
    (0..3).for_each(|_| _ = callable.run([Arg::inout(&mut [0])], &[]).unwrap());
    assert!(copies.lock().unwrap().iter().all(|copy| copy == &[0]));
}

/// While the runtime verifies, it runs no task, so a block that it lent would hold no values.
#[test]
fn verifying_lends_no_block_that_its_task_has_not_zeroed() {
    let runs = AtomicUsize::new(0);
    let definition = define(increment, |orch, _| {
        let block = orch.alloc_zeroed::<i32>(&[1])?;
        if runs.fetch_add(1, SeqCst) > 0 {
            assert!(orch.read::<i32>(&block).is_err());
        }
        Ok(())
    });
    let callable = worker().bind(definition.verify_graph()).unwrap();
    callable.run([], &[]).unwrap();
    assert_eq!(callable.run([], &[]).unwrap_err().kind(), ErrorKind::OrchestrationFailed);
}
