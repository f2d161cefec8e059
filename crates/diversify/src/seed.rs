//! Derives each random choice from the seed, so that one tells nothing of another.

use anyhow::{Context, Result};
use fastrand::Rng;
use sha2::{Digest, Sha256};
use std::io::Read;

#[derive(Clone, Copy)]
pub struct Seed(pub u64);

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Place,
    Body,
    BuildId,
    Mark,
}

impl Seed {
    pub fn draw() -> Result<Self> {
        let mut bytes = [0; size_of::<u64>()];
        std::fs::File::open("/dev/urandom")
            .and_then(|mut source| source.read_exact(&mut bytes))
            .context("cannot draw a seed from /dev/urandom; give one with --seed")?;
        Ok(Self(u64::from_le_bytes(bytes)))
    }

    pub(crate) fn digest(self, purpose: Purpose, subject: &[u8]) -> [u8; 32] {
        let start = Sha256::new_with_prefix(self.0.to_le_bytes()).chain_update([purpose as u8]);
        start.chain_update(subject).finalize().into()
    }

    pub(crate) fn number(self, purpose: Purpose, address: u64) -> u64 {
        let digest = self.digest(purpose, &address.to_le_bytes());
        u64::from_le_bytes(std::array::from_fn(|index| digest[index]))
    }

    pub(crate) fn random(self, address: u64) -> Rng {
        Rng::with_seed(self.number(Purpose::Body, address))
    }
}
