//! Diversifies files with seeded random damage.

use fastrand::Rng;
use hauberk_diversify::{Seed, diversify};
use std::process::Command;

const SOURCE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../tests/diversify/binary/exceptions.cpp"
);

#[test]
fn damaged_files_are_refused_or_rewritten_without_a_panic() {
    let flags = [
        "-O2",
        "-std=c++14",
        "-shared",
        "-fPIC",
        "-fuse-ld=lld",
        "-o",
        "-",
        SOURCE,
    ];
    let bytes = Command::new(hauberk_versions::llvm_tool("clang++"))
        .args(flags)
        .output()
        .unwrap()
        .stdout;
    let mut random = Rng::with_seed(0);
    let (rounds, mut rewritten) = (3000, 0);
    for round in 0..rounds {
        let mut damaged = bytes.clone();
        for _ in 0..random.usize(1..12) {
            damaged[random.usize(..bytes.len())] = random.u8(..);
        }
        if round % 50 == 0 {
            damaged.truncate(random.usize(..bytes.len()));
        }
        rewritten += u64::from(diversify(&damaged, Seed(round)).is_ok());
    }
    assert!(
        (rounds / 10..rounds).contains(&rewritten),
        "{rewritten} were rewritten"
    );
}
