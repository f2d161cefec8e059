//! Signs and verifies files with seeded random damage.

mod common;

use fastrand::Rng;
use hauberk_sign::{Format, Options, Verdict, sign, verify};
use hauberk_signature::Key;
use std::process::Command;

const SOURCE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../tests/sign/Inputs/shapes.S"
);

#[test]
fn damaged_files_are_refused_or_signed_soundly() {
    let flags = ["-nostdlib", "-shared", "-fuse-ld=lld", "-o", "-", SOURCE];
    let bytes = Command::new(hauberk_versions::llvm_tool("clang"))
        .args(flags)
        .output()
        .unwrap()
        .stdout;
    let key = Key::from_bytes([1; 16]);
    let good = sign(&bytes, &key, &Options::default()).unwrap().bytes;
    let mut random = Rng::with_seed(0);
    let (rounds, mut signed) = (2000, 0);
    for round in 0..rounds {
        let mut damaged = bytes.clone();
        for _ in 0..random.usize(1..6) {
            damaged[random.usize(..bytes.len())] = random.u8(..);
        }
        if round % 50 == 0 {
            damaged.truncate(random.usize(..bytes.len()));
        }
        let format = [Format::Compact, Format::Full][round % 2];
        signed += usize::from(common::check_signing(&damaged, format));

        let mut changed = good.clone();
        changed[random.usize(..good.len())] ^= random.u8(1..);
        assert!(!matches!(verify(&changed, &key), Ok(Verdict::Valid(_))));
    }
    assert!(
        (rounds / 4..rounds).contains(&signed),
        "{signed} were signed"
    );
}
