//! Finds Rondo's library in `RONDO_LIB_DIR` or by pkg-config, or else builds it with CMake.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{self, Command};

fn main() {
    if let Err(message) = link() {
        eprintln!("{message}");
        process::exit(1);
    }
}

fn link() -> Result<(), String> {
    if setting("DOCS_RS").is_some() {
        return Ok(()); // Nothing will be linked.
    }
    let platform = if has_feature("SIM") { "sim" } else { "onboard" };
    let folder = match setting("RONDO_LIB_DIR") {
        Some(folder) => PathBuf::from(folder),
        None => find_installed(platform).map_or_else(|| build_with_cmake(platform), Ok)?,
    };

    let shared = has_feature("SHARED");
    let library = folder.join(format!("librondo_{platform}.{}", if shared { "so" } else { "a" }));
    if !library.is_file() {
        return Err(format!("Rondo's library {} does not exist", library.display()));
    }
    // What this script has just built is newer than its last run, and would rerun it every time.
    if !library.starts_with(out_dir()) {
        println!("cargo:rerun-if-changed={}", library.display());
    }
    println!("cargo:lib_dir={}", folder.display());
    println!("cargo:rustc-link-search=native={}", folder.display());
    if shared {
        println!("cargo:rustc-link-lib=dylib=rondo_{platform}");
    } else {
        println!("cargo:rustc-link-lib=static=rondo_{platform}");
        for name in ["cjson", "ffi", "stdc++"] {
            println!("cargo:rustc-link-lib=dylib={name}");
        }
    }
    Ok(())
}

fn has_feature(name: &str) -> bool {
    env::var_os(format!("CARGO_FEATURE_{name}")).is_some()
}

/// An environment variable that the result depends on; an empty one counts as unset.
fn setting(name: &str) -> Option<OsString> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var_os(name).filter(|value| !value.is_empty())
}

fn out_dir() -> PathBuf {
    env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR").into()
}

fn is_cross_compiling() -> bool {
    env::var_os("HOST") != env::var_os("TARGET")
}

fn find_installed(platform: &str) -> Option<PathBuf> {
    setting("PKG_CONFIG_PATH");
    setting("PKG_CONFIG_LIBDIR");
    if has_feature("VENDORED") || is_cross_compiling() {
        return None;
    }
    let output = Command::new(setting("PKG_CONFIG").unwrap_or("pkg-config".into()))
        .arg("--variable=libdir")
        .arg(format!("rondo-{platform} >= {}", env!("CARGO_PKG_VERSION")))
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    let folder = String::from_utf8(output.stdout).ok()?;
    Some(folder.trim_end().replace("\\ ", " ").into())
}

/// Builds one platform's library and its children's program, and nothing else unless a feature asks.
fn build_with_cmake(platform: &str) -> Result<PathBuf, String> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR"));
    if is_cross_compiling() && setting("CMAKE_TOOLCHAIN_FILE").is_none() {
        return Err("To cross-compile, set RONDO_LIB_DIR or CMAKE_TOOLCHAIN_FILE.".into());
    }
    for part in ["CMakeLists.txt", "core"] {
        println!("cargo:rerun-if-changed={}", source.join(part).display());
    }

    let build = out_dir().join("build");
    // Nothing is installed. The static library remembers the folder where it would be, so that is
    // the one where it is built, and a host finds its children's program there.
    let (prefix, folder) = (build.join("core"), "platform");
    let mut prefix_option = OsString::from("-DCMAKE_INSTALL_PREFIX=");
    prefix_option.push(&prefix);
    let mpi_option = if has_feature("MPI") { "-DRONDO_MPI=ON" } else { "-DRONDO_MPI=OFF" };
    run(Command::new("cmake")
        .args([Path::new("-S"), source, Path::new("-B"), &build])
        .args(["-DCMAKE_BUILD_TYPE=Release", mpi_option])
        .arg(prefix_option)
        .arg(format!("-DCMAKE_INSTALL_LIBDIR={folder}")))?;

    let targets = [
        Some(format!("rondo_{platform}_child")), // It links the static library.
        has_feature("SHARED").then(|| format!("rondo_{platform}")),
        has_feature("MPI").then(|| "rondo_mpi".into()),
    ];
    let jobs = env::var("NUM_JOBS").unwrap_or("1".into());
    run(Command::new("cmake")
        .arg("--build")
        .arg(&build)
        .args(["--parallel", &jobs, "--target"])
        .args(targets.into_iter().flatten()))?;
    Ok(prefix.join(folder))
}

fn run(command: &mut Command) -> Result<(), String> {
    let outcome = match command.status() {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => status.to_string(),
        Err(error) => error.to_string(),
    };
    Err(format!(
        "{command:?} failed: {outcome}\nBuilding Rondo takes CMake 3.22, a C++20 compiler, libffi \
         and cJSON. On Debian: apt-get install cmake make g++ libffi-dev libcjson-dev"
    ))
}
