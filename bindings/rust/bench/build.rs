//! Compiles the C side of the comparison into the program.

use std::process::Command;

fn main() {
    let object = format!("{}/peer.o", std::env::var("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let options = ["-O3", "-fPIE", "-I../../../include", "-c", "src/peer.c", "-o", &object];
    let status = Command::new("cc").args(options).status().expect("a C compiler");
    assert!(status.success(), "src/peer.c does not compile");
    println!("cargo:rerun-if-changed=src/peer.c");
    println!("cargo:rustc-link-arg={object}");
}
