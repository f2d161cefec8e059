//! Rewrites a function's exception table, as the Itanium C++ ABI lays it out:
//!
//! ```text
//! header | call sites | actions | types, counted backwards | lists of types
//! ```
//!
//! Only the call sites change, but the rest must follow them, and nothing states its size.

use crate::body::Body;
use crate::units::Unit;
use anyhow::{Context, Result, bail, ensure};
use gimli::{DwEhPe, EndianSlice, LittleEndian, Reader, leb128};
use hauberk_elf::read_encoded;
use hauberk_rewrite::{File, distance};
use std::collections::HashSet;
use std::ops::Range;

type Bytes<'data> = EndianSlice<'data, LittleEndian>;
const TYPE_SIZE: usize = 4;
/// The offset of the types is padded to this size, so that it does not depend on itself.
const OFFSET_SIZE: usize = 5;

struct Site {
    /// From the start of the unit.
    code: Range<u64>,
    /// The instruction where it lands.
    pad: Option<usize>,
    action: u64,
}

pub struct Table<'data> {
    sites: Vec<Site>,
    actions: &'data [u8],
    type_encoding: DwEhPe,
    /// In the order of their addresses; 0 catches all.
    types: Vec<u64>,
    lists: &'data [u8],
}

/// How much of the table its call sites reach.
#[derive(Default)]
struct Extent {
    actions: usize,
    types: u64,
    lists: usize,
}

impl<'data> Table<'data> {
    /// An error means that the table is of a kind that cannot be rewritten.
    pub fn read(file: &File<'data>, unit: &Unit) -> Result<Option<Self>> {
        let Some(address) = file.unwind.exception_table_of(unit.address) else {
            return Ok(None);
        };
        let all = Bytes::new(file.image.bytes_from(address), LittleEndian);
        let mut input = all;
        ensure!(
            DwEhPe(input.read_u8()?).is_absent(),
            "its pads have a base of their own"
        );
        let type_encoding = DwEhPe(input.read_u8()?);
        let mut lists = None;
        if !type_encoding.is_absent() {
            let offset = input.read_uleb128()? as usize;
            lists = Some(skip(input, offset)?);
        }
        let site_encoding = DwEhPe(input.read_u8()?);
        let size = input.read_uleb128()? as usize;
        let sites = read_sites(input.split(size)?, site_encoding, unit)?;
        let extent = Extent::find(&sites, input, lists)?;

        let mut table = Self {
            sites,
            actions: &input.slice()[..extent.actions],
            type_encoding,
            types: Vec::new(),
            lists: lists.map_or(&[], |lists| &lists.slice()[..extent.lists]),
        };
        if let Some(lists) = lists {
            let is_narrow = matches!(
                type_encoding.format(),
                gimli::DW_EH_PE_sdata4 | gimli::DW_EH_PE_udata4
            );
            ensure!(
                is_narrow && (table.is_relative() || file.is_fixed()),
                "unknown encoding"
            );
            for back in (1..=extent.types as usize).rev() {
                let offset = lists
                    .offset_from(all)
                    .checked_sub(back.saturating_mul(TYPE_SIZE));
                let offset = offset.context("a type lies outside it")?;
                let value = read_encoded(&mut skip(all, offset)?, type_encoding)?;
                let base = if table.is_relative() && value != 0 {
                    address + offset as u64
                } else {
                    0
                };
                table.types.push(base.wrapping_add(value));
            }
        }
        Ok(Some(table))
    }

    fn is_relative(&self) -> bool {
        self.type_encoding.application() == gimli::DW_EH_PE_pcrel
    }

