use rondo::{Arg, Collective, DeviceMesh, Reduction, Result, Worker};

use crate::support::*;

/// Each member's input and output is a row; the inputs count up from 1.
fn apply(collective: Collective, members: usize, from: usize, to: usize) -> Result<Vec<i32>> {
    let definition = define(increment, |orch, _| {
        let [inputs, outputs] = orch.tensors()?.map(|all| (0..members).map(move |i| all.row(i)));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        orch.submit_collective(collective, &inputs, &outputs.collect::<Result<Vec<_>>>()?)
    });
    let inputs: Vec<i32> = (1..).take(members * from).collect();
    let mut outputs = vec![0; members * to];
    let tensors = [
        Arg::input(&inputs).reshape(&[members, from])?,
        Arg::output(&mut outputs).reshape(&[members, to])?,
    ];
    Worker::options().core_count(4).cube_count(4).build()?.bind(definition)?.run(tensors, &[])?;
    Ok(outputs)
}

#[test]
fn each_kind_gives_its_result() -> Result<()> {
    assert_eq!(apply(Collective::all_reduce(Reduction::Sum), 2, 2, 2)?, [4, 6, 4, 6]);
    assert_eq!(apply(Collective::all_gather(0), 2, 1, 2)?, [1, 2, 1, 2]);
    assert_eq!(apply(Collective::reduce_scatter(Reduction::Product, 0), 2, 2, 1)?, [3, 8]);
    assert_eq!(apply(Collective::broadcast(1).priority(1), 3, 1, 1)?, [2, 2, 2]);
    assert_eq!(apply(Collective::all_to_all(0), 2, 2, 2)?, [1, 3, 2, 4]);
    assert_eq!(
        apply(Collective::all_to_all(0).splits(&[1, 2, 2, 1]), 2, 3, 3)?,
        [1, 4, 5, 2, 3, 6]
    );
    Ok(())
}

#[test]
fn a_mesh_dim_makes_the_groups() -> Result<()> {
    let mesh = DeviceMesh::new(&[("dp", 2), ("tp", 2)], 0)?;
    let greatest = Collective::all_reduce(Reduction::Max);
    assert_eq!(apply(greatest.over(&mesh, Some("tp")), 4, 1, 1)?, [2, 2, 4, 4]);
    assert_eq!(apply(greatest.over(&mesh, Some("dp")), 4, 1, 1)?, [3, 4, 3, 4]);
    assert_eq!(apply(greatest.over(&mesh, None), 4, 1, 1)?, [4; 4]);
    let short = Collective::all_to_all(0).over(&mesh, Some("tp")).splits(&[1, 1]);
    refused(apply(short, 4, 2, 2), "4 members take 2 splits each, and 2 were given");
    Ok(())
}

#[test]
fn every_input_needs_an_output() {
    let callable = bind(increment, |orch, _| {
        orch.submit_collective(Collective::broadcast(0), &orch.tensors::<1>()?, &[])
    });
    refused(callable.run([Arg::input(&[1])], &[]), "1 inputs have 0 outputs");
}
