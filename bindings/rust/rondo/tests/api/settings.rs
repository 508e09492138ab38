use std::sync::mpsc;
use std::time::Duration;

use rondo::{CallConfig, Diagnostics, ErrorKind, Worker};

use crate::support::*;

#[test]
fn rings_take_one_value_or_four() {
    let config = CallConfig::new().ring_heap(1 << 20).ring_task_window([4, 8, 16, 0]);
    assert_eq!(config.runtime_env.ring_heap, [1 << 20; 4]);
    let callable = bind(|_| Ok(()), one_task);
    let defaults = callable.worker().resolve_rings(&CallConfig::new()).unwrap();
    let resolved = callable.worker().resolve_rings(&config).unwrap();
    assert_eq!(resolved.ring_task_window, [4, 8, 16, defaults.ring_task_window[3]]);
    callable.prewarm(&config).unwrap();
    assert_eq!(callable.run_with([], &[], &config).unwrap().resolved, resolved);
    refused(callable.prewarm(&config.ring_dep_pool([4, 3, 4, 4])), "ring_dep_pool[1]");
}

#[test]
fn a_config_survives_json() {
    let config = CallConfig::new()
        .ring_heap([1024, 2048, 0, 1 << 40])
        .timeout(Duration::from_millis(250))
        .run_scalars(&[u64::MAX.into(), 1.5.into()])
        .diagnostics(Diagnostics::SWIMLANE | Diagnostics::ARGS)
        .dump_tasks("1-3,gemm")
        .output_prefix("out/\"ü\"");
    assert_eq!(CallConfig::from_json(config.to_json().unwrap(), "config").unwrap(), config);
    refused(CallConfig::from_json("{\"timeout\": 1}", "my.json"), "my.json:1:");
}

#[test]
fn a_worker_has_the_shape_asked_for() {
    let worker = Worker::options().core_count(4).cube_count(2).build().unwrap();
    assert_eq!((worker.core_count(), worker.cube_count()), (4, 2));
    assert_eq!(worker.cube_cores(1).unwrap(), 2..4);
    refused(worker.cube_cores(2), "there is no cube 2");
    let error = refused(Worker::options().core_count(1 << 32).build(), "core_count");
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    refused(Worker::options().child_count(2).build(), "child_count");
}

#[test]
fn the_library_is_this_release_on_the_chosen_platform() {
    assert_eq!(rondo::version(), env!("CARGO_PKG_VERSION"));
    assert_eq!(rondo::platform_name(), if cfg!(feature = "sim") { "sim" } else { "onboard" });
}

#[test]
#[cfg_attr(feature = "sim", ignore = "sim's cores are not threads")]
fn threads_get_their_stack_and_hook() {
    let (sender, calls) = mpsc::channel();
    let options = Worker::options().core_count(2).stack_bytes(64 << 20);
    let hook = move |core, starting| {
        let frame = std::hint::black_box([1_u8; 12 << 20]);
        sender.send((core, starting, frame[0])).unwrap();
    };
    drop(options.on_thread(hook).build().unwrap());
    assert_eq!(calls.iter().collect::<Vec<_>>(), [(1, true, 1), (1, false, 1)]);
    refused(Worker::options().processors(&[0]).core_count(2).build(), "1 processors");
    refused(Worker::options().processors(&[1 << 30]).build(), "processors");
}
