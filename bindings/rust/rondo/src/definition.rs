//! A callable before it is bound, and its C form.

use std::path::PathBuf;
use std::sync::Arc;

use crate::kernels::{self, AnyEntry, Code};
use crate::orch::{self, Body, Orchestration, Table};
use crate::outcome::Outcomes;
use crate::scalar_list::{Reader, Readers};
use crate::{ffi, sys, Kernel, KernelDef, Kernels, Orch, Result};

/// An orchestration and its kernels, for [`Worker::bind`](crate::Worker::bind).
#[must_use = "a definition does nothing until it is bound"]
pub struct Definition<'env> {
    name: String,
    origin: Origin<'env>,
    flags: u32,
    replay_cache_entries: u32,
    replay_cache_bytes: u64,
}

enum Origin<'env> {
    Closures { body: Box<Body<'env>>, clear: Kernel, kernels: Vec<KernelDef<'env>> },
    Plugin(PathBuf),
}

impl<'env> Definition<'env> {
    /// `orchestration` is sequential code that submits tasks of `kernels`. An error or a panic fails
    /// the run.
    pub fn new(
        name: &str,
        mut kernels: Kernels<'env>,
        orchestration: impl for<'run> Fn(&mut Orch<'run>) -> Result<()> + Send + Sync + 'env,
    ) -> Self {
        let clear = kernels.insert(KernelDef::clear());
        let (body, kernels) = (Box::new(orchestration), kernels.all);
        Self::with(name, Origin::Closures { body, clear, kernels })
    }

    /// The callable `name` of a plugin. Its `run_data` is null.
    ///
    /// # Safety
    ///
    /// Binding loads the library and runs its code, which must be sound. With every argument list
    /// that it is run on, the callable must keep to those views and their access. If it is made
    /// [`concurrent`](Self::concurrent), it must be safe to run on many threads at once.
    pub unsafe fn plugin(library: impl Into<PathBuf>, name: &str) -> Self {
        Self::with(name, Origin::Plugin(library.into()))
    }

    fn with(name: &str, origin: Origin<'env>) -> Self {
        Self { name: name.into(), origin, flags: 0, replay_cache_entries: 0, replay_cache_bytes: 0 }
    }

    /// Promises that the orchestration's calls depend only on its scalars and its tensors'
    /// geometry, so that a run may be recorded and replayed. A broken promise gives the recorded
    /// run's tasks, on this run's memory.
    pub fn static_graph(mut self) -> Self {
        self.flags |= sys::RONDO_CALLABLE_STATIC_GRAPH;
        self
    }

    /// Checks that promise: in place of a replay, runs the orchestration again and compares.
    pub fn verify_graph(mut self) -> Self {
        self.flags |= sys::RONDO_CALLABLE_STATIC_GRAPH | sys::RONDO_CALLABLE_VERIFY_GRAPH;
        self
    }

    /// Lets its runs overlap each other and those of other such callables, and lets a kernel start
    /// one. That is safe, since a run borrows its tensors and its closures are `Sync`. What they
    /// share in other ways, as through a `Mutex`, they no longer see in the order of the calls.
    pub fn concurrent(mut self) -> Self {
        self.flags |= sys::RONDO_CALLABLE_CONCURRENT;
        self
    }

    /// Bounds the recordings kept; 0 is the default, of 16 entries or 512 MiB.
    pub fn replay_cache(mut self, entries: u32, bytes: u64) -> Self {
        (self.replay_cache_entries, self.replay_cache_bytes) = (entries, bytes);
        self
    }

    pub(crate) fn has_closures(&self) -> bool {
        matches!(self.origin, Origin::Closures { .. })
    }

    pub(crate) fn readers(&self) -> Readers {
        let mut readers = Readers::default();
        if let Origin::Closures { kernels, .. } = &self.origin {
            readers.scalars.is_closure = true;
            for kernel in kernels {
                readers.run_scalars.include(&kernel_readers(kernel).run_scalars);
            }
        }
        readers
    }

    /// The C form, which points into `kept`.
    pub(crate) fn lower(self, kept: &mut Kept<'env>) -> Result<sys::rondo_callable_desc> {
        let mut desc = sys::rondo_callable_desc {
            struct_size: ffi::struct_size::<sys::rondo_callable_desc>(),
            flags: self.flags,
            name: kept.texts.keep("the callable's name", self.name)?,
            replay_cache_entries: self.replay_cache_entries,
            replay_cache_bytes: self.replay_cache_bytes,
            ..Default::default()
        };
        match self.origin {
            Origin::Plugin(path) => {
                desc.library =
                    kept.texts.keep("the library", path.into_os_string().into_encoded_bytes())?
            }
            Origin::Closures { body, clear, kernels } => {
                let readers = kernels.iter().map(kernel_readers).collect();
                let table = Arc::new(Table { number: clear.table, clear: clear.index, readers });
                let kernels = kernels.into_iter().map(|kernel| lower_kernel(kernel, &table, kept));
                let kernels = kernels.collect::<Result<Vec<_>>>()?;
                (desc.kernels, desc.kernel_count) = (kernels.as_ptr(), ffi::count(kernels.len()));
                kept.kernels.push(kernels);
                let outcomes = kept.outcomes.clone();
                let orchestration = Arc::new(Orchestration { body, table, outcomes });
                desc.flags |= sys::RONDO_CALLABLE_PRIVATE_RUN_DATA;
                desc.orchestration = Some(orch::call_orchestration);
                desc.user_data = Arc::as_ptr(&orchestration).cast_mut().cast();
                kept.orchestrations.push(orchestration);
            }
        }
        Ok(desc)
    }
}

