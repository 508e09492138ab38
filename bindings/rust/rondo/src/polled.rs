//! Tasks whose end must be asked for.

use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use crate::arguments::{CallCopy, Lending};
use crate::outcome::{self, lock, Outcomes};
use crate::{nested, sys, Arguments, Call, Error, Result, TaskId};

/// Its run holds it until the test has said its last, or the run has ended.
struct Polled<F> {
    test: Mutex<F>,
    copy: CallCopy,
    outcomes: *const Outcomes,
}

// SAFETY: the copy is constant and points to `Element`s, and the outcomes are behind locks.
unsafe impl<F: Send> Send for Polled<F> {}
// SAFETY: the same.
unsafe impl<F: Send> Sync for Polled<F> {}

impl Call<'_> {
    /// Keeps the task open past the kernel's return, holding no core, until `test` gives true. Idle
    /// cores call it, so it must not block. Each call may borrow the task's tensors afresh.
    pub fn poll<F>(self, test: F) -> Result<()>
    where
        F: FnMut(&Arguments) -> Result<bool> + Send + 'static,
    {
        let (outcomes, run_data) = (&self.settings.outcomes, self.raw.run_data);
        let copy = CallCopy::of(self.raw, &self.arguments.raw);
        let polled = Arc::new(Polled { test: test.into(), copy, outcomes: Arc::as_ptr(outcomes) });
        let context = Arc::as_ptr(&polled).cast_mut().cast();
        // SAFETY: the kernel has not returned, and no test is called once its run has ended.
        let status = unsafe {
            outcomes.hold(run_data, context, polled);
            sys::rondo_kernel_poll(self.handle, Some(call_test::<F>), context)
        };
        Error::check(status, "this block cannot defer")
    }
}

unsafe extern "C" fn call_test<F>(context: *mut c_void) -> sys::rondo_status
where
    F: FnMut(&Arguments) -> Result<bool>,
{
    let _outside = nested::Enclosing::none();
    // SAFETY: the run holds the test, and its callable the outcomes.
    let polled = unsafe { &*context.cast::<Polled<F>>() };
    // SAFETY: the same.
    let (call, outcomes) = (&polled.copy.call, unsafe { &*polled.outcomes });
    let (run_data, task, mut is_over) = (call.run_data, TaskId(call.task), false);
    let failure = outcome::catch(|| {
        // SAFETY: the task is open, its kernel has given up its `Call`, and tests never overlap.
        let arguments = unsafe { Arguments::new(call, Lending::Allowed) };
        lock(&polled.test)(&arguments).map(|answer| is_over = answer)
    });
    if failure.is_none() && !is_over {
        return sys::RONDO_PENDING;
    }
    // SAFETY: the run waits for this call.
    let held = unsafe { outcomes.let_go(run_data, context) };
    let dropping = outcome::catch(|| {
        drop(held);
        Ok(())
    });
    failure.or(dropping).map_or(sys::RONDO_OK, |failure| {
        let code = match failure.describe().0 {
            sys::RONDO_PENDING => 1,
            code => code,
        };
        // SAFETY: the same.
        unsafe { outcomes.keep(run_data, Some(task), failure) };
        code
    })
}
