//! The compiler's record of each function.

use crate::{Image, field, follow_offset};
use anyhow::{Context, Result, ensure};
use std::ops::Range;

pub(crate) const SECTION: &[u8] = b".hauberk.functions";
const VERSION: u8 = 1;

const METHOD_AT: usize = 1;
const PROTECTIONS_AT: usize = 2;
const ENFORCED_AT: usize = 3;
const ENTRY_AT: usize = 4;
const SIZE_AT: usize = 8;
const FLAGS_AT: usize = 12;

const RECOVER: u32 = 1 << 0;
const FRAME_POINTER: u32 = 1 << 1;
const STACK_PROTECTOR: u32 = 1 << 2;
const CANARY: u32 = 1 << 3;
const STACK_CLASH: u32 = 1 << 4;
const STRICT: u32 = 1 << 5;
const COOKIE: u32 = 1 << 6;
const MARKER: u32 = 1 << 7;
const FORTIFY_SHIFT: u32 = 8;
const FORTIFY_MASK: u32 = 0b11;
const POINTER_CHECKS_SHIFT: u32 = 10;
const FOREIGN_SITES_SHIFT: u32 = 21;

/// How a function's return address is protected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    Off,
    NoReturn,
    NoWrite,
    Register,
    Lazy,
    Mac,
    ExemptAttribute,
    ExemptIgnorelist,
    ExemptNaked,
    ExemptSpecial,
}

impl Method {
    /// In the order of their values in a record.
    const ALL: [Self; 10] = [
        Self::Off,
        Self::NoReturn,
        Self::NoWrite,
        Self::Register,
        Self::Lazy,
        Self::Mac,
        Self::ExemptAttribute,
        Self::ExemptIgnorelist,
        Self::ExemptNaked,
        Self::ExemptSpecial,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::NoReturn => "no-return",
            Self::NoWrite => "no-write",
            Self::Register => "register",
            Self::Lazy => "lazy",
            Self::Mac => "mac",
            Self::ExemptAttribute => "exempt-attribute",
            Self::ExemptIgnorelist => "exempt-ignorelist",
            Self::ExemptNaked => "exempt-naked",
            Self::ExemptSpecial => "exempt-special",
        }
    }

    pub fn is_exempt(self) -> bool {
        self >= Self::ExemptAttribute
    }
}

/// A protection, by its bit in a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    Baseline,
    Returns,
    Pointers,
    Jitter,
    Zero,
    Cookies,
    Diversify,
}

impl Protection {
    pub const ALL: [Self; 7] = [
        Self::Baseline,
        Self::Returns,
        Self::Pointers,
        Self::Jitter,
        Self::Zero,
        Self::Cookies,
        Self::Diversify,
    ];

    fn bit(self) -> u8 {
        1 << self as u8
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Returns => "returns",
            Self::Pointers => "pointers",
            Self::Jitter => "jitter",
            Self::Zero => "zero",
            Self::Cookies => "cookies",
            Self::Diversify => "diversify",
        }
    }
}

/// What the compiler says that it did to one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// Of a split function, the part that holds the entry.
    pub code: Range<u64>,
    pub method: Method,
    protections: u8,
    /// The protections that report a violation and go on, if they are applied and have checks.
    recovering: u8,
    pub frame_pointer: bool,
    pub stack_protector: bool,
    pub canary: bool,
    /// The canary is one of `cookies`.
    pub cookie: bool,
    pub stack_clash: bool,
    pub fortify_level: u8,
    /// The strict rules for code pointers.
    pub strict: bool,
    pub pointer_checks: u16,
    /// How many of those checks are the weaker kind.
    pub foreign_sites: u16,
}

impl Record {
    pub const SIZE: usize = 16;
    /// A count that stands for itself or more. It has all the bits of a count set.
    pub const HIGHEST_COUNT: u16 = (1 << (FOREIGN_SITES_SHIFT - POINTER_CHECKS_SHIFT)) - 1;

    /// The records of all functions of `image`, in the file's order.
    pub fn read_all(image: &Image) -> Result<Vec<Self>> {
        let placed = Self::read_with_addresses(image)?;
        Ok(placed.into_iter().map(|(_, record)| record).collect())
    }

    /// The same, each after the address at which it is stored.
    pub fn read_with_addresses(image: &Image) -> Result<Vec<(u64, Self)>> {
        let mut records = Vec::new();
        for section in image.sections().iter().filter(|s| s.name == SECTION) {
            for (index, bytes) in section.bytes.chunks(Self::SIZE).enumerate() {
                let address = section.address + (index * Self::SIZE) as u64;
                let record = Self::decode(bytes, address)
                    .with_context(|| format!("bad function record at {address:#x}"))?;
                if u32::from_le_bytes(field(bytes, FLAGS_AT)) & MARKER == 0 {
                    records.push((address, record));
                }
            }
        }
        Ok(records)
    }

    /// Decodes the record that is stored at `address`.
    pub fn decode(bytes: &[u8], address: u64) -> Result<Self> {
        ensure!(bytes.len() == Self::SIZE, "it is cut short");
        let version = bytes[0];
        ensure!(
            version == VERSION,
            "it has version {version}, which this hauberk does not know"
        );
        let method = bytes[METHOD_AT];
        let entry = follow_offset(
            address.wrapping_add(ENTRY_AT as u64),
            field(bytes, ENTRY_AT),
        );
        let size = u32::from_le_bytes(field(bytes, SIZE_AT));
        let flags = u32::from_le_bytes(field(bytes, FLAGS_AT));
        let count = |shift: u32| (flags >> shift) as u16 & Self::HIGHEST_COUNT;
        Ok(Self {
            code: entry..entry.saturating_add(size.into()),
            method: *Method::ALL
                .get(usize::from(method))
                .with_context(|| format!("it has the unknown method {method}"))?,
            protections: bytes[PROTECTIONS_AT],
            recovering: if flags & RECOVER == 0 {
                0
            } else {
                !bytes[ENFORCED_AT]
            },
            frame_pointer: flags & FRAME_POINTER != 0,
            stack_protector: flags & STACK_PROTECTOR != 0,
            canary: flags & CANARY != 0,
            cookie: flags & COOKIE != 0,
            stack_clash: flags & STACK_CLASH != 0,
            fortify_level: (flags >> FORTIFY_SHIFT & FORTIFY_MASK) as u8,
            strict: flags & STRICT != 0,
            pointer_checks: count(POINTER_CHECKS_SHIFT),
            foreign_sites: count(FOREIGN_SITES_SHIFT),
        })
    }

    /// Makes the record that is stored at `address` tell of code that was moved, or rewritten.
    pub fn amend(bytes: &mut [u8], address: u64, code: Range<u64>, added: Option<Protection>) {
        let entry = code.start.wrapping_sub(address + ENTRY_AT as u64) as u32;
        let size = (code.end - code.start) as u32;
        bytes[PROTECTIONS_AT] |= added.map_or(0, Protection::bit);
        bytes[ENTRY_AT..SIZE_AT].copy_from_slice(&entry.to_le_bytes());
        bytes[SIZE_AT..FLAGS_AT].copy_from_slice(&size.to_le_bytes());
    }

    pub fn has(&self, protection: Protection) -> bool {
        self.protections & protection.bit() != 0
    }

    /// Whether a check of that protection reports a violation and goes on.
    pub fn recovers(&self, protection: Protection) -> bool {
        use Protection::{Cookies, Pointers, Returns};
        matches!(protection, Returns | Pointers | Cookies)
            && self.protections & self.recovering & protection.bit() != 0
    }
}
