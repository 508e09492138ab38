use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rondo::{
    Arg, Call, CallConfig, Callable, Definition, Error, KernelDef, Kernels, Result, Worker,
};

use crate::support::*;

#[test]
fn two_runs_of_one_callable_overlap_and_fail_apart() -> Result<()> {
    let (arrived, done) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let meet = |call: Call| {
        let arrived = arrived.clone();
        arrived.fetch_add(1, SeqCst);
        call.poll(move |task| match (arrived.load(SeqCst), task.write_slice::<i32>(0)?) {
            (1, _) => Ok(false),
            (_, [0]) => Err(Error::new(5, "a zero")),
            (_, values) => Ok(values.iter_mut().map(|value| *value += 1).count() == 1),
        })
    };
    let worker = Worker::options().core_count(2).run_count(2).build()?;
    let callable = worker.bind(define(meet, one_task).concurrent())?;
    let counter = done.clone();
    let config = CallConfig::new().timeout(Duration::from_secs(60)).priority(1);
    let config =
        config.on_done(move |how| _ = counter.fetch_add(if how.is_ok() { 1 } else { 10 }, SeqCst));
    let (mut good, mut bad) = ([1], [0]);
    rondo::scope(|scope| {
        let first = scope.start_with(&callable, [Arg::inout(&mut good)], &[], &config)?;
        let second = scope.start_with(&callable, [Arg::inout(&mut bad)], &[], &config)?;
        worker.wait()?;
        assert_eq!(done.load(SeqCst), 11);
        assert_eq!(second.wait().unwrap_err().code(), 5);
        first.wait()
    })?;
    assert_eq!((good, Arc::strong_count(&arrived)), ([2], 1));
    assert!(worker.wait_for(Duration::ZERO)?);
    worker.trim()
}

#[test]
fn a_kernel_that_runs_its_own_callable_keeps_its_scratch() -> Result<()> {
    static ITSELF: OnceLock<Callable<'static>> = OnceLock::new();
    let recurse = |call: Call| {
        let depth: u8 = call.scalar(0)?;
        let mark = call.take_scratch()[0].write(depth);
        if depth > 0 {
            ITSELF.get().unwrap().run([], &[(depth - 1).into()])?;
        }
        assert_eq!(*std::hint::black_box(mark), depth);
        Ok(())
    };
    let mut kernels = Kernels::new();
    let kernel = kernels.insert(KernelDef::new("recurse", recurse).scratch_bytes(64));
    let definition = Definition::new("itself", kernels, move |orch| {
        orch.submit(kernel.task(&[]).scalars(&[orch.scalar(0)?])).map(drop)
    });
    let callable = Worker::options().core_count(1).build()?.bind(definition.concurrent())?;
    ITSELF.get_or_init(|| callable).run([], &[3.into()]).map(drop)
}

#[test]
fn a_named_kernel_and_a_graphs_body_may_open_graphs_on_their_worker() -> Result<()> {
    let worker = worker();
    let add_one = |values: &mut [i32]| {
        worker.graph(|graph| graph.spawn(graph.lend(values)?.inout(), |mut view| view[[0]] += 1))
    };
    let mut values = [0];
    let callable = worker.bind(define(|call| add_one(call.write_slice(0)?), one_task))?;
    callable.run([Arg::inout(&mut values)], &[])?;
    worker.graph(|_| add_one(&mut values))?;
    assert_eq!(values, [2]);
    Ok(())
}

#[cfg(not(feature = "sim"))]
#[test]
fn the_concurrent_graphs_of_two_threads_meet() {
    let (worker, both) = (worker(), std::sync::Barrier::new(2));
    let meet = || worker.concurrent_graph(&CallConfig::new(), |_| Ok(both.wait().is_leader()));
    let leaders = std::thread::scope(|threads| {
        [threads.spawn(meet), threads.spawn(meet)].map(|thread| thread.join().unwrap().unwrap().0)
    });
    assert_ne!(leaders[0], leaders[1]);
}
