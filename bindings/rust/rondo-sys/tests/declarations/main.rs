//! The checked-in declarations against the headers as they are now.

use std::fmt::Write as _;
use std::io::Write as _;
use std::mem::offset_of;
use std::process::{Command, Stdio};

const DECLARATIONS: &str = include_str!("../../src/generated.rs");
const REMEDY: &str = "run bindings/rust/rondo-sys/regenerate.sh";

/// Functions of rondo.h that are left out on purpose.
const UNDECLARED: &[&str] = &[];

/// Runs the C compiler on `source`, which follows rondo.h, and returns its output.
fn compile(mode: &str, source: &str) -> String {
    let mut compiler = Command::new("cc")
        .args([mode, "-xc", "-", "-I", concat!(env!("CARGO_MANIFEST_DIR"), "/core/include")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("a C compiler");
    write!(compiler.stdin.take().unwrap(), "#include <rondo/rondo.h>\n{source}").unwrap();
    let output = compiler.wait_with_output().unwrap();
    assert!(output.status.success(), "the headers differ from rondo-sys: {REMEDY}");
    String::from_utf8(output.stdout).unwrap()
}

fn require(source: &mut String, expression: &str, value: impl std::fmt::Display) {
    writeln!(source, "_Static_assert(({expression}) == {value}, \"{expression}\");").unwrap();
}

#[test]
fn structs_have_the_layout_of_c() {
    let mut source = String::new();
    macro_rules! layouts {
        ($($name:ident { $($field:ident)* })*) => {{$(
            let name = stringify!($name);
            require(&mut source, &format!("sizeof({name})"), size_of::<rondo_sys::$name>());
            require(&mut source, &format!("_Alignof({name})"), align_of::<rondo_sys::$name>());
            $(
                // A Rust keyword is declared with an underscore after it.
                let field = stringify!($field).trim_end_matches('_');
                let offset = offset_of!(rondo_sys::$name, $field);
                require(&mut source, &format!("offsetof({name}, {field})"), offset);
            )*
        )*}};
    }
    include!("layouts.rs");
    assert!(source.contains("(sizeof(rondo_tensor)) == 128"));
    compile("-fsyntax-only", &source);
}

#[test]
fn constants_have_the_values_of_c() {
    let mut source = String::new();
    for constant in DECLARATIONS.lines().filter_map(|line| line.strip_prefix("pub const ")) {
        let (name, rest) = constant.split_once(':').unwrap();
        require(&mut source, name, rest.split_once("= ").unwrap().1.trim_end_matches(';'));
    }
    assert!(source.contains("(RONDO_INOUT) == 3"));
    compile("-fsyntax-only", &source);
}

#[test]
fn every_function_is_declared() {
    let headers = compile("-E", "");
    let functions: Vec<&str> = headers
        .split('(')
        .filter_map(|before| before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next())
        .filter(|name| name.starts_with("rondo_"))
        .collect();
    assert!(functions.contains(&"rondo_submit"));
    let missing: Vec<_> = functions
        .iter()
        .filter(|name| !DECLARATIONS.contains(&format!("pub fn {name}(")))
        .filter(|name| !UNDECLARED.contains(name))
        .collect();
    assert!(missing.is_empty(), "rondo-sys lacks {missing:?}: {REMEDY}");
}

#[test]
fn the_feature_chooses_the_platform() {
    // SAFETY: the result is a static, terminated string.
    let name = unsafe { std::ffi::CStr::from_ptr(rondo_sys::rondo_platform_name()) };
    assert_eq!(name, if cfg!(feature = "sim") { c"sim" } else { c"onboard" });
}
