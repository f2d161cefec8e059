//! Asks for the versions as the build's scripts do, so that cargo by itself takes those that `make` does.

use std::process::Command;

const SCRIPT: &str = "../../scripts/llvm";

fn main() {
    println!("cargo::rerun-if-env-changed=HAUBERK_LLVM");
    println!("cargo::rerun-if-changed={SCRIPT}");
    let folder = ask(SCRIPT, &[]).expect("cannot find LLVM; run `make set-up`");
    let version = ask(SCRIPT, &["--version"]).expect("LLVM's folder has no bin/llvm-config");
    // Only the advice on what to install needs GCC's version.
    let gcc = ask("gcc", &["-dumpversion"]).unwrap_or("N".into());
    println!("cargo::rustc-env=LLVM_FOLDER={folder}");
    println!("cargo::rustc-env=LLVM_VERSION={version}");
    println!("cargo::rustc-env=GCC_VERSION={gcc}");
}

fn ask(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    let answer = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| answer.trim().into())
}
