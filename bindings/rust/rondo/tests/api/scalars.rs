use std::sync::Mutex;

use rondo::{
    Arg, Call, CallConfig, Callable, Definition, KernelDef, Kernels, Orch, Result, Scalar,
};

use crate::support::*;

/// An orchestration of one task, which gets the run's first tensor and all its scalars.
fn pass_on(orch: &mut Orch, kernel: rondo::Kernel) -> Result<()> {
    let scalars = (0..orch.scalar_count()).map(|i| orch.scalar(i));
    let scalars = scalars.collect::<Result<Vec<Scalar>>>()?;
    orch.submit(kernel.task(&[orch.tensor(0)?.inout()]).scalars(&scalars)).map(drop)
}

/// Runs a kernel that reports a float and an integer, once from scalars and once from run scalars.
fn arrive(callable: &Callable, given: [Scalar; 2]) -> Result<[f64; 2]> {
    let (mut seen, config) = ([0.0; 4], CallConfig::new().run_scalars(&given));
    callable.run_with([Arg::inout(&mut seen)], &given, &config)?;
    assert_eq!(seen[..2], seen[2..]);
    Ok([seen[0], seen[1]])
}

fn report(call: Call) -> Result<()> {
    assert_eq!(call.scalar_count(), 2);
    let (own, run) = (call.scalar::<i64>(1)? as f64, call.run_scalar::<i64>(1)? as f64);
    call.write_slice(0)?.copy_from_slice(&[call.scalar(0)?, own, call.run_scalar(0)?, run]);
    Ok(())
}

extern "C" fn report_in_c(seen: &mut [f64; 4], a: f64, b: i64, c: f64, d: i64) {
    *seen = [a, b as f64, c, d as f64];
}

fn foreign(signature: &str) -> Definition<'static> {
    let mut kernels = Kernels::new();
    // SAFETY: every signature here is the function's, and it is given four floats to write.
    let kernel = kernels.insert(unsafe { KernelDef::foreign("c", report_in_c as _, signature) });
    Definition::new("test", kernels, move |orch| pass_on(orch, kernel))
}

#[test]
fn a_number_arrives_with_its_value_or_is_refused() -> Result<()> {
    for definition in
        [define(report, pass_on), foreign("void(f64* t0, f64 s0, i64 s1, f64 r0,i64 r1)")]
    {
        let callable = worker().bind(definition.static_graph())?;
        for _ in ["recorded", "replayed"] {
            assert_eq!(arrive(&callable, [2.into(), 3.0.into()])?, [2.0, 3.0]);
            assert_eq!(arrive(&callable, [(-2_i8).into(), (-0.0).into()])?, [-2.0, 0.0]);
            // These have the bits of each other's type.
            let (tiny, huge) = (f64::from_bits(2), 3.0_f64.to_bits());
            assert_eq!(arrive(&callable, [tiny.into(), huge.into()])?, [tiny, huge as f64]);
            let bits = [Scalar::from_bits(huge), Scalar::from_bits(u64::MAX)];
            assert_eq!(arrive(&callable, bits)?, [3.0, -1.0]);
        }
        refused(arrive(&callable, [0.into(), 2.5.into()]), "scalar 1 = 2.5 does not fit i64");
        refused(arrive(&callable, [0.into(), f64::NAN.into()]), "NaN does not fit i64");
        refused(arrive(&callable, [0.into(), u64::MAX.into()]), "551615 does not fit i64");
        refused(arrive(&callable, [(1_i64 << 62).into(), 0.into()]), "387904 does not fit f64");
    }
    Ok(())
}

#[test]
fn both_parts_of_a_complex_number_are_converted() -> Result<()> {
    extern "C" fn report_parts(seen: &mut [f64; 4], own: &[f64; 2], run: &[f32; 2]) {
        *seen = [own[0], own[1], run[0].into(), run[1].into()];
    }
    let (mut kernels, signature) = (Kernels::new(), "void(f64* t0, c128& s0, c64& r0)");
    // SAFETY: that is the function's signature, and it is given four floats to write.
    let kernel = kernels.insert(unsafe { KernelDef::foreign("c", report_parts as _, signature) });
    let callable = worker().bind(Definition::new("test", kernels, move |o| pass_on(o, kernel)))?;
    assert_eq!(arrive(&callable, [0.5.into(), (-3).into()])?, [0.5, -3.0]);
    Ok(())
}

#[test]
fn one_scalar_cannot_go_to_c_as_two_types() -> Result<()> {
    let callable = worker().bind(foreign("void(f64* t0, f64 s0, i64 s0, f64 r0, i64 r1)"))?;
    refused(arrive(&callable, [2.into(), 2.into()]), "both as an integer and as a float");
    Ok(())
}

#[test]
fn narrow_types_refuse_what_they_cannot_hold() {
    let callable = bind(increment, |orch, _| {
        refused(orch.scalar::<u64>(0), "-1 does not fit u64");
        refused(orch.scalar::<f32>(1), "1e300 does not fit f32");
        assert_eq!(orch.scalar::<f32>(0)?, -1.0);
        Ok(())
    });
    callable.run([], &[(-1).into(), 1e300.into()]).unwrap();
}

#[test]
fn the_most_scalars_arrive() {
    let last = Mutex::new(0.0);
    let callable =
        bind(|call| call.scalar(255).map(|value| *last.lock().unwrap() = value), pass_on);
    let mut scalars: Vec<Scalar> = (0..256).map(Into::into).collect();
    callable.run([Arg::inout(&mut [0])], &scalars).unwrap();
    assert_eq!(*last.lock().unwrap(), 255.0);
    scalars[0] = u64::MAX.into();
    refused(callable.run([Arg::inout(&mut [0])], &scalars), "256 scalars are more than 240");
}

#[test]
fn a_config_files_integer_is_an_integer() -> Result<()> {
    let config = CallConfig::from_json(r#"{"run_scalars": [2, 0.5]}"#, "config")?;
    let check = |call: Call| {
        assert_eq!([call.run_scalar::<f64>(0)?, call.run_scalar(1)?], [2.0, 0.5]);
        Ok(())
    };
    bind(check, one_task).run_with([], &[], &config).map(drop)
}
