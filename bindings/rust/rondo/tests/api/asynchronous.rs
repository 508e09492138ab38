use std::cell::RefCell;
use std::sync::{mpsc, Mutex};
use std::time::Duration;
use std::{mem, thread};

use rondo::{
    Arg, CallConfig, Callable, CancelToken, Deferred, Error, ErrorKind, Run, RunScope, Worker,
};

use crate::support::*;

/// A callable of one task, which stays open until the test ends it.
fn deferring() -> (Callable<'static>, mpsc::Receiver<Deferred>) {
    let (sender, receiver) = mpsc::channel();
    (
        bind(move |call| sender.send(call.defer()?).map_err(|_| Error::new(1, "gone")), one_task),
        receiver,
    )
}

#[test]
fn a_deferred_task_is_finished_from_another_thread() {
    let (callable, tasks) = deferring();
    let mut data = [1, 2];
    let stats = rondo::scope(|scope| {
        let run = scope.start(&callable, [Arg::inout(&mut data)], &[])?;
        let task = tasks.recv().unwrap();
        assert!(!run.is_finished() && !run.wait_for(Duration::from_millis(1)));
        task.write_slice::<i32>(0)?.reverse();
        refused(task.write_slice::<i32>(0), "already borrowed");
        task.complete();
        assert!(run.wait_for(Duration::MAX));
        run.wait()
    });
    assert_eq!((stats.unwrap().task_count, data), (1, [2, 1]));
}

#[test]
fn a_deferred_task_fails_when_told_to_or_dropped() {
    let (callable, tasks) = deferring();
    for (end, code) in [(drop as fn(Deferred), -1), (|task| task.fail(9), 9)] {
        let result = rondo::scope(|scope| {
            let run = scope.start(&callable, [], &[])?;
            end(tasks.recv().unwrap());
            run.wait()
        });
        assert_eq!(result.unwrap_err().code(), code);
    }
}

#[test]
fn a_queued_run_is_cancelled_alone() {
    let (callable, tasks) = deferring();
    let result = rondo::scope(|scope| {
        let first = scope.start(&callable, [], &[])?;
        let task = tasks.recv().unwrap();
        let token = CancelToken::new()?;
        let second = scope.start_with(&callable, [], &[], &CallConfig::new().cancel(&token))?;
        token.cancel();
        drop(token);
        assert_eq!(second.wait().unwrap_err().kind(), ErrorKind::Cancelled);
        assert!(!task.is_cancelled());
        task.complete();
        first.wait()
    });
    assert_eq!(result.unwrap().task_count, 1);
}

#[test]
fn the_scope_waits_for_forgotten_runs_even_when_it_panics() {
    let slow = |call: rondo::Call| {
        thread::sleep(Duration::from_millis(10));
        increment(call)
    };
    for cores in [1, 2] {
        let worker = Worker::options().core_count(cores).build().unwrap();
        let callable = worker.bind(define(slow, one_task)).unwrap();
        let mut arrays = [[0]; 5];
        let text = panic_of(|| {
            rondo::scope::<()>(|scope| {
                for array in &mut arrays {
                    mem::forget(scope.start(&callable, [Arg::inout(array)], &[])?);
                }
                panic!("in the scope")
            })
        });
        assert_eq!((text, arrays), ("in the scope", [[1]; 5]));
    }
}

#[test]
fn the_scope_reports_what_nobody_waited_for() {
    let failing = bind(|_| Err(Error::new(3, "unseen")), one_task);
    refused(rondo::scope(|scope| scope.start(&failing, [], &[]).map(drop)), "unseen");
    let panicking = bind(|_| panic!("unseen"), one_task);
    let text = panic_of(|| rondo::scope(|scope| scope.start(&panicking, [], &[]).map(drop)));
    assert_eq!(text, "unseen");
}

#[test]
fn a_panic_belongs_to_its_own_run() {
    let calls = Mutex::new(0..);
    let callable = bind(
        |_| {
            let call = calls.lock().unwrap().next();
            assert!(call != Some(0), "the first");
            Ok(())
        },
        one_task,
    );
    let result = rondo::scope(|scope| {
        let (first, second) = (scope.start(&callable, [], &[])?, scope.start(&callable, [], &[])?);
        second.wait()?;
        Ok(panic_of(|| first.wait()))
    });
    assert_eq!(result.unwrap(), "the first");
}

/// Lets closures reach a value of the test's thread, as a thread-checked wrapper does in safe code.
struct OnOneThread<T>(thread::ThreadId, RefCell<Option<T>>);

// SAFETY: only the thread that made it reaches the value, and the tests drop it there.
unsafe impl<T> Sync for OnOneThread<T> {}

impl<T> OnOneThread<T> {
    fn leak<'a>() -> &'a Self {
        Box::leak(Box::new(Self(thread::current().id(), None.into())))
    }

    fn replace(&self, value: Option<T>) -> Option<T> {
        assert_eq!(thread::current().id(), self.0);
        self.1.replace(value)
    }
}

/// Its runs proceed on the thread that waits for them.
fn one_core() -> Worker {
    Worker::options().core_count(1).build().unwrap()
}

#[test]
fn a_run_whose_wait_is_refused_ends_within_its_scope() {
    let worker = one_core();
    let writer = worker.bind(define(increment, one_task)).unwrap();
    let mut data = [0];
    let result = rondo::scope(|scope| {
        let later = OnOneThread::<Run>::leak();
        let first = worker.bind(define(increment, |_, _| {
            let run = later.replace(None).unwrap();
            assert!(!run.is_finished());
            assert_eq!(refused(run.wait(), "inside a run").kind(), ErrorKind::InvalidState);
            Ok(())
        }))?;
        let first = scope.start(Box::leak(Box::new(first)), [], &[])?;
        later.replace(Some(scope.start(&writer, [Arg::inout(&mut data)], &[])?));
        first.wait()
    });
    assert_eq!((result.is_ok(), data), (true, [1]));
}

#[test]
fn a_run_that_starts_while_its_scope_is_ending_ends_within_it() {
    let writer = one_core().bind(define(increment, one_task)).unwrap();
    let mut data = [0];
    let result = rondo::scope(|scope| {
        let request = OnOneThread::<(&RunScope, Arg)>::leak();
        request.replace(Some((scope, Arg::inout(&mut data))));
        let (own, writer) = (OnOneThread::<Run>::leak(), &writer);
        let starter = one_core().bind(define(increment, move |_, _| {
            refused(own.replace(None).unwrap().wait(), "its scope is waiting");
            let (scope, data) = request.replace(None).unwrap();
            scope.start(writer, [data], &[]).map(drop)
        }))?;
        own.replace(Some(scope.start(Box::leak(Box::new(starter)), [], &[])?));
        Ok(())
    });
    assert_eq!((result.is_ok(), data), (true, [1]));
}
