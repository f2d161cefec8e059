//! Writes a rewritten function's exception table. Only the call sites change, but the rest must
//! follow them.

use crate::body::Body;
use crate::units::Unit;
use anyhow::{Result, ensure};
use gimli::leb128;
use hauberk_code::{CallSite, ExceptionTable, Handlers};
use hauberk_isa::Decoded;
use hauberk_rewrite::{File, distance};

/// The offset of the types is padded to this size, so that it does not depend on itself.
const OFFSET_SIZE: usize = 5;

pub struct Table<'data> {
    old: ExceptionTable<'data>,
    handlers: Handlers<'data>,
}

impl<'data> Table<'data> {
    /// An error means that the table is of a kind that cannot be rewritten.
    pub fn read(file: &File<'data>, unit: &Unit) -> Result<Option<Self>> {
        let Some(old) = file.unwind.exception_table(&file.image, unit.address)? else {
            return Ok(None);
        };
        let lands_here = |site: &CallSite| {
            site.landing_pad == 0 || unit.ops.index_of(site.landing_pad).is_some()
        };
        ensure!(
            !old.is_shared && old.sites.iter().all(lands_here),
            "its pads may lie elsewhere"
        );
        ensure!(
            (old.sites).is_sorted_by(|one, next| one.code.end <= next.code.start),
            "its sites are out of order"
        );
        let handlers = old.handlers()?;
        let table = Self { old, handlers };
        ensure!(
            table.old.type_encoding.is_absent() || table.is_relative() || file.image.is_fixed(),
            "the loader changes its types"
        );
        Ok(Some(table))
    }

    fn is_relative(&self) -> bool {
        self.old.type_encoding.application() == gimli::DW_EH_PE_pcrel
    }

    /// The table for the rewritten unit, to lie at `address`.
    pub fn write(&self, unit: &Unit, body: &Body, address: u64) -> Result<Vec<u8>> {
        let sites = self.write_sites(unit, body)?;
        let mut rest = vec![gimli::DW_EH_PE_uleb128.0];
        leb128::write::unsigned(&mut rest, sites.len() as u64)?;
        rest.extend(sites.iter().chain(self.handlers.actions));
        let mut out = vec![gimli::DW_EH_PE_omit.0, self.old.type_encoding.0];
        if self.old.type_encoding.is_absent() {
            return Ok([out, rest].concat());
        }
        let start = address as usize + out.len() + OFFSET_SIZE;
        let types = (start + rest.len()).next_multiple_of(ExceptionTable::TYPE_SIZE);
        rest.resize(types - start, 0);
        for &target in &self.handlers.types {
            let is_relative = self.is_relative() && target != 0;
            let from = if is_relative { start + rest.len() } else { 0 };
            rest.extend(distance(from as u64, target)?);
        }
        let more = |byte| if byte + 1 < OFFSET_SIZE { 0x80 } else { 0 };
        out.extend(
            (0..OFFSET_SIZE).map(|byte| (rest.len() >> (7 * byte)) as u8 & 0x7f | more(byte)),
        );
        out.extend(rest.iter().chain(self.handlers.lists));
        Ok(out)
    }

    fn write_sites(&self, unit: &Unit, body: &Body) -> Result<Vec<u8>> {
        let sites = &self.old.sites;
        // An unwinder looks up the last byte of a call.
        let site_of = |&op: &usize| {
            let last = unit.ops.get(op)?.end() - 1;
            let site = sites.partition_point(|site| site.code.end <= last);
            sites.get(site)?.code.contains(&last).then_some(site)
        };
        let mut out = Vec::new();
        for run in body.order.chunk_by(|a, b| site_of(a) == site_of(b)) {
            let (first, last) = (&body.places[run[0]], &body.places[run[run.len() - 1]]);
            let size = last.at + last.size - first.start;
            let Some(site) = site_of(&run[0]).filter(|_| size != 0) else {
                continue;
            };
            let pad = unit.ops.index_of(sites[site].landing_pad);
            let pad = pad.map_or(0, |pad| body.places[pad].at);
            let [start, size, pad] = [first.start, size, pad].map(u64::from);
            for number in [start, size, pad, sites[site].action] {
                leb128::write::unsigned(&mut out, number)?;
            }
        }
        Ok(out)
    }
}
