//! Closures as tasks.
//!
//! A graph is one run of a callable that is bound for it, or else the children of a closure. Each
//! closure waits in its graph's table, and its task's scalars say where.

use std::cell::Cell;
use std::panic::Location;
use std::ptr;
use std::sync::{Arc, Mutex, OnceLock};

use crate::nested::{self, Parent};
use crate::outcome::lock;
use crate::{ffi, sys, Arguments, Call, CallConfig, Definition, Element, Kernels, Lend, Orch};
use crate::{Region, Result, Stats, Uses, View, ViewMut, Worker};

/// The runtime times each kernel to decide where its tasks run, so closures from different places
/// in the source get different kernels, until these run out.
const KERNEL_COUNT: usize = 16;

/// Consecutive closures wait behind different locks, so that cores seldom meet at one.
const SHELF_COUNT: usize = 32;

type Job<'env> = Box<dyn FnOnce(&Arguments) -> Result<()> + Send + 'env>;

/// Closures that have not started. Those of a run that fails are dropped with it.
#[derive(Default)]
struct Shelf<'env> {
    jobs: Vec<Option<Job<'env>>>,
    vacant: Vec<usize>,
}

#[derive(Default)]
struct Waiting<'env>([Mutex<Shelf<'env>>; SHELF_COUNT]);

impl<'env> Waiting<'env> {
    fn put(&self, turn: usize, job: Job<'env>) -> usize {
        let mut shelf = lock(&self.0[turn % SHELF_COUNT]);
        let place = shelf.vacant.pop().unwrap_or_else(|| {
            shelf.jobs.push(None);
            shelf.jobs.len() - 1
        });
        shelf.jobs[place] = Some(job);
        place * SHELF_COUNT + turn % SHELF_COUNT
    }

    fn take(&self, ticket: usize) -> Job<'env> {
        let mut shelf = lock(&self.0[ticket % SHELF_COUNT]);
        shelf.vacant.push(ticket / SHELF_COUNT);
        shelf.jobs[ticket / SHELF_COUNT].take().expect("each task runs once")
    }
}

/// Calls `body`, which spawns closures, and returns when they have all run. They run in parallel on
/// a worker that the process shares, with the result of running them one by one.
///
/// Inside a closure, it makes that closure's children, on its worker. A child's error or panic then
/// goes to the outermost graph's caller, and this one returns an error that says so. Directly inside
/// another graph's `body`, it is a run of its own, and a nested graph refuses calls meanwhile.
///
/// # Panics
///
/// Resumes the first panic of `body` or a closure, once no closure is running.
pub fn graph<'env, T>(
    body: impl for<'graph> FnOnce(&mut Graph<'graph, 'env>) -> Result<T>,
) -> Result<T> {
    static SHARED: OnceLock<Worker> = OnceLock::new();
    Parent::with_current(|parent| {
        if let Some(parent) = parent {
            return nest(parent, body);
        }
        if SHARED.get().is_none() {
            let _ = SHARED.set(Worker::new()?);
        }
        SHARED.get().expect("it has been set").graph(body)
    })
}

fn nest<'env, T>(
    parent: &Parent<'_>,
    body: impl for<'graph> FnOnce(&mut Graph<'graph, 'env>) -> Result<T>,
) -> Result<T> {
    /// The children borrow, so not even a panic may leave before they have ended.
    struct Wait<'a>(&'a Call<'a>);
    impl Drop for Wait<'_> {
        fn drop(&mut self) {
            let _ = self.0.wait_for_children();
        }
    }
    // The parent has one stack of scopes, so a graph that `body` opens must not nest in it too.
    let _outside = nested::Enclosing::none();
    let waiting = Arc::new(Waiting::default());
    let _wait = Wait(parent.call);
    // SAFETY: a graph gives out none of its handle's tensors.
    let orch = unsafe { parent.call.orch() }?;
    let mut graph = Graph::new(orch, parent.worker, waiting.clone());
    let value = graph.scope(body)?;
    parent.call.wait_for_children().map(|()| value)
}

