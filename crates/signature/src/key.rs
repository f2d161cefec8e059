//! The secret that the signer and the verifier share.

use crate::chaskey::{self, Block};
use rustix::rand::{GetRandomFlags, getrandom};
use std::{fmt, io};

/// A key of 128 bits.
#[derive(Clone)]
pub struct Key([u8; Key::SIZE]);

impl Key {
    pub const SIZE: usize = 16;

    /// Draws a key from the kernel.
    pub fn generate() -> io::Result<Key> {
        let mut bytes = [0; Key::SIZE];
        // A request this small is never cut short.
        rustix::io::retry_on_intr(|| getrandom(&mut bytes, GetRandomFlags::empty()))?;
        Ok(Key(bytes))
    }

    pub fn from_bytes(bytes: [u8; Key::SIZE]) -> Key {
        Key(bytes)
    }

    pub fn to_bytes(&self) -> [u8; Key::SIZE] {
        self.0
    }

    pub fn words(&self) -> Block {
        chaskey::to_block(self.0)
    }

    /// Chaskey-12. The top four bits of the message's fourth byte must name its kind.
    pub fn mac(&self, message: &[u8]) -> [u8; chaskey::BLOCK_SIZE] {
        chaskey::mac(self.words(), message)
    }

    /// A public name for the key, by which a wrong one is told.
    pub fn id(&self) -> [u8; 8] {
        let tag = self.mac(&[0; chaskey::BLOCK_SIZE]);
        std::array::from_fn(|byte| tag[byte])
    }
}

/// Shows the name, never the secret.
impl fmt::Debug for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Key({:016x})", u64::from_be_bytes(self.id()))
    }
}
