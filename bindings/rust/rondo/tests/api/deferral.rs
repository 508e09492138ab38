//! Kernels that fail after deferring, and completions that nobody uses.

use std::sync::{mpsc, Mutex};
use std::time::Duration;

use rondo::{Arg, Error};

use crate::support::*;

#[test]
fn a_kernels_error_comes_before_the_deferral_that_it_drops() {
    let callable = bind(
        |call| {
            let _task = call.defer()?;
            Err(Error::new(7, "no socket"))
        },
        one_task,
    );
    assert_eq!(refused(callable.run([], &[]), "no socket").code(), 7);
}

#[test]
fn a_dropped_deferral_says_so() {
    let callable = bind(|call| call.defer().map(drop), one_task);
    assert_eq!(refused(callable.run([], &[]), "dropped without being completed").code(), -1);
}

#[test]
fn a_kernel_that_defers_and_then_panics_ends_its_run() {
    let kept = Mutex::new(None);
    let callable = bind(
        |call| {
            *kept.lock().unwrap() = Some(call.defer()?);
            panic!("before the request was sent")
        },
        one_task,
    );
    let text = panic_of(|| callable.run([Arg::inout(&mut vec![0])], &[]));
    assert_eq!(text, "before the request was sent");

    let task = kept.lock().unwrap().take().unwrap();
    assert!(task.is_cancelled());
    refused(task.write::<i32>(0), "the kernel failed after deferring");
    task.complete();
}

#[test]
fn a_failed_kernels_run_outlasts_what_its_deferral_has_lent() {
    let (sender, tasks) = mpsc::channel();
    let (lent, was_lent) = mpsc::channel();
    let was_lent = Mutex::new(was_lent);
    let callable = bind(
        |call| {
            sender.send(call.defer()?).unwrap();
            was_lent.lock().unwrap().recv().unwrap();
            Err(Error::new(7, "late"))
        },
        one_task,
    );
    let mut data = [0];
    let result = rondo::scope(|scope| {
        let run = scope.start(&callable, [Arg::inout(&mut data)], &[])?;
        let task = tasks.recv().unwrap();
        let elements = task.write_slice::<i32>(0)?;
        lent.send(()).unwrap();
        // The runtime gives up, sooner than this, a completion that it thinks nobody holds.
        assert!(!run.wait_for(Duration::from_millis(700)));
        elements[0] = 1;
        drop(task);
        run.wait()
    });
    assert_eq!((refused(result, "late").code(), data), (7, [1]));
}
