//! The borrows that are checked while a program runs. refused.rs has those that the compiler checks.

use std::panic::{self, AssertUnwindSafe};

use rondo::{Arg, ErrorKind, Kernels};

use crate::support::*;

#[test]
fn a_tensor_is_lent_mutably_once() {
    let callable = bind(
        |call| {
            call.write::<i32>(0)?;
            refused(call.write::<i32>(0), "tensor 0 is already borrowed");
            refused(call.write_share::<i32>(0), "tensor 0 is already borrowed");
            refused(call.read::<i32>(0), "tensor 0 is already borrowed");
            assert_eq!((call.read_slice::<i32>(1)?, call.read::<i32>(1)?[[0]]), (&[2][..], 2));
            refused(call.write_slice::<i32>(1), "tensor 1 is already borrowed");
            refused(call.read::<f32>(1), "tensor 1: the elements are i32, not f32");
            refused(call.read::<i32>(2), "there is no tensor 2");
            Ok(())
        },
        one_task,
    );
    callable.run([Arg::inout(&mut [1]), Arg::inout(&mut [2])], &[]).unwrap();
}

#[test]
fn the_last_of_the_most_tensors_is_tracked_too() {
    let callable = bind(
        |call| {
            (0..256).try_for_each(|i| call.write_slice::<u8>(i).map(|one| one[0] = i as u8))?;
            refused(call.write::<u8>(255), "already borrowed");
            Ok(())
        },
        one_task,
    );
    let mut data = [0_u8; 257];
    let mut tensors: Vec<_> = data.chunks_mut(1).map(Arg::inout).collect();
    refused(callable.run(&mut tensors, &[]), "257 tensors are more than 256");
    callable.run(&mut tensors[..256], &[]).unwrap();
    assert!(data.iter().copied().eq((0..=255).chain([0])));
}

#[test]
fn an_input_is_never_written() {
    let data = [1];
    let as_input = bind(increment, |orch, kernel| {
        orch.submit(kernel.task(&[orch.tensor(0)?.input()])).map(drop)
    });
    refused(as_input.run([Arg::input(&data)], &[]), "tensor 0 is an input");
    refused(bind(increment, one_task).run([Arg::input(&data)], &[]), "read-only");
    let by_orchestration = bind(increment, |orch, _| orch.write::<i32>(&orch.tensor(0)?).map(drop));
    refused(by_orchestration.run([Arg::input(&data)], &[]), "read-only");
}

#[test]
fn tiles_of_one_task_are_written_only_if_disjoint() {
    let callable = bind(
        |call| {
            let (from, mut to) = (call.read::<i32>(0)?, call.write::<i32>(1)?);
            to.iter_mut().zip(from.iter()).for_each(|(to, from)| *to = *from);
            Ok(())
        },
        |orch, kernel| {
            let (all, column) = (orch.tensor(0)?, orch.scalar(0)?);
            let (from, to) = (all.tile(&[0, 0], &[2, 2])?, all.tile(&[0, column], &[2, 2])?);
            orch.submit(kernel.task(&[from.input(), to.output()])).map(drop)
        },
    );
    let mut data = [1, 2, 0, 0, 3, 4, 0, 0];
    let mut tensors = [Arg::inout(&mut data).reshape(&[2, 4]).unwrap()];
    for column in [0, 1] {
        refused(callable.run(&mut tensors, &[column.into()]), "it overlaps tensor 0");
    }
    callable.run(&mut tensors, &[2.into()]).unwrap();
    assert_eq!(data, [1, 2, 1, 2, 3, 4, 3, 4]);
}

#[test]
fn blocks_write_only_their_shares() {
    let callable = bind(
        |call| {
            refused(call.write::<i32>(0), "use write_share");
            refused(call.read::<i32>(0), "use write_share");
            let base = call.read::<i32>(1)?[[0]];
            call.write_share(0)?.fill(base + call.block_index() as i32);
            Ok(())
        },
        |orch, kernel| {
            let [out, base] = orch.tensors()?;
            orch.submit(kernel.task(&[out.output(), base.input()]).blocks(3)).map(drop)
        },
    );
    for expected in [&[10, 10, 10, 11, 11, 12, 12][..], &[10, 11], &[]] {
        let mut data = vec![0; expected.len()];
        callable.run([Arg::output(&mut data), Arg::input(&[10])], &[]).unwrap();
        assert_eq!(data, expected);
    }
}

#[test]
fn a_share_is_refused_if_another_block_could_read_it() {
    let callable = bind(
        |call| call.write_share::<i32>(0).map(drop),
        |orch, kernel| {
            let all = orch.tensor(0)?;
            orch.submit(kernel.task(&[all.inout(), all.slice(0, 3..)?.input()]).blocks(2)).map(drop)
        },
    );
    refused(callable.run([Arg::inout(&mut [0; 4])], &[]), "it overlaps tensor 1");
}

#[test]
fn members_of_a_group_may_not_conflict() {
    let callable = bind(
        |call| {
            call.write(0)?.fill((10 * call.member_count() + call.member_index()) as i32);
            call.barrier()
        },
        |orch, kernel| {
            let (all, start) = (orch.tensor(0)?, orch.scalar(0)?);
            let (even, other) = (all.slice_by(0, 0, 4, 2)?, all.slice_by(0, start, 4, 2)?);
            let (even, other) = ([even.output()], [other.output()]);
            orch.submit_group(&[kernel.task(&even), kernel.task(&other)]).map(drop)
        },
    );
    let mut data = [0; 4];
    refused(callable.run([Arg::inout(&mut data)], &[2.into()]), "members 0 and 1");
    callable.run([Arg::inout(&mut data)], &[1.into()]).unwrap();
    assert_eq!(data, [20, 21, 20, 21]);
}

#[test]
fn a_tensor_is_stale_after_its_scope() {
    let callable = bind(increment, |orch, kernel| {
        let stale = orch.scope(|orch| orch.alloc_zeroed::<i32>(&[4, 4]))?.row(1)?.slice(0, 1..)?;
        match orch.scalar(0)? {
            0 => orch.read::<i32>(&stale).map(drop),
            _ => orch.submit(kernel.task(&[stale.inout()])).map(drop),
        }
    });
    for way in 0..2 {
        assert_eq!(callable.run([], &[way.into()]).unwrap_err().kind(), ErrorKind::StaleTensor);
    }
}

#[test]
fn a_caught_panic_ends_its_scope() {
    let callable = bind(increment, |orch, _| {
        let mut inner = None;
        let caught = panic::catch_unwind(AssertUnwindSafe(|| {
            orch.scope::<()>(|orch| {
                inner = Some(orch.alloc_zeroed::<i32>(&[1])?);
                panic!("inside")
            })
        }));
        assert!(caught.is_err());
        orch.read::<i32>(&inner.unwrap()).map(drop)
    });
    assert_eq!(callable.run([], &[]).unwrap_err().kind(), ErrorKind::StaleTensor);
}

#[test]
fn another_callables_kernel_is_refused() {
    let foreign = Kernels::new().add("foreign", increment);
    refused(bind(increment, |orch, _| one_task(orch, foreign)).run([], &[]), "another callable");
}
