// c = a + b, one task for each chunk.
use rondo::{Arg, Definition, Kernels, Worker};

const N: usize = 4096;
const CHUNK: usize = 512;

fn main() -> rondo::Result<()> {
    let mut kernels = Kernels::new();
    let add = kernels.add("add", |call| {
        let (x, y) = (call.read_slice::<f32>(0)?, call.read_slice::<f32>(1)?);
        for (i, sum) in call.write_slice::<f32>(2)?.iter_mut().enumerate() {
            *sum = x[i] + y[i];
        }
        Ok(())
    });

    // Sequential code. Rondo orders the tasks whose views overlap, and runs the rest in parallel.
    let definition = Definition::new("vector_add", kernels, move |orch| {
        let [a, b, c] = orch.tensors()?;
        for ((a, b), c) in a.chunks(0, CHUNK)?.zip(b.chunks(0, CHUNK)?).zip(c.chunks(0, CHUNK)?) {
            orch.submit(add.task(&[a.input(), b.input(), c.output()]))?;
        }
        Ok(())
    });

    let a: Vec<f32> = (0..N).map(|i| i as f32).collect();
    let b: Vec<f32> = a.iter().map(|x| 2.0 * x).collect();
    let mut c = vec![0.0_f32; N];
    let callable = Worker::new()?.bind(definition)?;
    callable.run([Arg::input(&a), Arg::input(&b), Arg::output(&mut c)], &[])?;

    assert!((0..N).all(|i| c[i] == a[i] + b[i]), "wrong result");
    println!("c = a + b: correct");
    Ok(())
}
