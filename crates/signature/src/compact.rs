//! The compact signature, which a seccomp filter can verify (`docs/formats.md`).
//!
//! A filter sees only the number, six registers and the address after the call's instruction.
//! So the tag rides in a register that the call does not read, and the address tells which
//! arguments are covered.

use crate::Key;
use crate::calls::{self, ARGUMENTS, Width};
use crate::chaskey::BLOCK_SIZE;

pub const VERSION: u32 = 1;

/// The bits of a site's address that loading a file does not change.
pub const SITE_BITS: u32 = 0xfff;
/// The lowest of them are the mask: bit `n` is set if argument `n` is covered.
pub const MASK_BITS: u32 = 0x3f;

/// Where the fields of the message's first word start, above the site.
pub const NUMBER_SHIFT: u32 = 12;
pub const SIGNS_SHIFT: u32 = 22;
pub const KIND_SHIFT: u32 = 28;
pub const KIND: u32 = 1;

/// Where a call's tag is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    /// 64 bits, in the register of the sixth argument.
    Spare,
    /// 32 bits, in the upper half of this argument's register.
    UpperHalf(usize),
}

impl Carrier {
    /// `None` if the call is unknown or has no room. The verifier answers those with `ENOSYS`.
    pub fn of(number: u32) -> Option<Carrier> {
        let call = calls::by_number(number)?;
        // The children of clone read that register in musl and Go, and have no stack to restore it from.
        if call.arguments.len() < ARGUMENTS && call.name != "clone" {
            return Some(Carrier::Spare);
        }
        let narrow = |&width| width == Width::LowerHalf;
        call.arguments.iter().rposition(narrow).map(Self::UpperHalf)
    }

    /// The argument whose register it is.
    pub fn argument(self) -> usize {
        match self {
            Carrier::Spare => ARGUMENTS - 1,
            Carrier::UpperHalf(argument) => argument,
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Carrier::Spare => 64,
            Carrier::UpperHalf(_) => 32,
        }
    }
}

/// For each argument, the value of its whole register, if that is known or covered.
pub type Arguments = [Option<u64>; ARGUMENTS];

/// Those of a call's constant arguments that a signature can cover: the ones that the call has, and
/// whose upper half is all zeros, all ones, or replaced by the tag.
pub fn coverable(number: u32, constants: Arguments) -> Arguments {
    let count = calls::by_number(number).map_or(0, |call| call.arguments.len());
    let carrier = Carrier::of(number);
    std::array::from_fn(|index| {
        let value = constants[index].filter(|_| index < count)?;
        if carrier == Some(Carrier::UpperHalf(index)) {
            return Some(u64::from(value as u32));
        }
        matches!((value >> 32) as u32, 0 | u32::MAX).then_some(value)
    })
}

/// What the lowest six bits of a site's address must be, for it to cover these arguments.
pub fn mask(covered: &Arguments) -> u32 {
    let bit = |(index, value): (usize, &Option<u64>)| u32::from(value.is_some()) << index;
    covered.iter().enumerate().map(bit).sum()
}

/// One call that one site may make: what a tag vouches for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    number: u32,
    carrier: Carrier,
    site: u32,
    covered: Arguments,
}

impl Claim {
    /// `address` is the one after the call's instruction. `None` if the call has no carrier, if
    /// `covered` is not what [`coverable`] gives, or if the address does not end in its [`mask`].
    pub fn new(number: u32, address: u64, covered: Arguments) -> Option<Claim> {
        let site = address as u32 & SITE_BITS;
        let fits = covered == coverable(number, covered) && site & MASK_BITS == mask(&covered);
        fits.then_some(Claim {
            number,
            carrier: Carrier::of(number)?,
            site,
            covered,
        })
    }

    pub fn number(&self) -> u32 {
        self.number
    }

    pub fn carrier(&self) -> Carrier {
        self.carrier
    }

    /// The [`SITE_BITS`] of the address.
    pub fn site(&self) -> u32 {
        self.site
    }

    pub fn covered(&self) -> &Arguments {
        &self.covered
    }

    /// The MAC's input: one block, or two for more than three covered arguments.
    pub fn message(&self) -> Vec<u8> {
        let mut words = vec![KIND << KIND_SHIFT | self.number << NUMBER_SHIFT | self.site];
        for (index, value) in self.covered.iter().enumerate() {
            if let &Some(value) = value {
                words[0] |= ((value >> 63) as u32) << (SIGNS_SHIFT + index as u32);
                words.push(value as u32);
            }
        }
        let mut bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        bytes.resize(bytes.len().next_multiple_of(BLOCK_SIZE), 0);
        bytes
    }

    /// The tag as it lies in its register: a 32-bit tag is in the upper half, above zeros.
    pub fn tag(&self, key: &Key) -> u64 {
        let whole = u128::from_le_bytes(key.mac(&self.message())) as u64;
        match self.carrier {
            Carrier::Spare => whole,
            Carrier::UpperHalf(_) => whole >> 32 << 32,
        }
    }
}
