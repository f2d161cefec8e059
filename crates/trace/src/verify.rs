//! Decides whether a thread may make the call at whose entry it stands.

use crate::memory::{Access, Mapping, PAGE, Source, Space};
use crate::rules::Call;
use crate::{Fault, Tid};
use hauberk_host::ptrace::{self, Registers};
use hauberk_signature::Key;
use hauberk_signature::calls::{ARCHITECTURE, FOREIGN_NUMBERS};
use hauberk_signature::full::{self, Argument, Claim, Cover, Descriptor, MAX_STRING};
use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::io;
use std::ops::Range;

/// A call that may be made.
pub struct Verified {
    pub call: Call,
    /// The pages of its covered strings.
    pub strings: Vec<Range<u64>>,
}

pub enum Failure {
    Fault(Fault),
    /// Another thread's call may be changing a string. Try again when that is over.
    Busy,
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Failure {
        Failure::Fault(fault)
    }
}

impl From<io::Error> for Failure {
    fn from(_: io::Error) -> Failure {
        Fault::Unreadable.into()
    }
}

impl Verified {
    /// The call as it stands in the registers.
    pub fn plain(registers: &Registers) -> Verified {
        let call = Call {
            number: registers.selector() as u32,
            arguments: registers.arguments(),
        };
        let strings = Vec::new();
        Verified { call, strings }
    }
}

pub struct Verifier {
    key: Key,
    /// By offset and signature. Only valid ones get in, so the signed files bound its size.
    cache: HashMap<(u64, u64), Claim>,
}

impl Verifier {
    pub fn new(key: Key) -> Verifier {
        let cache = HashMap::new();
        Verifier { key, cache }
    }

    pub fn verify(
        &mut self,
        thread: Tid,
        space: &mut Space,
        registers: &Registers,
    ) -> Result<Verified, Failure> {
        let (signature, address) = (registers.selector(), registers.address());
        // The instruction may be the last of its mapping.
        let site = space.find(thread, address.wrapping_sub(1))?;
        if !full::is_signature(signature) {
            return Ok(exempt(Verified::plain(registers), site)?);
        }

        let Some(site) = site.filter(|site| site.source != Source::Vdso) else {
            let claimed = Descriptor::open(&self.key, signature).map(|it| it.number);
            return Err(Fault::WrongSignature(claimed).into());
        };
        let offset = site.offset.wrapping_add(address - site.range.start);
        let cached = self.cache.get(&(offset, signature));
        let descriptor = match cached {
            Some(claim) => claim.descriptor(),
            None => Descriptor::open(&self.key, signature).ok_or(Fault::WrongSignature(None))?,
        };

        let Descriptor { number, order, .. } = descriptor;
        let arguments = order.restore(registers.arguments());
        let mut strings = Vec::new();
        let mut claim = Claim {
            number,
            order,
            offset,
            arguments: Default::default(),
        };
        for (index, value) in arguments.into_iter().enumerate() {
            claim.arguments[index] = match descriptor.coverage[index] {
                Cover::Free => Argument::Free,
                Cover::Value => Argument::Value(value),
                // Most likely the descriptor is noise, from another key.
                Cover::String if !full::is_string(number, index) => {
                    return Err(Fault::WrongSignature(None).into());
                }
                Cover::String => {
                    let text = constant_string(thread, space, &site, value)?;
                    let text = text.ok_or(Fault::LooseString(number))?;
                    strings.push(pages(value, text.count_bytes() + 1));
                    Argument::String(text)
                }
            };
        }

        if cached != Some(&claim) {
            if claim.sign(&self.key) != Some(signature) {
                return Err(Fault::WrongSignature(Some(number)).into());
            }
            self.cache.insert((offset, signature), claim);
        }
        let call = Call { number, arguments };
        Ok(Verified { call, strings })
    }
}

/// Passes the plain calls that no site can sign.
fn exempt(plain: Verified, site: Option<Mapping>) -> Result<Verified, Fault> {
    let call = plain.call;
    let in_vdso = site.is_some_and(|site| site.source == Source::Vdso);
    // A restart can only resume a call that was verified.
    if call.is(libc::SYS_restart_syscall) || in_vdso && call.is_fallback() {
        Ok(plain)
    } else if FOREIGN_NUMBERS.contains(&call.number) {
        Err(Fault::Foreign(ARCHITECTURE, call.number))
    } else {
        Err(Fault::Unsigned(call.number))
    }
}

fn pages(start: u64, size: usize) -> Range<u64> {
    start / PAGE * PAGE..start.saturating_add(size as u64 + PAGE - 1) / PAGE * PAGE
}

/// The string at an address, if all of it lies in a read-only part of the site's own file. Any
/// other file could be one that the process writes to.
fn constant_string(
    thread: Tid,
    space: &mut Space,
    site: &Mapping,
    address: u64,
) -> Result<Option<CString>, Failure> {
    if space.is_busy(Access::Change, &pages(address, MAX_STRING)) {
        return Err(Failure::Busy);
    }
    let home = space.find(thread, address)?;
    let Some(home) = home.filter(|home| home.source == site.source) else {
        return Ok(None);
    };
    // Aligned words do not reach into the next page.
    const WORD: u64 = 8;
    let before = (address % WORD) as usize;
    let end = home.range.end.min(address + MAX_STRING as u64);
    let mut bytes = Vec::new();
    for word in (address - before as u64..end).step_by(WORD as usize) {
        bytes.extend(ptrace::peek(thread, word)?);
        if let Ok(text) = CStr::from_bytes_until_nul(&bytes[before..]) {
            return Ok(Some(text.into()));
        }
    }
    Ok(None)
}
