use rondo::{sys, Arg, Definition, ErrorKind, KernelDef, Kernels, Plugin};

use crate::support::*;

/// tests/plugins/sample.c, whose callable "odd" turns each x into 2x + 1.
pub fn sample_plugin() -> String {
    std::env::var("RONDO_SAMPLE_PLUGIN").expect("the sample plugin's path, which tests/run sets")
}

#[test]
fn a_plugin_is_listed_and_run() {
    // SAFETY: the plugin is sound, and is given the vector of i32 that it expects.
    let (plugin, odd, unknown) = unsafe {
        let path = sample_plugin();
        (Plugin::open(&path), Definition::plugin(&path, "odd"), Definition::plugin(&path, "even"))
    };
    let listed = plugin.unwrap().callables().unwrap().remove(0);
    assert_eq!((&*listed.name, listed.is_static), ("odd", false));
    assert_eq!(listed.kernels, ["double", "increment"]);

    let callable = worker().bind(odd).unwrap();
    assert_eq!(callable.identity(), listed.identity);
    let mut data = [1, 2, 3];
    callable.run([Arg::inout(&mut data)], &[]).unwrap();
    assert_eq!(data, [3, 5, 7]);
    assert_eq!(refused(callable.run([Arg::inout(&mut [-1])], &[]), "a negative value").code(), 7);
    assert_eq!(refused(worker().bind(unknown), "even").kind(), ErrorKind::NotFound);
}

#[test]
fn c_functions_are_kernels() {
    extern "C" {
        fn memset(data: *mut u8, value: i32, bytes: usize) -> *mut u8;
    }
    unsafe extern "C" fn double_first(call: *const sys::rondo_kernel_call) -> i32 {
        // SAFETY: its one task writes a vector of bytes.
        unsafe { *(*(*(*call).args.tensors).tensor).data.cast::<u8>() *= 2 };
        0
    }
    let bind_with = |signature| {
        let mut kernels = Kernels::new();
        // SAFETY: both are given one contiguous vector of bytes to write.
        let (fill, double) = unsafe {
            let fill = KernelDef::foreign("memset", memset as _, signature);
            (kernels.insert(fill), kernels.insert(KernelDef::native("double", double_first)))
        };
        worker().bind(Definition::new("test", kernels, move |orch| {
            one_task(orch, fill).and_then(|()| one_task(orch, double))
        }))
    };
    let mut data = [0_u8; 3];
    let callable = bind_with("void(u8* t0, i32 21, u64 t0.size)").unwrap();
    callable.run([Arg::inout(&mut data)], &[]).unwrap();
    assert_eq!(data, [42, 21, 21]);
    refused(bind_with("void(u8* t0,"), "column");
}
