use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};

use rondo::{Call, Callable, Definition, Error, Kernel, Kernels, Orch, Result, Worker};

/// Several cores whatever the machine has, and every task through the scheduler.
pub fn worker() -> Worker {
    Worker::options().core_count(3).no_inline().build().unwrap()
}

/// A definition with one kernel.
pub fn define<'env>(
    kernel: impl Fn(Call) -> Result<()> + Send + Sync + 'env,
    orchestration: impl Fn(&mut Orch, Kernel) -> Result<()> + Send + Sync + 'env,
) -> Definition<'env> {
    let mut kernels = Kernels::new();
    let kernel = kernels.add("kernel", kernel);
    Definition::new("test", kernels, move |orch| orchestration(orch, kernel))
}

pub fn bind<'env>(
    kernel: impl Fn(Call) -> Result<()> + Send + Sync + 'env,
    orchestration: impl Fn(&mut Orch, Kernel) -> Result<()> + Send + Sync + 'env,
) -> Callable<'env> {
    worker().bind(define(kernel, orchestration)).unwrap()
}

/// An orchestration of one task, which reads and writes all the run's tensors.
pub fn one_task(orch: &mut Orch, kernel: Kernel) -> Result<()> {
    let tensors = (0..orch.tensor_count()).map(|i| orch.tensor(i)).collect::<Result<Vec<_>>>()?;
    let uses: Vec<_> = tensors.iter().map(|tensor| tensor.inout()).collect();
    orch.submit(kernel.task(&uses)).map(drop)
}

/// A kernel that adds 1 to its first tensor.
pub fn increment(call: Call) -> Result<()> {
    call.write::<i32>(0)?.iter_mut().for_each(|value| *value += 1);
    Ok(())
}

#[track_caller]
pub fn refused<T: Debug>(result: Result<T>, text: &str) -> Error {
    let error = result.unwrap_err();
    assert!(error.to_string().contains(text), "{error:?} lacks {text:?}");
    error
}

/// The text of the panic that `body` ends in.
#[track_caller]
pub fn panic_of<T: Debug>(body: impl FnOnce() -> T) -> &'static str {
    *panic::catch_unwind(AssertUnwindSafe(body)).unwrap_err().downcast().unwrap()
}

/// A seeded source of numbers below a bound.
pub fn random(mut state: u64) -> impl FnMut(usize) -> usize {
    move |bound| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    }
}
