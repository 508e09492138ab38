use std::path::Path;
use std::ptr;

use crate::{ffi, sys, Result};

/// A plugin, loaded to be looked at. [`Definition::plugin`](crate::Definition::plugin) runs one.
#[derive(Debug)]
pub struct Plugin(*mut sys::rondo_plugin);

// SAFETY: any thread may use a plugin.
unsafe impl Send for Plugin {}
// SAFETY: the same.
unsafe impl Sync for Plugin {}

/// One of a plugin's callables.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PluginCallable {
    /// The name to bind it by.
    pub name: String,
    /// What [`Callable::identity`](crate::Callable::identity) would be.
    pub identity: u64,
    /// Whether it is a static graph.
    pub is_static: bool,
    /// The names of its kernels.
    pub kernels: Vec<String>,
}

impl Plugin {
    /// Loads a plugin.
    ///
    /// # Safety
    ///
    /// This runs the library's initialisers, which must be sound.
    pub unsafe fn open(library: impl AsRef<Path>) -> Result<Self> {
        let path = ffi::c_string("the library", library.as_ref().as_os_str().as_encoded_bytes())?;
        let mut raw = ptr::null_mut();
        // SAFETY: the caller's promise.
        ffi::checked(|error| unsafe { sys::rondo_plugin_open(path.as_ptr(), 0, &mut raw, error) })?;
        Ok(Self(raw))
    }

    /// The callables that it lists.
    pub fn callables(&self) -> Result<Vec<PluginCallable>> {
        // SAFETY: the handle is alive.
        let count = unsafe { sys::rondo_plugin_callable_count(self.0) };
        (0..count).map(|index| self.callable(index)).collect()
    }

    fn callable(&self, index: u32) -> Result<PluginCallable> {
        let struct_size = ffi::struct_size::<sys::rondo_callable_desc>();
        let mut desc = sys::rondo_callable_desc { struct_size, ..Default::default() };
        let mut identity = 0;
        // SAFETY: the desc's size is set, and its name lasts as long as the plugin.
        let name = unsafe {
            ffi::checked(|error| {
                sys::rondo_plugin_callable(self.0, index, &mut desc, &mut identity, error)
            })?;
            ffi::copy_text(desc.name).unwrap_or_default()
        };
        let kernels = (0..desc.kernel_count).map(|kernel| self.kernel_name(index, kernel));
        let is_static = desc.flags & sys::RONDO_CALLABLE_STATIC_GRAPH != 0;
        Ok(PluginCallable { name, identity, is_static, kernels: kernels.collect::<Result<_>>()? })
    }

    fn kernel_name(&self, callable: u32, kernel: u32) -> Result<String> {
        let struct_size = ffi::struct_size::<sys::rondo_kernel_desc>();
        let mut desc = sys::rondo_kernel_desc { struct_size, ..Default::default() };
        // SAFETY: the desc's size is set, and its name lasts as long as the plugin.
        unsafe {
            ffi::checked(|error| {
                sys::rondo_plugin_kernel(self.0, callable, kernel, &mut desc, error)
            })?;
            Ok(ffi::copy_text(desc.name).unwrap_or_default())
        }
    }
}

impl Drop for Plugin {
    fn drop(&mut self) {
        // SAFETY: it is given up once, and nothing points into it.
        unsafe { sys::rondo_plugin_close(self.0) }
    }
}
