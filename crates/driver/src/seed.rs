//! The seed of `diversify`.

use anyhow::{Context, Error, Result};
use rustix::rand::{GetRandomFlags, getrandom};
use sha2::{Digest, Sha256};
use std::fmt;
use std::str::FromStr;

/// The plugin reads the seed here. A flag could end up in the object, by `-frecord-command-line`.
pub const VARIABLE: &str = hauberk_elf::abi::SEED_VARIABLE;

#[derive(Clone, Copy, Hash)]
pub struct Seed(u64);

impl Seed {
    pub fn draw() -> Result<Self> {
        let mut bytes = [0; 8];
        rustix::io::retry_on_intr(|| getrandom(&mut bytes, GetRandomFlags::empty()))
            .context("cannot draw a seed for 'diversify'; give one with -fhauberk-seed=N")?;
        Ok(Self(u64::from_le_bytes(bytes)))
    }

    /// lld shuffles the functions' sections, where the GNU linkers sort them by their random names.
    pub fn lld_flags(self) -> [String; 2] {
        let digest = Sha256::digest(self.0.to_le_bytes());
        // 0 would ask for a new order each time.
        let number = u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]]).max(1);
        [
            format!("--shuffle-sections=.text.sorted.*={number}"),
            "--call-graph-profile-sort=none".into(),
        ]
    }
}

impl FromStr for Seed {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = text.parse().ok().map(Self);
        number.with_context(|| {
            format!(
                "the seed '{text}' is not valid; give a decimal number from 0 to {}",
                u64::MAX
            )
        })
    }
}

impl fmt::Display for Seed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}
