use std::mem::MaybeUninit;
use std::{fmt, panic, ptr};

use crate::definition::Kept;
use crate::outcome::Outcome;
use crate::scalar_list::{Readers, NO_WORDS};
use crate::{ffi, stats, sys, Arg, CallConfig, Definition, Error, Result, Scalar, Stats, Worker};

const MAX_TENSORS: usize = sys::RONDO_MAX_TENSORS as usize;

/// An orchestration and its kernels, bound to a worker, which it keeps alive. Any thread may run it;
/// runs on one worker take turns, unless they are [`concurrent`](Definition::concurrent).
pub struct Callable<'env> {
    raw: *mut sys::rondo_callable,
    has_closures: bool,
    readers: Readers,
    kept: Kept<'env>,
    worker: Worker,
}

// SAFETY: any thread may use a callable, its closures are `Send + Sync`, and the rest is constant.
unsafe impl Send for Callable<'_> {}
// SAFETY: the same.
unsafe impl Sync for Callable<'_> {}

impl Worker {
    /// Makes a callable. Waits for runs only on a pod.
    pub fn bind<'env>(&self, definition: Definition<'env>) -> Result<Callable<'env>> {
        let (has_closures, readers) = (definition.has_closures(), definition.readers());
        let mut kept = Kept::default();
        let desc = definition.lower(&mut kept)?;
        let mut raw = ptr::null_mut();
        // SAFETY: `kept` holds what the desc points to until after the unbinding.
        ffi::checked(|error| unsafe {
            sys::rondo_bind_callable(self.as_raw(), &desc, &mut raw, error)
        })?;
        Ok(Callable { raw, has_closures, readers, kept, worker: self.clone() })
    }
}

impl Callable<'_> {
    /// Runs the orchestration on this thread, and returns when no task can touch memory again.
    /// `tensors` is an array or `Vec` of [`Arg`]s, or a mutable reference to one, to use it again.
    ///
    /// After a failure the outputs are unspecified, and the worker is as good as new.
    ///
    /// # Panics
    ///
    /// Resumes the first panic of a kernel or the orchestration, once the run has ended.
    pub fn run<'a>(&self, tensors: impl AsMut<[Arg<'a>]>, scalars: &[Scalar]) -> Result<Stats> {
        self.run_with(tensors, scalars, &CallConfig::new())
    }

    /// The same under a config.
    pub fn run_with<'a>(
        &self,
        mut tensors: impl AsMut<[Arg<'a>]>,
        scalars: &[Scalar],
        config: &CallConfig,
    ) -> Result<Stats> {
        self.run_slice(tensors.as_mut(), scalars, config)
    }

    fn run_slice(
        &self,
        tensors: &mut [Arg<'_>],
        scalars: &[Scalar],
        config: &CallConfig,
    ) -> Result<Stats> {
        let outcome = self.new_outcome();
        let mut stats = stats::blank();
        let result = self.with_request(tensors, scalars, config, &outcome, |args, config| {
            // SAFETY: the memory is borrowed until the run has ended, which it has on return.
            ffi::checked(|error| unsafe {
                sys::rondo_run_prepared(self.raw, args, config, &mut stats, error)
            })
        })?;
        outcome.resolve(result, &stats).unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    pub(crate) fn new_outcome(&self) -> Outcome {
        Outcome::new(&self.kept.outcomes)
    }

    /// Calls `start` with the C form of a run's request. The outcome and the config's `on_done`
    /// must outlive the run.
    pub(crate) fn with_request<T>(
        &self,
        tensors: &[Arg<'_>],
        scalars: &[Scalar],
        config: &CallConfig,
        outcome: &Outcome,
        start: impl FnOnce(&sys::rondo_args, &sys::rondo_call_config) -> T,
    ) -> Result<T> {
        let count = tensors.len();
        if count > MAX_TENSORS {
            return Err(Error::invalid(format_args!(
                "{count} tensors are more than {MAX_TENSORS}"
            )));
        }
        let mut lent = [MaybeUninit::<sys::rondo_arg>::uninit(); MAX_TENSORS];
        for (slot, tensor) in lent.iter_mut().zip(tensors) {
            slot.write(tensor.lend_to(self.worker.as_raw())?);
        }
        let mut room = NO_WORDS;
        let scalars = self.readers.scalars.encode("scalar", scalars, &mut room)?;
        let args = sys::rondo_args {
            tensors: lent.as_ptr().cast(),
            scalars: scalars.as_ptr(),
            tensor_count: ffi::count(count),
            scalar_count: ffi::count(scalars.len()),
        };
        let on_done = &config.on_done;
        let mut config = config.lower_for(&self.readers.run_scalars)?;
        if let Some(on_done) = on_done {
            on_done.attach(&mut config.raw);
        }
        if self.has_closures {
            config.raw.run_data = outcome.run_data();
        }
        Ok(start(&args, &config.raw))
    }

    /// Sizes the rings for `config` now, so that the first run is already warm.
    pub fn prewarm(&self, config: &CallConfig) -> Result<()> {
        let config = config.lower()?;
        // SAFETY: the config borrows what it points to.
        ffi::checked(|error| unsafe { sys::rondo_prewarm(self.raw, &config.raw, error) })
    }

    /// A hash of the name and of a plugin's build id, which is the same in every process.
    pub fn identity(&self) -> u64 {
        // SAFETY: the handle is alive.
        unsafe { sys::rondo_callable_identity(self.raw) }
    }

    /// The worker that it is bound to.
    pub fn worker(&self) -> &Worker {
        &self.worker
    }

    /// The C handle, which stays this value's.
    pub fn as_raw(&self) -> *mut sys::rondo_callable {
        self.raw
    }
}

impl Drop for Callable<'_> {
    fn drop(&mut self) {
        // SAFETY: every run borrows the callable, so none is left to call its closures.
        unsafe { sys::rondo_unbind_callable(self.raw) }
    }
}

impl fmt::Debug for Callable<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Callable")
            .field("identity", &self.identity())
            .finish_non_exhaustive()
    }
}
