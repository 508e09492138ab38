//! `bindings/rust/bench/run` builds and runs this.

mod tasks;
mod views;

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() -> rondo::Result<()> {
    match std::env::args().nth(1).as_deref() {
        None => tasks::report().and_then(|()| views::report()),
        Some("tasks") => tasks::report(),
        Some("views") => views::report(),
        Some(other) => Err(rondo::Error::new(2, format!("{other} is neither tasks nor views"))),
    }
}
