//! Compiles the agent, which the signer adds to libc and the loader.

use std::env;
use std::path::Path;
use std::process::Command;

/// The agent runs inside the loader, with no library and no data of its own. The user's flags are for
/// programs, and would add both.
const FLAGS: &str = "--target=x86_64-linux-gnu -Os -Wall -Wextra -Werror -D_GNU_SOURCE \
    -I../../abi -fPIE -ffreestanding -fno-stack-protector -fno-jump-tables -fno-asynchronous-unwind-tables \
    -mgeneral-regs-only -fcf-protection=branch -nostdlib -static -fuse-ld=lld \
    -Wl,--build-id=none,--entry=agent_start -Wl,-T,agent/agent.ld agent/glibc/agent.c";

fn main() {
    println!("cargo::rerun-if-changed=agent");
    println!("cargo::rerun-if-changed=../../abi/gates.h");
    let output = Path::new(&env::var_os("OUT_DIR").unwrap()).join("agent");
    // Nothing is signed on another processor, whose machine may lack the agent's headers.
    if env::var("CARGO_CFG_TARGET_ARCH").unwrap() != "x86_64" {
        return std::fs::write(output, []).unwrap();
    }
    let mut clang = Command::new(hauberk_versions::llvm_tool("clang"));
    let status = clang.args(FLAGS.split(' ')).arg("-o").arg(output).status();
    let status = status.expect("clang is missing; run `make set-up`, or give make its LLVM=FOLDER");
    assert!(status.success(), "the agent does not compile");
}
