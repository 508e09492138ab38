use rondo::{Arg, Definition, ErrorKind, KernelDef, Kernels, Level, Result, Worker};

use crate::native_code::sample_plugin;
use crate::support::*;

fn host() -> Result<Worker> {
    Worker::options().level(Level::Host).child_count(2).core_count(1).build()
}

/// Runs the sample plugin's callable on each of the run's tensors.
fn odd_on_children() -> Definition<'static> {
    let mut kernels = Kernels::new();
    // SAFETY: the plugin is sound, and is given the vector of i32 that it expects.
    let odd = kernels
        .insert(KernelDef::child("odd", unsafe { Definition::plugin(sample_plugin(), "odd") }));
    Definition::new("host", kernels, move |orch| {
        assert_eq!(orch.child_count(), 2);
        (0..orch.tensor_count())
            .try_for_each(|i| orch.submit(odd.task(&[orch.tensor(i)?.inout()])).map(drop))
    })
}

#[test]
fn children_work_on_staged_shared_and_resident_memory() -> Result<()> {
    let host = host()?;
    assert_eq!((host.child_count(), host.rank()), (2, 0));
    let (mut staged, mut shared) = ([1, 2], host.zeros::<i32>(&[2])?);
    let mut resident = host.zeros_in::<i32>(2, &[3])?;
    let tensors = [Arg::inout(&mut staged), Arg::inout(&mut shared), Arg::inout(&mut resident)];
    host.bind(odd_on_children())?.run(tensors, &[])?;

    let mut fetched = [9; 3];
    host.copy(&mut fetched, &resident)?;
    assert_eq!((staged, shared.view()?.as_slice()?, fetched), ([3, 5], &[1, 1][..], [1; 3]));
    Ok(())
}

#[test]
fn resident_memory_is_never_borrowed_here_or_by_another_host() -> Result<()> {
    let (host, other) = (host()?, host()?);
    let mut resident = host.zeros_in::<i32>(1, &[2])?;
    refused(resident.view(), "in space 1");
    let reading = define(increment, |orch, _| orch.read::<i32>(&orch.tensor(0)?).map(drop));
    refused(host.bind(reading)?.run([Arg::input(&resident)], &[]), "space 1");
    refused(other.copy(&mut resident, &[1, 2]), "another worker");
    refused(other.bind(odd_on_children())?.run([Arg::inout(&mut resident)], &[]), "another worker");
    Ok(())
}

#[test]
fn a_spawned_child_cannot_run_closures() -> Result<()> {
    let mut kernels = Kernels::new();
    kernels.insert(KernelDef::child("child", define(increment, one_task)));
    refused(host()?.bind(Definition::new("host", kernels, |_| Ok(()))), "FORK");
    assert_eq!(host()?.serve().unwrap_err().kind(), ErrorKind::InvalidState);
    Ok(())
}
