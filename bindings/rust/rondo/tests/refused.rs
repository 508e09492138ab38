//! Programs that must not compile. tests/rust/run checks that the errors are exactly those marked.
#![cfg(refused)]
#![forbid(unsafe_code)]

use std::{mem, thread};

use rondo::{Arg, Call, Callable, Definition, Kernels, Orch, Result, Worker, WorkerOptions};

fn lending_memory_twice(callable: &Callable, mut data: Vec<f32>) {
    callable.run([Arg::input(&data), Arg::output(&mut data)], &[]); // refused: E0502
}

fn copying_an_argument(arg: Arg) -> [Arg; 2] {
    [arg, arg] // refused: E0382
}

fn touching_memory_after_forgetting_its_run(callable: &Callable, mut data: Vec<f32>) {
    rondo::scope(|scope| {
        mem::forget(scope.start(callable, [Arg::inout(&mut data)], &[]));
        data[0] = 1.0; // refused: E0499
        Ok(())
    });
}

fn lending_memory_that_ends_before_the_scope(callable: &Callable) {
    rondo::scope(|scope| {
        let data = vec![0.0_f32];
        scope.start(callable, [Arg::input(&data)], &[]).map(drop) // refused: E0597
    });
}

fn starting_a_run_from_another_thread(callable: &Callable) {
    rondo::scope(|scope| {
        thread::scope(|threads| {
            threads.spawn(|| drop(scope.start(callable, [], &[]))); // refused: E0277
        });
        Ok(())
    });
}

fn outliving_what_a_kernel_borrows(worker: &Worker) -> Result<Callable<'static>> {
    let (mut kernels, local) = (Kernels::new(), 0);
    let borrowed = &local; // refused: E0597
    kernels.add("k", move |_| Ok(assert_eq!(*borrowed, 0)));
    let definition: Definition<'static> = Definition::new("d", kernels, |_| Ok(()));
    worker.bind(definition)
}

fn keeping_a_slice_past_its_kernel(call: Call<'_>) -> &[f32] {
    call.read_slice(0).unwrap() // refused: E0515
}

fn keeping_a_slice_past_a_deferral(call: Call) {
    let slice = call.write_slice::<f32>(0).unwrap();
    call.defer().unwrap().complete(); // refused: E0505
    slice[0] = 1.0;
}

fn submitting_while_reading(orch: &mut Orch, kernel: rondo::Kernel) {
    let tensor = orch.tensor(0).unwrap();
    let view = orch.read::<f32>(&tensor).unwrap();
    orch.submit(kernel.task(&[tensor.output()])); // refused: E0502
    let _first = view[[0]];
}

fn passing_a_tensor_to_another_run(one: &Orch, other: &Orch) {
    other.read::<f32>(&one.tensor(0).unwrap()); // refused: lifetime
}

fn freeing_a_buffer_under_a_view(buffer: rondo::Buffer<f32>) -> f32 {
    let view = buffer.view().unwrap();
    drop(buffer); // refused: E0505
    view[[0]]
}

fn leaving_inference(orch: &mut Orch, options: WorkerOptions) {
    orch.tensor(0).unwrap().inout().no_dep(); // refused: E0133
    orch.manual_scope(|_| Ok(())); // refused: E0133
    orch.alloc_uninit::<f32>(&[1]); // refused: E0133
    options.fork(); // refused: E0133
    Definition::plugin("libany.so", "any"); // refused: E0133
}

fn misusing_a_graph(mut data: Vec<f32>, constant: Vec<f32>, mut kept: Vec<rondo::View<f32>>) {
    rondo::graph(|graph| {
        let region = graph.lend(&mut data)?;
        let first = data[0]; // refused: E0502
        graph.spawn(region.inout(), move |mut view| view.fill(first))
    });
    rondo::graph(|graph| {
        let local = 1.0;
        let borrowed = &local; // refused: E0597
        graph.spawn((), move |()| assert_eq!(*borrowed, 1.0))
    });
    rondo::graph(|graph| {
        let region = graph.lend(&constant)?;
        graph.spawn(region.input(), |view| kept.push(view)) // refused: E0521
    });
}

fn writing_what_a_graph_may_only_read(data: Vec<f32>) {
    rondo::graph(|graph| graph.spawn(graph.lend(&data)?.output(), drop)); // refused: E0599
}

fn taking_a_region_out_of_its_graph(data: Vec<f32>) {
    rondo::graph(|graph| graph.lend(&data)); // refused: lifetime
}

fn reading_device_memory(call: rondo::DeviceCall) -> f32 {
    *call.pointer::<f32>(0).unwrap() // refused: E0133
}

fn keeping_a_slice_while_children_run(call: Call) {
    let slice = call.write_slice::<f32>(0).unwrap();
    call.orchestrate(|_| Ok(())); // refused: E0505
    slice[0] = 1.0;
}

fn taking_a_tensor_out_of_its_kernel(call: Call) {
    call.orchestrate(|orch| orch.tensor(0)); // refused: lifetime
}

fn releasing_under_a_view(orch: &mut Orch) -> f32 {
    let block = orch.alloc_zeroed::<f32>(&[1]).unwrap();
    let view = orch.read::<f32>(&block).unwrap();
    orch.release(&block); // refused: E0502
    view[[0]]
}

fn polling_a_local(call: Call, is_over: &bool) {
    call.poll(move |_| Ok(*is_over)); // refused: E0521
}
