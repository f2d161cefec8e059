//! A function's exception table (its LSDA), as the Itanium C++ ABI lays it out:
//!
//! ```text
//! header | call sites | actions | types, counted backwards | lists of types
//! ```
//!
//! Nothing states the size of the last three parts. They end with the last thing that a site reaches.

use crate::unwind::Bytes;
use anyhow::{Context, Result, bail, ensure};
use gimli::{DwEhPe, LittleEndian, Reader};
use std::collections::HashSet;
use std::ops::Range;

/// Calls whose exceptions are treated alike.
#[derive(Clone, Debug)]
pub struct CallSite {
    pub code: Range<u64>,
    /// 0 if the exceptions pass through.
    pub landing_pad: u64,
    /// One more than the offset of its first action, or 0 if it only cleans up.
    pub action: u64,
}

pub struct ExceptionTable<'data> {
    pub sites: Vec<CallSite>,
    /// Whether it serves one part of a split function, whose pads or actions lie with the others.
    pub is_shared: bool,
    pub type_encoding: DwEhPe,
    address: u64,
    all: Bytes<'data>,
    /// The offsets of these parts.
    actions: usize,
    lists: Option<usize>,
}

/// What follows the call sites.
#[derive(Default)]
pub struct Handlers<'data> {
    pub actions: &'data [u8],
    /// In the order in which they lie; 0 catches all.
    pub types: Vec<u64>,
    pub lists: &'data [u8],
}

impl<'data> ExceptionTable<'data> {
    /// The size of each entry among the types.
    pub const TYPE_SIZE: usize = 4;

    /// `bytes` lie at `address`. The next table starts after `room` of them.
    pub(crate) fn parse(
        bytes: &'data [u8],
        address: u64,
        room: usize,
        code: Range<u64>,
    ) -> Result<Self> {
        let all = Bytes::new(bytes, LittleEndian);
        let mut input = all.range_to(..room.min(bytes.len()));
        let base_encoding = DwEhPe(input.read_u8()?);
        let mut pad_base = code.start;
        if !base_encoding.is_absent() {
            let here = address + input.offset_from(all) as u64;
            pad_base = read_address(&mut input, base_encoding, here)?;
        }
        let type_encoding = DwEhPe(input.read_u8()?);
        let mut lists = None;
        if !type_encoding.is_absent() {
            let distance = input.read_uleb128()? as usize;
            lists = Some(input.offset_from(all).saturating_add(distance));
        }
        let encoding = DwEhPe(input.read_u8()?);
        let length = input.read_uleb128()? as usize;
        let actions = input.offset_from(all).saturating_add(length);
        // The parts of a split function each give a length that runs over the tables of the rest.
        let overruns = length > input.len();
        input.truncate(length.min(input.len()))?;

        let mut sites: Vec<CallSite> = Vec::new();
        while !input.is_empty() {
            let site = read_site(&mut input, encoding, code.start, pad_base);
            // Where the length overruns, padding or the table of an empty part follows the last site.
            let covered = sites.last().map_or(code.start, |last| last.code.end);
            let belongs = |site: &CallSite| {
                covered <= site.code.start && !site.code.is_empty() && site.code.end <= code.end
            };
            if overruns && !site.as_ref().is_ok_and(belongs) {
                break;
            }
            sites.push(site?);
        }
        Ok(Self {
            sites,
            is_shared: overruns || !base_encoding.is_absent(),
            type_encoding,
            address,
            all,
            actions,
            lists,
        })
    }

    pub fn handlers(&self) -> Result<Handlers<'data>> {
        let (mut actions_end, mut lists_end) = (self.actions, 0);
        let (mut type_count, mut seen) = (0, HashSet::new());
        for site in self.sites.iter().filter(|site| site.action != 0) {
            let mut next = self.actions.saturating_add(site.action as usize - 1);
            while seen.insert(next) {
                ensure!(next >= self.actions, "an action lies among the call sites");
                let mut input = self.at(next)?;
                let filter = input.read_sleb128()?;
                let link = input.offset_from(self.all);
                let distance = input.read_sleb128()?;
                if distance != 0 {
                    next = link.wrapping_add_signed(distance as isize);
                }
                actions_end = actions_end.max(input.offset_from(self.all));
                type_count = type_count.max(filter.max(0) as u64);
                if filter < 0 {
                    let lists = self.lists.context("it has no lists of types")?;
                    let mut input = self.at(lists.saturating_add(!filter as usize))?;
                    while let number @ 1.. = input.read_uleb128()? {
                        type_count = type_count.max(number);
                    }
                    lists_end = lists_end.max(input.offset_from(self.all));
                }
            }
        }
        let part = |start, end| (self.all.slice().get(start..end)).context("it is cut short");
        let mut handlers = Handlers {
            actions: part(self.actions, actions_end)?,
            ..Handlers::default()
        };
        if let Some(lists) = self.lists {
            handlers.lists = part(lists, lists.max(lists_end))?;
            handlers.types = self.types(lists, type_count as usize)?;
        }
        Ok(handlers)
    }

    fn types(&self, end: usize, count: usize) -> Result<Vec<u64>> {
        let format = self.type_encoding.format();
        ensure!(
            matches!(format, gimli::DW_EH_PE_sdata4 | gimli::DW_EH_PE_udata4),
            "unknown encoding {format} of types"
        );
        let first = end.checked_sub(count.saturating_mul(Self::TYPE_SIZE));
        let offsets = (first.context("a type lies outside it")?..end).step_by(Self::TYPE_SIZE);
        let encoding = self.type_encoding;
        let read = |at| read_address(&mut self.at(at)?, encoding, self.address + at as u64);
        offsets.map(read).collect()
    }

    fn at(&self, offset: usize) -> Result<Bytes<'data>> {
        let mut rest = self.all;
        rest.skip(offset)?;
        Ok(rest)
    }
}

fn read_site(input: &mut Bytes, encoding: DwEhPe, start: u64, pad_base: u64) -> Result<CallSite> {
    let first = start.wrapping_add(read_number(input, encoding)?);
    Ok(CallSite {
        code: first..first.saturating_add(read_number(input, encoding)?),
        landing_pad: match read_number(input, encoding)? {
            0 => 0,
            offset => pad_base.wrapping_add(offset),
        },
        action: input.read_uleb128()?,
    })
}

/// The address that is stored at `here`. As for unwinders, 0 is null in any encoding.
fn read_address(input: &mut Bytes, encoding: DwEhPe, here: u64) -> Result<u64> {
    let number = read_number(input, encoding)?;
    let is_relative = number != 0 && encoding.application() == gimli::DW_EH_PE_pcrel;
    Ok(number.wrapping_add(if is_relative { here } else { 0 }))
}

fn read_number(input: &mut Bytes, encoding: DwEhPe) -> Result<u64> {
    Ok(match encoding.format() {
        gimli::DW_EH_PE_uleb128 => input.read_uleb128()?,
        gimli::DW_EH_PE_udata4 => input.read_u32()?.into(),
        gimli::DW_EH_PE_sdata4 => input.read_i32()? as u64,
        gimli::DW_EH_PE_absptr | gimli::DW_EH_PE_udata8 | gimli::DW_EH_PE_sdata8 => {
            input.read_u64()?
        }
        other => bail!("unknown encoding {other} in an exception table"),
    })
}
