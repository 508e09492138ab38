use std::error::Error as _;
use std::num::ParseIntError;
use std::time::Duration;

use rondo::{Arg, CallConfig, CancelToken, Definition, Error, ErrorKind, Kernels};

use crate::support::*;

#[test]
fn a_kernels_error_names_its_task_and_code() {
    let callable = bind(
        |call| match call.task().get() {
            2 => Err(Error::new(7, "sin\0gular")),
            _ => increment(call),
        },
        |orch, kernel| (0..3).try_for_each(|_| one_task(orch, kernel)),
    );
    let mut data = [0];
    let message = "task 2 (kernel 'kernel') failed with code 7: sin\\0gular";
    let error = refused(callable.run([Arg::inout(&mut data)], &[]), message);
    assert_eq!((error.kind(), error.code()), (ErrorKind::KernelFailed, 7));
    assert_eq!((error.task().unwrap().get(), data), (2, [1]));
    assert!(error.stats().unwrap().task_count >= 2);
}

#[test]
fn an_error_of_code_0_still_fails() {
    let error = bind(|_| Err(Error::new(0, "no")), one_task).run([], &[]).unwrap_err();
    assert_eq!((error.kind(), error.code()), (ErrorKind::KernelFailed, 1));
}

#[test]
fn a_foreign_error_comes_back_as_the_source() {
    let parse = || "x".parse::<i32>().map(drop).map_err(Error::other);
    for (callable, kind) in [
        (bind(|_| parse(), one_task), ErrorKind::KernelFailed),
        (bind(increment, |_, _| parse()), ErrorKind::OrchestrationFailed),
    ] {
        let error = refused(callable.run([], &[]), "invalid digit");
        assert_eq!(error.kind(), kind);
        assert!(error.source().unwrap().is::<ParseIntError>());
    }
}

#[test]
fn a_panic_resumes_at_the_caller_and_spares_the_worker() {
    let callable = bind(
        |call| match call.read::<i32>(1)?[[0]] {
            1 => panic!("in a kernel"),
            _ => increment(call),
        },
        |orch, kernel| {
            (0..8).try_for_each(|_| one_task(orch, kernel))?;
            assert!(orch.scalar::<i32>(0)? != 2, "in the orchestration");
            Ok(())
        },
    );
    let run = |way: i32| {
        let mut data = [0];
        let result = callable.run([Arg::inout(&mut data), Arg::inout(&mut [way])], &[way.into()]);
        result.map(|_| data[0]).unwrap()
    };
    assert_eq!(panic_of(|| run(1)), "in a kernel");
    assert_eq!(panic_of(|| run(2)), "in the orchestration");
    assert_eq!(run(0), 8);
}

#[test]
fn a_panic_in_a_gang_frees_the_barrier() {
    let callable = bind(
        |call| match call.block_index() {
            1 => panic!("block 1"),
            _ => call.barrier(),
        },
        |orch, kernel| orch.submit(kernel.task(&[]).blocks(3).sync_start()).map(drop),
    );
    assert_eq!(panic_of(|| callable.run([], &[])), "block 1");
}

#[test]
fn a_refusal_reaches_the_caller_with_the_runtimes_message() {
    let callable = bind(increment, |orch, _| {
        let error = orch.alloc_zeroed::<u8>(&[2048]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::HeapExhausted);
        Ok(())
    });
    let result = callable.run_with([], &[], &CallConfig::new().ring_heap(1024));
    assert_eq!(refused(result, "raise ring_heap[0]").kind(), ErrorKind::HeapExhausted);
}

#[test]
fn mistakes_with_tensors_are_named() {
    let callable = bind(increment, |orch, _| {
        let [all] = orch.tensors()?;
        refused(all.chunks(0, 0).map(drop), "size of 0");
        refused(orch.alloc_zeroed::<u8>(&[1; 7]), "7 dimensions are more than 6");
        all.slice(0, 2..5).map(drop)
    });
    refused(callable.run([], &[]), "it takes 1 tensors, and was given 0");
    refused(callable.run([Arg::input(&[0; 4])], &[]), "2..5 is not within dimension 0, of size 4");
    refused(worker().bind(Definition::new("a\0b", Kernels::new(), |_| Ok(()))), "NUL");
}

#[test]
fn a_token_or_a_timeout_stops_a_long_kernel() {
    let token = CancelToken::new().unwrap();
    let callable = bind(
        |call| {
            token.cancel();
            while !call.is_cancelled() {
                std::thread::yield_now();
            }
            Ok(())
        },
        one_task,
    );
    for (config, kind) in [
        (CallConfig::new().cancel(&token), ErrorKind::Cancelled),
        (CallConfig::new().timeout(Duration::from_millis(5)), ErrorKind::TimedOut),
        (CallConfig::new().timeout(Duration::ZERO), ErrorKind::TimedOut),
    ] {
        assert_eq!(callable.run_with([], &[], &config).unwrap_err().kind(), kind);
    }
}