fn kernel_readers(kernel: &KernelDef<'_>) -> Readers {
    let mut readers = match &kernel.code {
        Code::Child(child) => child.readers(),
        Code::Foreign(_, signature) => Readers {
            scalars: Reader::of_signature(signature, 's'),
            run_scalars: Reader::of_signature(signature, 'r'),
        },
        _ => Readers::default(),
    };
    let settings = &kernel.entry.settings;
    let has_closure = matches!(kernel.code, Code::Closure(_)) || settings.device_body.is_some();
    readers.scalars.is_closure |= has_closure || settings.cost.is_some();
    readers.run_scalars.is_closure |= has_closure;
    readers
}

fn lower_kernel<'env>(
    mut kernel: KernelDef<'env>,
    table: &Arc<Table>,
    kept: &mut Kept<'env>,
) -> Result<sys::rondo_kernel_desc> {
    kernel.entry.settings.outcomes = kept.outcomes.clone();
    kernel.entry.settings.table = table.clone();
    let entry: Arc<AnyEntry<'env>> = kernel.entry.into();
    let settings = &entry.settings;
    let mut desc = sys::rondo_kernel_desc {
        struct_size: ffi::struct_size::<sys::rondo_kernel_desc>(),
        core_kind: kernel.core_kind as u32,
        flags: kernel.flags,
        name: kept.texts.keep("a kernel's name", kernel.name)?,
        user_data: Arc::as_ptr(&entry).cast_mut().cast(),
        scratch_bytes: settings.scratch_bytes as u64,
        cost_ns: settings.cost.is_some().then_some(kernels::call_cost),
        stream_fn: settings.device_body.is_some().then_some(kernels::call_device_closure),
        ..Default::default()
    };
    kept.entries.push(entry);
    match kernel.code {
        Code::None => {}
        Code::Closure(function) | Code::Native(function) => desc.fn_ = Some(function),
        Code::Foreign(function, signature) => {
            desc.foreign_fn = Some(function);
            desc.signature = kept.texts.keep("a signature", signature)?;
        }
        Code::Child(child) => {
            let child = vec![child.lower(kept)?];
            desc.child = child.as_ptr();
            kept.children.push(child);
        }
    }
    Ok(desc)
}

/// All that a desc points to. Nothing is in a `Box`, since moving one asserts that nothing else
/// points into it.
#[derive(Default)]
pub(crate) struct Kept<'env> {
    pub(crate) outcomes: Arc<Outcomes>,
    orchestrations: Vec<Arc<Orchestration<'env>>>,
    entries: Vec<Arc<AnyEntry<'env>>>,
    kernels: Vec<Vec<sys::rondo_kernel_desc>>,
    children: Vec<Vec<sys::rondo_callable_desc>>,
    texts: ffi::Texts,
}
