//! The full signature, for verifiers that can rewrite registers (`docs/formats.md`).
//!
//! It takes the place of the call's number. Its upper half is a tag over the call, and its lower
//! half is a *descriptor* that says which call that is. The descriptor is encrypted with the tag
//! as the nonce, which is the SIV construction of Rogaway and Shrimpton.

mod order;
mod strings;

pub use order::Order;
pub use strings::{MAX_STRING, is_string};

use crate::Key;
use crate::calls::ARGUMENTS;
use std::ffi::CString;

pub const VERSION: u32 = 1;

/// The descriptor has three fields of this width: the number, the order and the coverage.
const FIELD_BITS: u32 = 10;
const FIELD: u32 = (1 << FIELD_BITS) - 1;
const DESCRIPTOR_BITS: u32 = 3 * FIELD_BITS;
const DESCRIPTOR: u32 = (1 << DESCRIPTOR_BITS) - 1;
/// The two bits above the descriptor. With them the lower half is no call's number, so a signed
/// program that is started without a verifier does nothing.
const MARK: u32 = 0b10 << DESCRIPTOR_BITS;

/// What the key is used for. The compact format has the kinds below these.
#[derive(Clone, Copy)]
enum Kind {
    Tag = 2,
    Pad = 3,
    Order = 4,
}

fn first_block(kind: Kind, word: u32, long: u64) -> Vec<u8> {
    let header = (kind as u32) << crate::compact::KIND_SHIFT | VERSION;
    let block = u128::from(header) | u128::from(word) << 32 | u128::from(long) << 64;
    block.to_le_bytes().to_vec()
}

fn mac(key: &Key, message: &[u8]) -> u64 {
    u128::from_le_bytes(key.mac(message)) as u64
}

fn pad(key: &Key, tag: u32) -> u32 {
    mac(key, &first_block(Kind::Pad, tag, 0)) as u32 & DESCRIPTOR
}

/// Whether the number's register holds a signature, rather than a plain number.
pub fn is_signature(selector: u64) -> bool {
    selector as u32 & !DESCRIPTOR == MARK
}

/// How an argument is covered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cover {
    Free = 0,
    Value = 1,
    String = 2,
}

const COVERS: [Cover; 3] = [Cover::Free, Cover::Value, Cover::String];

/// What a signature says of itself. Nothing in it can be trusted until the tag is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    pub number: u32,
    pub order: Order,
    pub coverage: [Cover; ARGUMENTS],
}

impl Descriptor {
    /// Decrypts a signature. `None` if it is none, or if a field is out of range.
    pub fn open(key: &Key, signature: u64) -> Option<Descriptor> {
        if !is_signature(signature) {
            return None;
        }
        let word = signature as u32 ^ pad(key, (signature >> 32) as u32);
        let field = |index: u32| word >> (index * FIELD_BITS) & FIELD;
        let mut digits = field(2) as usize;
        let coverage = std::array::from_fn(|_| {
            let cover = COVERS[digits % COVERS.len()];
            digits /= COVERS.len();
            cover
        });
        (digits == 0).then_some(Descriptor {
            number: field(0),
            order: Order::from_rank(field(1))?,
            coverage,
        })
    }

    fn to_word(self) -> u32 {
        let digit = |sum, &cover: &Cover| sum * COVERS.len() as u32 + cover as u32;
        let coverage = self.coverage.iter().rev().fold(0, digit);
        self.number | self.order.rank() << FIELD_BITS | coverage << (2 * FIELD_BITS)
    }
}

/// What an argument must be.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Argument {
    #[default]
    Free,
    /// All 64 bits of its register.
    Value(u64),
    /// The address of this text, wherever it is.
    String(CString),
}

impl Argument {
    pub fn cover(&self) -> Cover {
        match self {
            Argument::Free => Cover::Free,
            Argument::Value(_) => Cover::Value,
            Argument::String(_) => Cover::String,
        }
    }
}

/// One call that one site may make: what a signature vouches for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    pub number: u32,
    pub order: Order,
    /// Where the call's instruction ends, from the start of its file.
    pub offset: u64,
    /// In the kernel's order.
    pub arguments: [Argument; ARGUMENTS],
}

impl Claim {
    pub fn descriptor(&self) -> Descriptor {
        Descriptor {
            number: self.number,
            order: self.order,
            coverage: self.arguments.each_ref().map(Argument::cover),
        }
    }

    /// The MAC's input. The descriptor comes first, and tells how to read the rest. `None` if the
    /// number or a string is too large for the format.
    pub fn message(&self) -> Option<Vec<u8>> {
        if self.number > FIELD {
            return None;
        }
        let mut message = first_block(Kind::Tag, self.descriptor().to_word(), self.offset);
        for argument in &self.arguments {
            match argument {
                Argument::Free => {}
                Argument::Value(value) => message.extend(value.to_le_bytes()),
                Argument::String(text) if text.count_bytes() >= MAX_STRING => return None,
                Argument::String(text) => message.extend(text.to_bytes_with_nul()),
            }
        }
        Some(message)
    }

    /// What the site passes in place of the number, if the claim has a [message](Self::message).
    pub fn sign(&self, key: &Key) -> Option<u64> {
        let tag = mac(key, &self.message()?) as u32;
        let hidden = self.descriptor().to_word() ^ pad(key, tag);
        Some(u64::from(tag) << 32 | u64::from(MARK | hidden))
    }
}