/// The kernel of every closure.
fn run_closure(call: &Call<'_>, worker: &Worker) -> Result<()> {
    let &[table, ticket] = call.arguments.raw.scalars().0 else { unreachable!("see `submit`") };
    // SAFETY: a graph keeps its table, and what its closures borrow, until its tasks have ended.
    let job = unsafe { &*(table as *const Waiting<'_>) }.take(ticket as usize);
    Parent { call, worker }.enclose(|| job(call))
}

/// What only the caller of a blocking run, and that run's orchestration, touch.
struct OnCallingThread<T>(Cell<Option<T>>);

// SAFETY: a blocking run calls its orchestration on the calling thread.
unsafe impl<T> Sync for OnCallingThread<T> {}

impl<T> OnCallingThread<T> {
    fn replace(&self, value: Option<T>) -> Option<T> {
        self.0.replace(value)
    }
}

impl Worker {
    /// [`graph`] on this worker.
    pub fn graph<'env, T>(
        &self,
        body: impl for<'graph> FnOnce(&mut Graph<'graph, 'env>) -> Result<T>,
    ) -> Result<T> {
        Parent::with_current(|parent| match parent {
            Some(parent) if parent.worker.as_raw() == self.as_raw() => nest(parent, body),
            _ => self.graph_with(&CallConfig::new(), body).map(|(value, _)| value),
        })
    }

    /// The same under a config, with what the run did. It is a run of its own, even in a closure.
    pub fn graph_with<'env, T>(
        &self,
        config: &CallConfig,
        body: impl for<'graph> FnOnce(&mut Graph<'graph, 'env>) -> Result<T>,
    ) -> Result<(T, Stats)> {
        self.run_graph(config, nested::is_in_callback(), body)
    }

    /// The same as a [`concurrent`](Definition::concurrent) run, which shares the cores with other
    /// threads' such graphs. Each of its closures goes through the scheduler, however small.
    pub fn concurrent_graph<'env, T>(
        &self,
        config: &CallConfig,
        body: impl for<'graph> FnOnce(&mut Graph<'graph, 'env>) -> Result<T>,
    ) -> Result<(T, Stats)> {
        self.run_graph(config, true, body)
    }

    fn run_graph<'env, T>(
        &self,
        config: &CallConfig,
        is_concurrent: bool,
        body: impl for<'graph> FnOnce(&mut Graph<'graph, 'env>) -> Result<T>,
    ) -> Result<(T, Stats)> {
        let waiting = Arc::new(Waiting::default());
        let (body, value) = (OnCallingThread(Some(body).into()), OnCallingThread(None.into()));
        let mut table = Kernels::new();
        for _ in 0..KERNEL_COUNT {
            table.add("closure", |call| run_closure(&call, self));
        }
        let definition = Definition::new("graph", table, |orch| {
            let mut graph = Graph::new(orch.alias(), self, waiting.clone());
            value.replace(Some(body.replace(None).expect("it runs once")(&mut graph)?));
            Ok(())
        });
        // What a graph is lent, no other run can write meanwhile.
        let definition = if is_concurrent { definition.concurrent() } else { definition };
        let stats = self.bind(definition)?.run_with([], &[], config)?;
        Ok((value.replace(None).expect("the run succeeded"), stats))
    }
}

/// What [`graph`] gives its body, to spawn closures on. They may borrow what outlives `'env`. Any
/// call on it may run closures on this thread.
///
/// A call that the runtime refuses fails the graph, whose caller gets the cause.
pub struct Graph<'graph, 'env> {
    orch: Orch<'graph>,
    worker: Worker,
    waiting: Arc<Waiting<'env>>,
    /// The calls of `spawn` so far, in the order of their kernels.
    places: Vec<&'static Location<'static>>,
    /// Room for one task's list.
    uses: Vec<sys::rondo_arg>,
    spawn_count: usize,
}

impl<'graph, 'env> Graph<'graph, 'env> {
    fn new(orch: Orch<'graph>, worker: &Worker, waiting: Arc<Waiting<'env>>) -> Self {
        let (places, uses) = (Vec::new(), Vec::new());
        Self { orch, worker: worker.clone(), waiting, places, uses, spawn_count: 0 }
    }

