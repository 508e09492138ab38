use rondo::{Definition, DeviceInfo, ErrorKind, KernelDef, Kernels, Worker};

use crate::support::*;

#[test]
fn a_device_that_does_not_exist_is_refused() {
    assert_eq!(DeviceInfo::of(1000).unwrap_err().kind(), ErrorKind::NotFound);
    let kind = Worker::options().devices(&[1000]).build().unwrap_err().kind();
    assert!(matches!(kind, ErrorKind::NotFound | ErrorKind::InvalidArgument), "{kind:?}");

    let mut kernels = Kernels::new();
    let kernel = kernels.insert(KernelDef::device("nowhere", |_| Ok(())));
    let definition = Definition::new("test", kernels, move |orch| one_task(orch, kernel));
    let callable = worker().bind(definition).unwrap();
    assert_eq!(callable.worker().device_count(), 0);
    assert_eq!(callable.run([], &[]).unwrap_err().kind(), ErrorKind::Unsupported);
}

/// Sim's device memory is this process's, so its kernels compute directly.
#[cfg(feature = "sim")]
mod modelled {
    use std::error::Error as _;
    use std::io;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use rondo::{Arg, CallConfig, Callable, DeviceCall, Result};

    use super::*;

    fn with_devices(count: usize) -> Worker {
        Worker::options().core_count(2).device_count(count).build().unwrap()
    }

    /// Multiplies a vector by the first run scalar.
    fn scale(call: DeviceCall) -> Result<()> {
        let (first, stride) = (call.pointer_mut::<i32>(0)?, call.strides(0)?[0]);
        for i in 0..call.shape(0)?[0] as isize {
            // SAFETY: the element is this task's, and sim lets a kernel reach it.
            unsafe { *first.offset(i * stride) *= call.run_scalar::<i32>(0)? };
        }
        Ok(())
    }

    fn by(factor: i32) -> CallConfig {
        CallConfig::new().run_scalars(&[factor.into()])
    }

    fn bind_one<'env>(worker: &Worker, kernel: KernelDef<'env>) -> Callable<'env> {
        let mut kernels = Kernels::new();
        let kernel = kernels.insert(kernel);
        let definition = Definition::new("test", kernels, move |orch| one_task(orch, kernel));
        worker.bind(definition.static_graph()).unwrap()
    }

    #[test]
    fn core_and_device_tasks_share_strided_views() -> Result<()> {
        let mut kernels = Kernels::new();
        let on_core = kernels.add("increment", increment);
        let on_device = kernels.insert(KernelDef::device("scale", |call| {
            assert_eq!((call.device(), call.stream()), (1, std::ptr::null_mut()));
            scale(call)
        }));
        let worker = with_devices(2);
        let callable = worker.bind(Definition::new("mixed", kernels, move |orch| {
            let (all, even) = (orch.tensor(0)?, orch.tensor(0)?.slice_by(0, 0, 4, 2)?);
            orch.submit(on_core.task(&[all.inout()]))?;
            for _ in 0..2 {
                orch.submit(on_device.task(&[even.inout()]).targets(&[1]))?;
            }
            orch.submit(on_core.task(&[all.inout()])).map(drop)
        }))?;
        let mut data = [0, 1, 2, 3];
        let stats = callable.run_with([Arg::inout(&mut data)], &[], &by(10))?;
        assert_eq!(data, [101, 3, 301, 5]);
        assert_eq!((stats.device_task_count, stats.device_launch_count), (2, 2));
        assert_eq!((stats.bytes_to_devices, stats.bytes_from_devices), (8, 8));
        let info = DeviceInfo::of(0)?;
        assert!(worker.device_count() == 2 && !info.name.is_empty() && info.memory_bytes > 0);
        Ok(())
    }

    #[test]
    fn a_kernel_with_both_forms_runs_where_its_data_lies() -> Result<()> {
        for count in [0, 1] {
            let on_core = KernelDef::new("scale", |call| {
                let factor: i32 = call.run_scalar(0)?;
                call.write::<i32>(0)?.iter_mut().for_each(|value| *value *= factor);
                Ok(())
            });
            let (worker, mut data) = (with_devices(count), vec![1; 1 << 14]);
            let mut buffer = worker.zeros_in::<i32>(count, &[data.len()])?;
            worker.copy(&mut buffer, &data)?;
            let callable = bind_one(&worker, on_core.or_on_device(scale));
            let stats = callable.run_with([Arg::inout(&mut buffer)], &[], &by(3))?;
            worker.copy(&mut data, &buffer)?;
            assert_eq!((data, stats.device_task_count), (vec![3; 1 << 14], count as u64));
        }
        Ok(())
    }

    #[test]
    fn safe_code_reaches_device_memory_only_through_copies() -> Result<()> {
        let worker = with_devices(1);
        let mut resident = worker.zeros_in::<i32>(1, &[2])?;
        refused(resident.view(), "in space 1");
        refused(with_devices(1).graph(|graph| graph.lend(&resident).map(drop)), "another worker");
        refused(worker.graph(|graph| graph.read(graph.lend(&resident)?).map(drop)), "in space 1");
        worker.graph(|graph| {
            let region = graph.lend(&mut resident)?;
            graph.spawn(region.inout(), |mut view| view[[1]] += 7)
        })?;

        let kernel = KernelDef::device("scale", |call| {
            refused(call.read::<i32>(0), "is on a device");
            refused(call.write_slice::<i32>(0), "is on a device");
            refused(call.pointer::<f32>(0), "are i32, not f32");
            scale(call)
        });
        let stats = bind_one(&worker, kernel).run_with([Arg::inout(&mut resident)], &[], &by(3))?;
        let mut fetched = [9; 2];
        worker.copy(&mut fetched, &resident)?;
        assert_eq!((fetched, stats.bytes_to_devices + stats.bytes_from_devices), ([0, 21], 0));
        Ok(())
    }

    /// A run with `run_data` would make the runtime capture its CUDA graph anew.
    #[test]
    fn a_replay_has_no_run_data() -> Result<()> {
        static WITHOUT: AtomicUsize = AtomicUsize::new(0);
        unsafe extern "C" fn count(call: *const rondo::sys::rondo_kernel_call) -> i32 {
            // SAFETY: the runtime lends the call.
            WITHOUT.fetch_add(unsafe { (*call).run_data }.is_null().into(), SeqCst);
            0
        }
        // SAFETY: it touches no view.
        let callable = bind_one(&with_devices(1), unsafe { KernelDef::native("count", count) });
        let replayed = [(); 3].map(|()| callable.run([], &[]).unwrap().replayed);
        assert_eq!((replayed, WITHOUT.load(SeqCst)), ([false, true, true], 3));
        Ok(())
    }

    #[test]
    fn a_device_kernels_error_and_panic_reach_the_caller() {
        let worker = with_devices(1);
        let failing = KernelDef::device("launch", |_| Err(io::Error::other("no grid").into()));
        let error = refused(bind_one(&worker, failing.no_capture()).run([], &[]), "no grid");
        assert!(error.source().unwrap().is::<io::Error>());
        let panicking = bind_one(&worker, KernelDef::device("launch", |_| panic!("in the launch")));
        assert_eq!(panic_of(|| panicking.run([], &[])), "in the launch");
    }
}
