//! The two steps of signing: rewriting a file with blank tags, and filling them in.

use crate::dispatch::Job;
use crate::note::{self, Note};
use crate::options::{Format, NUMBER_LIMIT, Options};
use crate::site::{Reason, Site};
use crate::{compact, full};
use anyhow::{Context, Result};
use hauberk_rewrite::{Program, Rewriter};
use hauberk_signature::full::Order;
use hauberk_signature::{Key, calls};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::Range;

/// Ends a stored [`Prepared`]. Its number changes whenever the same input would give other bytes.
const STORED_MARK: &[u8] = b"hauberk-prepared 1";
const CORRUPT: &str = "the prepared file is corrupt or of another version; delete it";

/// glibc and musl have every thread change its ids, by a signal whose handler reads the call from a
/// structure. No analysis of registers sees through that.
const SET_IDS: [&str; 7] = [
    "setuid",
    "setgid",
    "setreuid",
    "setregid",
    "setresuid",
    "setresgid",
    "setgroups",
];

/// A rewritten file that lacks only what depends on the key. It holds no secret.
#[derive(Clone)]
pub struct Prepared {
    bytes: Vec<u8>,
    plan: Plan,
}

#[derive(Clone, Serialize, Deserialize)]
struct Plan {
    format: Format,
    sites: Vec<Site>,
    look_alikes: Vec<u64>,
    stubs: Range<u64>,
    key_id_offset: Option<u64>,
}

pub struct Signed {
    pub bytes: Vec<u8>,
    pub format: Format,
    pub sites: Vec<Site>,
    /// Bytes among the code that decode as `syscall`, but seem to be data and were left alone.
    pub look_alikes: Vec<u64>,
    /// The addresses of all stubs.
    pub stubs: Range<u64>,
}

/// Analyses and rewrites a file. The same input always gives the same result.
pub fn prepare(bytes: &[u8], options: &Options) -> Result<Prepared> {
    let original = hauberk_rewrite::original(bytes)?;
    let bytes = original.as_deref().unwrap_or(bytes);
    let program = Program::analyse(bytes)?;
    let mut plan = Plan {
        format: options.format,
        sites: Vec::new(),
        look_alikes: program.look_alikes().to_vec(),
        stubs: 0..0,
        key_id_offset: None,
    };
    if program.sites().is_empty() {
        let bytes = bytes.to_vec();
        return Ok(Prepared { bytes, plan });
    }

    let mut rewriter = Rewriter::new(&program)?;
    for site in program.sites() {
        let job = Job {
            program: &program,
            site,
            numbers: wanted(site, options).into_iter().collect(),
        };
        plan.sites.push(write_stub(&mut rewriter, job, options)?);
    }
    plan.stubs = rewriter.stubs();
    let note = Note {
        key_id: Default::default(),
        stubs: rewriter.stubs(),
        options: options.clone(),
    };
    let rewritten = rewriter.finish(note::TYPE, &note.to_bytes())?;
    plan.key_id_offset = Some((rewritten.note_offset + note::KEY_ID_OFFSET) as u64);
    for site in &mut plan.sites {
        let in_calls = (site.calls.iter_mut()).flat_map(|c| [&mut c.end_offset, &mut c.tag_offset]);
        for place in in_calls.chain(site.exchanges.iter_mut().flatten()) {
            *place = rewritten.offset_of(*place) as u64;
        }
    }
    let bytes = rewritten.bytes;
    Ok(Prepared { bytes, plan })
}

fn wanted(site: &hauberk_rewrite::Site, options: &Options) -> BTreeSet<u32> {
    let mut numbers = site.numbers.known.clone();
    if site.numbers.is_open {
        numbers.extend(options.listed.range(..NUMBER_LIMIT));
    }
    if site.reads_request {
        let family = SET_IDS.into_iter().filter_map(calls::by_name);
        numbers.extend(family.map(|call| call.number));
    }
    numbers
}

fn write_stub(rewriter: &mut Rewriter, mut job: Job, options: &Options) -> Result<Site> {
    let reason = |number: u32| match options.format {
        _ if number >= NUMBER_LIMIT => Some(Reason::NoRoom),
        _ if options.denied.contains(&number) => Some(Reason::Denied),
        Format::Compact if !compact::has_room(&job, number) => Some(Reason::NoRoom),
        _ => None,
    };
    let (mut signed, mut unsigned) = (Vec::new(), Vec::new());
    for &number in &job.numbers {
        match reason(number) {
            Some(reason) => unsigned.push((number, reason)),
            None => signed.push(number),
        }
    }
    job.numbers = signed;
    let mut site = Site {
        address: job.site.address,
        is_open: job.site.numbers.is_open,
        stub: None,
        calls: Vec::new(),
        unsigned,
        exchanges: None,
    };
    if !job.numbers.is_empty() {
        site.stub = Some(rewriter.divert(job.site, |asm| {
            (site.calls, site.exchanges) = match options.format {
                Format::Compact => (compact::write(&job, asm)?, None),
                Format::Full => full::write(&job, asm).map(|(calls, at)| (calls, Some(at)))?,
            };
            Ok(())
        })?);
    }
    Ok(site)
}

impl Prepared {
    pub fn sites(&self) -> &[Site] {
        &self.plan.sites
    }

    /// The file, with blanks for all that depends on the key.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What to write into the blanks, by offset.
    pub fn blanks(&self, key: &Key) -> Result<Vec<(u64, Vec<u8>)>> {
        let mut blanks = Vec::new();
        blanks.extend((self.plan.key_id_offset).map(|offset| (offset, key.id().to_vec())));
        for site in &self.plan.sites {
            let order = site.exchanges.map(|offsets| {
                let order = Order::draw(key, site.address);
                blanks.extend(offsets.into_iter().zip(full::exchanges(order)));
                order
            });
            for call in &site.calls {
                let tag = match order {
                    Some(order) => call.full_claim(order).sign(key),
                    None => call.compact_claim().map(|claim| claim.tag(key)),
                };
                blanks.push((
                    call.tag_offset,
                    tag.context(CORRUPT)?.to_le_bytes().to_vec(),
                ));
            }
        }
        Ok(blanks)
    }

    pub fn sign(mut self, key: &Key) -> Result<Signed> {
        for (offset, bytes) in self.blanks(key)? {
            let rest = self.bytes.get_mut(offset as usize..);
            let blank = rest.and_then(|rest| rest.get_mut(..bytes.len()));
            blank.context(CORRUPT)?.copy_from_slice(&bytes);
        }
        Ok(Signed {
            bytes: self.bytes,
            format: self.plan.format,
            sites: self.plan.sites,
            look_alikes: self.plan.look_alikes,
            stubs: self.plan.stubs,
        })
    }

    /// For a cache: the file, the plan, the file's size, and a mark.
    pub fn to_stored(&self) -> Result<Vec<u8>> {
        let plan = postcard::to_stdvec(&self.plan)?;
        let size = (self.bytes.len() as u64).to_le_bytes();
        Ok([&self.bytes[..], &plan, &size, STORED_MARK].concat())
    }

    pub fn from_stored(mut bytes: Vec<u8>) -> Result<Self> {
        let read = || {
            let (rest, size) = bytes.strip_suffix(STORED_MARK)?.split_last_chunk()?;
            let size = u64::from_le_bytes(*size) as usize;
            Some((size, postcard::from_bytes(rest.get(size..)?).ok()?))
        };
        let (size, plan) = read().context(CORRUPT)?;
        bytes.truncate(size);
        Ok(Self { bytes, plan })
    }
}
