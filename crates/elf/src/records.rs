//! The compiler's record of each function.

use crate::{Image, Method, Protection, abi, field, follow_offset};
use anyhow::{Context, Result, ensure};
use std::ops::Range;

pub(crate) const SECTION: &[u8] = abi::RECORD_SECTION.as_bytes();

const METHOD_AT: usize = 1;
const PROTECTIONS_AT: usize = 2;
const ENFORCED_AT: usize = 3;
const ENTRY_AT: usize = 4;
const SIZE_AT: usize = 8;
const FLAGS_AT: usize = 12;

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
    /// It was compiled for a C library that has no FORTIFY.
    pub has_no_fortify: bool,
    /// The strict rules for code pointers.
    pub strict: bool,
    pub pointer_checks: u16,
    /// How many of those checks are the weaker kind.
    pub foreign_sites: u16,
}

fn bit(protection: Protection) -> u8 {
    1 << protection as u8
}

impl Record {
    pub const SIZE: usize = abi::RECORD_SIZE as usize;
    /// A count that stands for itself or more. It has all the bits of a count set.
    pub const HIGHEST_COUNT: u16 = abi::RECORD_HIGHEST_COUNT as u16;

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
                if u32::from_le_bytes(field(bytes, FLAGS_AT)) & abi::RECORD_MARKER == 0 {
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
            u32::from(version) == abi::RECORD_VERSION,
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
            recovering: if flags & abi::RECORD_RECOVER == 0 {
                0
            } else {
                !bytes[ENFORCED_AT]
            },
            frame_pointer: flags & abi::RECORD_FRAME_POINTER != 0,
            stack_protector: flags & abi::RECORD_STACK_PROTECTOR != 0,
            canary: flags & abi::RECORD_CANARY != 0,
            cookie: flags & abi::RECORD_COOKIE != 0,
            stack_clash: flags & abi::RECORD_STACK_CLASH != 0,
            fortify_level: (flags >> abi::RECORD_FORTIFY_SHIFT & abi::RECORD_FORTIFY_MASK) as u8,
            has_no_fortify: u32::from(bytes[ENFORCED_AT]) & abi::RECORD_NO_FORTIFY != 0,
            strict: flags & abi::RECORD_STRICT != 0,
            pointer_checks: count(abi::RECORD_CHECKS_SHIFT),
            foreign_sites: count(abi::RECORD_FOREIGN_SHIFT),
        })
    }

    /// Makes the record that is stored at `address` tell of code that was moved, or rewritten.
    pub fn amend(bytes: &mut [u8], address: u64, code: Range<u64>, added: Option<Protection>) {
        let entry = code.start.wrapping_sub(address + ENTRY_AT as u64) as u32;
        let size = (code.end - code.start) as u32;
        bytes[PROTECTIONS_AT] |= added.map_or(0, bit);
        bytes[ENTRY_AT..SIZE_AT].copy_from_slice(&entry.to_le_bytes());
        bytes[SIZE_AT..FLAGS_AT].copy_from_slice(&size.to_le_bytes());
    }

    pub fn has(&self, protection: Protection) -> bool {
        self.protections & bit(protection) != 0
    }

    /// Whether no compiler wrote the function, so that it has no variables.
    pub fn is_assembly(&self) -> bool {
        self.method == Method::Assembly
    }

    /// Whether its calling convention preserves the window of return addresses.
    pub fn keeps_window(&self) -> bool {
        u32::from(self.protections) & abi::RECORD_NO_WINDOW == 0
    }

    /// Whether a check of that protection reports a violation and goes on.
    pub fn recovers(&self, protection: Protection) -> bool {
        use Protection::{Cookies, Pointers, Returns};
        matches!(protection, Returns | Pointers | Cookies)
            && self.protections & self.recovering & bit(protection) != 0
    }
}
