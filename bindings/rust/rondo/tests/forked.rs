//! Closures in forked children. It is a program of one thread, as forking asks.

use rondo::{Arg, CallConfig, Definition, ErrorKind, KernelDef, Kernels, Level, Result, Worker};

fn chip() -> Definition<'static> {
    let mut kernels = Kernels::new();
    let fill = kernels.add("fill", |call| {
        let base: i32 = call.run_scalar(0)?;
        assert!(base >= 0, "a negative base");
        call.write(0)?.fill(base + call.scalar::<i32>(0)?);
        Ok(())
    });
    Definition::new("chip", kernels, move |orch| {
        let place = 10 * orch.member_count() + orch.rank();
        orch.submit(fill.task(&[orch.tensor(0)?.output()]).scalars(&[place.into()])).map(drop)
    })
}

fn main() -> Result<()> {
    let mut kernels = Kernels::new();
    let chip = kernels.insert(KernelDef::child("chip", chip()));
    let definition = Definition::new("host", kernels, move |orch| {
        let config = CallConfig::new().run_scalars(&[orch.scalar::<i32>(0)?.into()]);
        let (left, right) = (orch.tensor(0)?.slice(0, ..2)?, orch.tensor(0)?.slice(0, 2..)?);
        let (left, right) = ([left.output()], [right.output()]);
        let members = [chip.task(&left).config(&config), chip.task(&right).config(&config)];
        orch.submit_group(&members).map(drop)
    });
    // SAFETY: no other thread runs Rust code, and the child's closures capture no memory.
    let options = unsafe { Worker::options().level(Level::Host).child_count(2).fork() };
    let callable = options.core_count(1).build()?.bind(definition)?;

    // Only the text of a panic can leave its process.
    let mut data = [0; 3];
    let error = callable.run([Arg::output(&mut data)], &[(-1).into()]).unwrap_err();
    assert!(error.to_string().contains("panicked: a negative base"), "{error}");
    assert_eq!(error.kind(), ErrorKind::KernelFailed);

    callable.run([Arg::output(&mut data)], &[100.into()])?;
    assert_eq!(data, [120, 120, 121]);
    Ok(())
}
