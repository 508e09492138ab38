//! The time for a task of three tensors, from Rust and from C, in alternating runs on one worker.

use std::ptr;
use std::time::Instant;

use rondo::{sys, Arg, Callable, Definition, Kernels, Result, Tensor, ViewMut, Worker};

use crate::median;

const PARTS: usize = 64;
const PART_SIZE: usize = 64;
const TASKS: u64 = 100_000;
const ROUNDS: usize = 41;

extern "C" {
    static peer: sys::rondo_callable_desc;
}

#[inline(always)]
fn cut<'run>([a, b, c]: &[Tensor<'run>; 3], part: usize) -> Result<[Tensor<'run>; 3]> {
    let size = a.len() / PARTS;
    let range = part * size..(part + 1) * size;
    Ok([a.slice(0, range.clone())?, b.slice(0, range.clone())?, c.slice(0, range)?])
}

fn bind_rust(worker: &Worker) -> Result<Callable<'static>> {
    let mut kernels = Kernels::new();
    let empty = kernels.add("empty", |_| Ok(()));
    let add = kernels.add("add", |call| {
        let (x, y) = (call.read_slice::<f32>(0)?, call.read_slice::<f32>(1)?);
        for ((sum, x), y) in call.write_slice::<f32>(2)?.iter_mut().zip(x).zip(y) {
            *sum = x + y;
        }
        Ok(())
    });
    worker.bind(Definition::new("bench", kernels, move |orch| {
        let all = orch.tensors()?;
        let tasks: usize = orch.scalar(0)?;
        let kernel = [empty, add][orch.scalar::<usize>(1)?];
        let slices = orch.scalar::<u8>(2)? != 0;
        let ready = (0..PARTS).map(|part| cut(&all, part)).collect::<Result<Vec<_>>>()?;
        for i in 0..tasks {
            let [a, b, c] = if slices { &cut(&all, i % PARTS)? } else { &ready[i % PARTS] };
            orch.submit(kernel.task(&[a.input(), b.input(), c.output()]))?;
        }
        Ok(())
    }))
}

fn run_c(callable: *mut sys::rondo_callable, arrays: &mut [Vec<f32>; 3], scalars: &[u64; 3]) {
    let views = arrays.each_mut().map(|array| *ViewMut::<f32>::from(array).as_raw());
    let uses = [sys::RONDO_IN, sys::RONDO_IN, sys::RONDO_OUT];
    let uses =
        [0, 1, 2].map(|t| sys::rondo_arg { tensor: &views[t], access: uses[t], reserved: 0 });
    let (tensors, scalars) = (uses.as_ptr(), scalars.as_ptr());
    let args = sys::rondo_args { tensors, scalars, tensor_count: 3, scalar_count: 3 };
    // SAFETY: the peer keeps to the three arrays.
    let status = unsafe {
        sys::rondo_run_prepared(callable, &args, ptr::null(), ptr::null_mut(), ptr::null_mut())
    };
    assert_eq!(status, sys::RONDO_OK);
}

fn compare(label: &str, worker: &Worker) -> Result<()> {
    let rust = bind_rust(worker)?;
    let mut c = ptr::null_mut();
    // SAFETY: the desc is static.
    let status =
        unsafe { sys::rondo_bind_callable(worker.as_raw(), &peer, &mut c, ptr::null_mut()) };
    assert_eq!(status, sys::RONDO_OK);

    for (case, adds, slices) in [("empty", 0, 0), ("empty, slicing", 0, 1), ("add, slicing", 1, 1)]
    {
        let scalars = [TASKS, adds, slices];
        let mut arrays = [1.0, 2.0, 0.0].map(|value| vec![value; PARTS * PART_SIZE]);
        let mut times = [Vec::new(), Vec::new()];
        for side in (0..ROUNDS).flat_map(|round| [round % 2, 1 - round % 2]) {
            arrays[2].fill(0.0);
            let began = Instant::now();
            if side == 0 {
                run_c(c, &mut arrays, &scalars);
            } else {
                let [a, b, sum] = &mut arrays;
                let tensors = [Arg::input(&*a), Arg::input(&*b), Arg::output(sum)];
                rust.run(tensors, &scalars.map(Into::into))?;
            }
            times[side].push(began.elapsed().as_nanos() as f64 / TASKS as f64);
            assert!(arrays[2].iter().all(|&sum| sum == 3.0 * adds as f32));
        }
        let ratio = median(times[1].iter().zip(&times[0]).map(|(rust, c)| rust / c).collect());
        let [c_ns, rust_ns] = times.map(median);
        println!("{label:<10} {case:<15} {c_ns:>8.1} {rust_ns:>8.1} {ratio:>7.2}");
    }
    // SAFETY: it is given up once.
    unsafe { sys::rondo_unbind_callable(c) };
    Ok(())
}

pub fn report() -> Result<()> {
    println!("{:<10} {:<15} {:>8} {:>8} {:>7}", "worker", "task", "C ns", "Rust ns", "ratio");
    compare("default", &Worker::new()?)?;
    compare("no_inline", &Worker::options().no_inline().build()?)
}
