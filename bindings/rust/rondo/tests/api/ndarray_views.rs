use ndarray::{array, s, Array2, ArrayD, ArrayView1, ArrayView2, ArrayViewD, ArrayViewMut2};
use rondo::{Arg, View};

use crate::support::*;

#[test]
fn strided_arrays_reach_a_kernel_as_arrays() {
    let callable = bind(
        |call| {
            let from = ArrayView2::<i32>::try_from(call.read(0)?)?;
            ArrayViewMut2::<i32>::try_from(call.write(1)?)?.assign(&from);
            Ok(())
        },
        |orch, kernel| {
            let [from, to] = orch.tensors()?;
            orch.submit(kernel.task(&[from.input(), to.output()])).map(drop)
        },
    );
    let mut data = array![[1, 0, 2, 0], [3, 0, 4, 0]];
    let (even, odd) = data.multi_slice_mut((s![.., ..;2], s![..;-1, 1..;2]));
    callable.run([Arg::input(even.t()), Arg::output(odd)], &[]).unwrap();
    assert_eq!(data, array![[1, 2, 2, 4], [3, 1, 4, 3]]);

    let (row, mut copy) = (array![7, 8], Array2::<i32>::zeros((3, 2)));
    callable
        .run([Arg::input(row.broadcast((3, 2)).unwrap()), Arg::output(&mut copy)], &[])
        .unwrap();
    assert_eq!(copy, array![[7, 8], [7, 8], [7, 8]]);
    let (empty, mut out) = (Array2::<i32>::zeros((2, 0)), Array2::<i32>::zeros((2, 0)));
    callable.run([Arg::input(&empty), Arg::output(&mut out)], &[]).unwrap();
}

#[test]
fn dimensions_are_checked() {
    let cube = ArrayD::from_shape_fn(vec![2, 3, 4], |at| (100 * at[0] + 10 * at[1] + at[2]) as i32);
    let part = cube.slice(s![..;-1, 1..2, ..;-3]).into_dyn();
    let view = View::try_from(part.view()).unwrap();
    assert!(view.iter().eq(part.iter()));
    assert_eq!(ArrayViewD::try_from(view).unwrap(), part);
    refused(ArrayView1::try_from(view), "has 3 dimensions, not 1");
    refused(View::try_from(ArrayD::<u8>::zeros(vec![1; 7]).view()), "7 dimensions");
}

#[test]
fn arrays_are_lent_to_a_graph() -> rondo::Result<()> {
    let (from, mut to) = (array![[1, 2], [3, 4]], Array2::<i32>::zeros((2, 2)));
    worker().graph(|graph| {
        let (from, to) = (graph.lend(from.t())?, graph.lend(&mut to)?);
        graph.try_spawn((from.input(), to.output()), |(from, to)| {
            ArrayViewMut2::try_from(to)?.assign(&ArrayView2::try_from(from)?);
            Ok(())
        })
    })?;
    assert_eq!(to, from.t());
    Ok(())
}