    /// Borrows memory until the graph has ended. Closures may write it if the borrow is mutable.
    pub fn lend<M: Lend<'env>>(&self, memory: M) -> Result<Region<'graph, M::Element, M::Mode>> {
        let arg = memory.into_arg();
        arg.lend_to(self.worker.as_raw())?;
        // The borrow keeps it alive, and the stamp of another graph's block would pass for stale.
        let raw = arg.as_raw();
        Ok(Region::with(sys::rondo_tensor {
            origin: if raw.space == 0 { 0 } else { raw.origin },
            ..*raw
        }))
    }

    /// Calls `task` with views of what it `uses`, after the earlier closures that it conflicts with.
    /// Blocks, running closures, while too many are waiting.
    ///
    /// A region that it writes must not overlap another that it uses, or the graph fails.
    #[track_caller]
    pub fn spawn<U: Uses<'graph>>(
        &mut self,
        uses: U,
        task: impl for<'task> FnOnce(U::Views<'task>) + Send + 'env,
    ) -> Result<()> {
        self.try_spawn(uses, |views| {
            task(views);
            Ok(())
        })
    }

    /// The same for a closure that can fail the graph.
    #[track_caller]
    pub fn try_spawn<U: Uses<'graph>>(
        &mut self,
        uses: U,
        task: impl for<'task> FnOnce(U::Views<'task>) -> Result<()> + Send + 'env,
    ) -> Result<()> {
        let place = Location::caller();
        self.uses.clear();
        let lengths = uses.list(&mut self.uses);
        let job = Box::new(move |arguments: &Arguments| {
            let result = U::borrow(lengths, arguments, &mut 0).and_then(task);
            result.map_err(|error| error.about(format_args!("the closure at {place}")))
        });
        self.spawn_count += 1;
        let ticket = self.waiting.put(self.spawn_count, job);
        self.submit(place, ticket as u64)
    }

    /// Submits the task whose uses have just been listed.
    fn submit(&mut self, place: &'static Location<'static>, ticket: u64) -> Result<()> {
        let known = self.places.iter().position(|&known| ptr::eq(known, place));
        let number = known.unwrap_or_else(|| {
            self.places.push(place);
            self.places.len() - 1
        });
        let kernel = self.orch.table().kernel((number % KERNEL_COUNT) as u32);
        let scalars = [Arc::as_ptr(&self.waiting) as u64, ticket];
        let mut task = kernel.task(&[]).to_raw(&[]);
        task.args = sys::rondo_args {
            tensors: self.uses.as_ptr(),
            tensor_count: ffi::count(self.uses.len()),
            scalars: scalars.as_ptr(),
            scalar_count: 2,
        };
        self.orch.submit_raw(&task).map(drop)
    }

    /// Zeroed row-major memory from the heap of the current [`scope`](Self::scope).
    pub fn zeros<T: Element>(&mut self, shape: &[usize]) -> Result<Region<'graph, T>> {
        self.orch.alloc_zeroed::<T>(shape).map(|block| Region::with(*block.as_raw()))
    }

    /// Calls `body`, and gives back what that took from [`zeros`](Self::zeros) once its closures
    /// have run. It does not wait for them.
    pub fn scope<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.orch.alias().scope(|_| body(self))
    }

    /// Gives back the memory from [`zeros`](Self::zeros) that `region` lies in, once the closures
    /// spawned so far have run. It does not wait for them, and later uses are refused.
    pub fn release<T: Element>(&mut self, region: Region<'graph, T>) -> Result<()> {
        self.orch.release(&region.tensor())
    }

    /// Blocks, running closures, until none writes `region`, and lends its elements.
    pub fn read<T: Element, Mode>(&self, region: Region<'graph, T, Mode>) -> Result<View<'_, T>> {
        self.orch.read(&region.tensor())
    }

    /// Blocks, running closures, until none uses `region`, and lends its elements to be changed.
    pub fn write<T: Element>(&mut self, region: Region<'graph, T>) -> Result<ViewMut<'_, T>> {
        self.orch.write(&region.tensor())
    }
}
