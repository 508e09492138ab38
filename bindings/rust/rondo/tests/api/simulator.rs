use std::time::Duration;

use rondo::{Arg, CoreKind, Definition, ErrorKind, KernelDef, Kernels, Worker};

use crate::support::*;

#[test]
fn a_cost_closure_sets_the_modelled_time() {
    let kernel = KernelDef::new("increment", increment).core_kind(CoreKind::Matrix).cost(|task| {
        refused(task.read::<i32>(0), "cannot be borrowed by a cost function");
        assert!(task.shape(0)?[0] != 0, "empty");
        Ok(Duration::from_millis(task.shape(0)?[0] as u64))
    });
    let mut kernels = Kernels::new();
    let kernel = kernels.insert(kernel);
    let options = r#"{"cubes": 1, "submit_ns": 0, "dispatch_ns": 0}"#;
    let worker = Worker::options().platform_options(options).build().unwrap();
    let definition = Definition::new("test", kernels, move |orch| one_task(orch, kernel));
    let callable = worker.bind(definition).unwrap();
    let stats = callable.run([Arg::inout(&mut [0; 7])], &[]).unwrap();
    assert_eq!(stats.device_wall, Duration::from_millis(7));
    assert_eq!((stats.utilisation.matrix, stats.utilisation.vector), (1.0, 0.0));
    assert_eq!(panic_of(|| callable.run([Arg::inout(&mut [0; 0])], &[])), "empty");
}

#[test]
fn checking_finds_an_output_left_unwritten() {
    let worker = Worker::options().platform_options(r#"{"check": true}"#).build().unwrap();
    let lazy = define(
        |_| Ok(()),
        |orch, kernel| orch.submit(kernel.task(&[orch.tensor(0)?.output()])).map(drop),
    );
    let error = worker.bind(lazy).unwrap().run([Arg::output(&mut [0; 4])], &[]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::AccessViolation);
}

#[test]
fn a_cost_closures_error_is_the_runs() {
    let mut kernels = Kernels::new();
    let kernel = KernelDef::new("timed", |_| Ok(()));
    let kernel = kernels.insert(kernel.cost(|task| task.scalar(0).map(Duration::from_nanos)));
    let definition = Definition::new("test", kernels, move |orch| one_task(orch, kernel));
    let callable = worker().bind(definition).unwrap();
    refused(callable.run([], &[]), "the cost of task 1: there is no scalar 0");
}