    /// The table for the rewritten unit, to lie at `address`.
    pub fn write(&self, unit: &Unit, body: &Body, address: u64) -> Result<Vec<u8>> {
        let sites = self.write_sites(unit, body)?;
        let mut rest = vec![gimli::DW_EH_PE_uleb128.0];
        leb128::write::unsigned(&mut rest, sites.len() as u64)?;
        rest.extend(sites.iter().chain(self.actions));
        let mut out = vec![gimli::DW_EH_PE_omit.0, self.type_encoding.0];
        if self.type_encoding.is_absent() {
            return Ok([out, rest].concat());
        }
        let start = address as usize + out.len() + OFFSET_SIZE;
        rest.resize((start + rest.len()).next_multiple_of(TYPE_SIZE) - start, 0);
        for &target in &self.types {
            let is_relative = self.is_relative() && target != 0;
            let from = if is_relative { start + rest.len() } else { 0 };
            rest.extend(distance(from as u64, target)?);
        }
        let more = |byte| if byte + 1 < OFFSET_SIZE { 0x80 } else { 0 };
        out.extend(
            (0..OFFSET_SIZE).map(|byte| (rest.len() >> (7 * byte)) as u8 & 0x7f | more(byte)),
        );
        out.extend(rest.iter().chain(self.lists));
        Ok(out)
    }

    fn write_sites(&self, unit: &Unit, body: &Body) -> Result<Vec<u8>> {
        // An unwinder looks up the last byte of a call.
        let site_of = |&op: &usize| {
            let last = unit
                .ops
                .get(op)
                .map(|op| u64::from(op.offset + u32::from(op.length)) - 1)?;
            let site = self.sites.partition_point(|site| site.code.end <= last);
            self.sites.get(site)?.code.contains(&last).then_some(site)
        };
        let mut out = Vec::new();
        for run in body
            .order
            .chunk_by(|one, other| site_of(one) == site_of(other))
        {
            let (first, last) = (&body.places[run[0]], &body.places[run[run.len() - 1]]);
            let size = last.at + last.size - first.start;
            let Some(site) = site_of(&run[0])
                .filter(|_| size != 0)
                .map(|site| &self.sites[site])
            else {
                continue;
            };
            let pad = site.pad.map_or(0, |pad| body.places[pad].at);
            for number in [first.start.into(), size.into(), pad.into(), site.action] {
                leb128::write::unsigned(&mut out, number)?;
            }
        }
        Ok(out)
    }
}

fn skip(mut bytes: Bytes, count: usize) -> Result<Bytes> {
    bytes.skip(count)?;
    Ok(bytes)
}

fn read_sites(mut input: Bytes, encoding: DwEhPe, unit: &Unit) -> Result<Vec<Site>> {
    let mut sites: Vec<Site> = Vec::new();
    while !input.is_empty() {
        let start = read_encoded(&mut input, encoding)?;
        let code = start..start.saturating_add(read_encoded(&mut input, encoding)?);
        let pad = match read_encoded(&mut input, encoding)? {
            0 => None,
            offset => Some(
                unit.op_at(unit.address.wrapping_add(offset))
                    .context("a pad lies elsewhere")?,
            ),
        };
        ensure!(
            sites.last().is_none_or(|last| last.code.end <= start),
            "its sites are out of order"
        );
        sites.push(Site {
            code,
            pad,
            action: input.read_uleb128()?,
        });
    }
    Ok(sites)
}

impl Extent {
    fn find(sites: &[Site], actions: Bytes, lists: Option<Bytes>) -> Result<Self> {
        let (mut extent, mut seen) = (Self::default(), HashSet::new());
        for site in sites {
            let mut next = (site.action as usize).checked_sub(1);
            while let Some(offset) = next.filter(|&offset| seen.insert(offset)) {
                let mut input = skip(actions, offset)?;
                let filter = input.read_sleb128()?;
                let link = input.offset_from(actions);
                next = match input.read_sleb128()? {
                    0 => None,
                    distance => Some(link.wrapping_add_signed(distance as isize)),
                };
                extent.actions = extent.actions.max(input.offset_from(actions));
                match (u64::try_from(filter), lists) {
                    (Ok(number), _) => extent.types = extent.types.max(number),
                    (Err(_), Some(lists)) => extent.add_list(lists, !filter as usize)?,
                    (Err(_), None) => bail!("it has no lists of types"),
                }
            }
        }
        Ok(extent)
    }

    fn add_list(&mut self, lists: Bytes, offset: usize) -> Result<()> {
        let mut input = skip(lists, offset)?;
        while let number @ 1.. = input.read_uleb128()? {
            self.types = self.types.max(number);
        }
        self.lists = self.lists.max(input.offset_from(lists));
        Ok(())
    }
}
