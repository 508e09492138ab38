// c = a + b, one task for each chunk.
const N: usize = 4096;
const CHUNK: usize = 512;

fn main() -> rondo::Result<()> {
    let a: Vec<f32> = (0..N).map(|i| i as f32).collect();
    let b: Vec<f32> = a.iter().map(|x| 2.0 * x).collect();
    let mut c = vec![0.0_f32; N];

    // Sequential code. Rondo orders the closures whose views overlap, and runs the rest in parallel.
    rondo::graph(|graph| {
        let (a, b, c) = (graph.lend(&a)?, graph.lend(&b)?, graph.lend(&mut c)?);
        for ((a, b), c) in a.chunks(0, CHUNK)?.zip(b.chunks(0, CHUNK)?).zip(c.chunks(0, CHUNK)?) {
            graph.spawn((a.input(), b.input(), c.output()), |(a, b, c)| {
                for ((sum, x), y) in c.into_iter().zip(a).zip(b) {
                    *sum = x + y;
                }
            })?;
        }
        Ok(())
    })?;

    assert!((0..N).all(|i| c[i] == a[i] + b[i]), "wrong result");
    println!("c = a + b: correct");
    Ok(())
}
