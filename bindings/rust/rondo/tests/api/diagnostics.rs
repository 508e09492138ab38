use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, process};

use rondo::trace::{self, Span};
use rondo::{Arg, CallConfig, Diagnostics, ErrorKind, Result};

use crate::support::*;

/// One test, since the log is the whole process's.
#[test]
fn spans_reach_the_log() -> Result<()> {
    let (sender, lines) = mpsc::channel();
    trace::set_log(move |line| {
        assert!(!line.contains("ext.test.fatal"), "in the log");
        sender.send((line.to_owned(), trace::reset_log().is_err())).unwrap();
    })?;
    let config = CallConfig::new().diagnostics(Diagnostics::SPANS);
    bind(|_| Ok(()), one_task).run_with([], &[], &config)?;
    Span::begin("test", "fatal").end()?;
    let span = Span::begin("test", "load").depth(1).attribute("file", "a b").attribute("rows", 3);
    span.emit(Duration::from_nanos(5), Duration::from_micros(2))?;
    assert_eq!(Span::begin("", "load").end().unwrap_err().kind(), ErrorKind::InvalidArgument);
    trace::reset_log()?;

    // The loop ends only because the closure, and so the sender, was dropped.
    let (lines, was_refused): (Vec<_>, Vec<_>) = lines.iter().unzip();
    assert!(was_refused.iter().all(|&refused| refused));
    let [.., run, own] = &lines[..] else { panic!("{lines:?}") };
    assert!(run.contains(&format!(" name={} ", trace::span_name("host").unwrap())), "{run}");
    assert!(own.ends_with("depth=1 name=ext.test.load ts=5 dur=2000 file=a%20b rows=3"), "{own}");
    assert_eq!(trace::span_name("nothing"), None);
    Ok(())
}

#[test]
fn an_asynchronous_run_writes_its_files() -> Result<()> {
    let folder = env::temp_dir().join(format!("rondo-rust-{}", process::id()));
    let callable = bind(increment, |orch, kernel| (0..3).try_for_each(|_| one_task(orch, kernel)));
    let mut data = [0];
    rondo::scope(|scope| {
        let config = CallConfig::new().diagnostics(Diagnostics::DEPS | Diagnostics::ARGS);
        let config = config.output_prefix(&folder).dump_tasks("2");
        scope.start_with(&callable, [Arg::inout(&mut data)], &[], &config).map(drop)
    })?;
    let run = fs::read_dir(&folder)?.next().unwrap()?.path();
    assert!(fs::read_to_string(run.join("deps.dot"))?.contains("->"));
    assert_eq!(fs::read_dir(run.join("args"))?.count(), 2, "before and after");
    assert!(!run.join("swimlane.json").exists());

    let blocked =
        CallConfig::new().diagnostics(Diagnostics::DEPS).output_prefix(run.join("deps.dot"));
    assert_eq!(callable.run_with([], &[], &blocked).unwrap_err().kind(), ErrorKind::Io);
    Ok(fs::remove_dir_all(folder)?)
}
