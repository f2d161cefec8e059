//! The seed of `diversify`.

use anyhow::{Context, Result};
use rustix::rand::{GetRandomFlags, getrandom};
use sha2::{Digest, Sha256};

/// The plugin reads the seed here. A flag could end up in the object, by `-frecord-command-line`.
pub const VARIABLE: &str = hauberk_elf::abi::SEED_VARIABLE;

pub fn draw() -> Result<u64> {
    let mut bytes = [0; 8];
    rustix::io::retry_on_intr(|| getrandom(&mut bytes, GetRandomFlags::empty()))
        .context("cannot draw a seed for 'diversify'; give one with -fhauberk-seed=N")?;
    Ok(u64::from_le_bytes(bytes))
}

/// lld shuffles the functions' sections, where the GNU linkers sort them by their random names.
pub fn lld_flags(seed: u64) -> [String; 2] {
    let digest = Sha256::digest(seed.to_le_bytes());
    // 0 would ask for a new order each time.
    let number = u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]]).max(1);
    [
        format!("--shuffle-sections=.text.sorted.*={number}"),
        "--call-graph-profile-sort=none".into(),
    ]
}

pub fn parse(text: &str) -> Result<u64> {
    let most = u64::MAX;
    text.parse().ok().with_context(|| {
        format!("the seed '{text}' is not valid; give a decimal number from 0 to {most}")
    })
}
