//! How much of a file's system calls its signatures cover, as `hauberk sign` prints it.

use crate::options::arity;
use crate::{Argument, Format, Reason, Signed, call_name};
use hauberk_host::files::shown;
use hauberk_signature::compact::Carrier;
use serde::Serialize;
use std::path::Path;

const FULL_TAG_BITS: u32 = 32;

#[derive(Serialize)]
pub struct Coverage {
    pub file: String,
    pub format: Format,
    pub summary: Summary,
    pub sites: Vec<SiteReport>,
    /// Bytes among the code that decode as a system call, but seem to be data and were left alone.
    pub look_alikes: Vec<u64>,
    /// It calls libc's `syscall` with numbers that were not found.
    pub passes_unknown_numbers: bool,
}

#[derive(Serialize)]
pub struct Summary {
    pub sites: usize,
    /// With at least one signature.
    pub signed_sites: usize,
    pub run_time_sites: usize,
    /// Whose number is no longer in the code. Only the full format erases any.
    pub erased_numbers: usize,
    pub signatures: usize,
    /// Of the signed calls at sites with no run-time number.
    pub arguments: usize,
    pub covered_arguments: usize,
}

#[derive(Serialize)]
pub struct SiteReport {
    pub address: u64,
    pub run_time_number: bool,
    pub number_erased: bool,
    pub signed: Vec<SignedCall>,
    pub unsigned: Vec<UnsignedCall>,
}

#[derive(Serialize)]
pub struct SignedCall {
    pub name: String,
    pub number: u32,
    pub tag_bits: u32,
    /// One for each that the call has. `None` is not covered.
    pub arguments: Vec<Option<Covered>>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Covered {
    Value(i64),
    /// Escaped.
    String(String),
}

#[derive(Serialize)]
pub struct UnsignedCall {
    pub name: String,
    pub number: u32,
    pub reason: Reason,
}

impl Coverage {
    pub fn of(path: &Path, signed: &Signed) -> Self {
        let report = |site: &crate::Site| SiteReport {
            address: site.address,
            run_time_number: site.is_open,
            number_erased: site.is_number_erased,
            signed: (site.calls.iter().map(|call| describe(call, signed.format))).collect(),
            unsigned: (site.unsigned.iter())
                .map(|&(number, reason)| UnsignedCall {
                    name: call_name(number),
                    number,
                    reason,
                })
                .collect(),
        };
        let sites: Vec<SiteReport> = signed.sites.iter().map(report).collect();
        let fixed = sites.iter().filter(|site| !site.run_time_number);
        let arguments = (fixed.clone().flat_map(|site| &site.signed)).flat_map(|c| &c.arguments);
        Self {
            file: shown(path),
            format: signed.format,
            summary: Summary {
                sites: sites.len(),
                signed_sites: sites.iter().filter(|s| !s.signed.is_empty()).count(),
                run_time_sites: sites.len() - fixed.count(),
                erased_numbers: sites.iter().filter(|site| site.number_erased).count(),
                signatures: sites.iter().map(|site| site.signed.len()).sum(),
                arguments: arguments.clone().count(),
                covered_arguments: arguments.flatten().count(),
            },
            sites,
            look_alikes: signed.look_alikes.clone(),
            passes_unknown_numbers: false,
        }
    }
}

fn describe(call: &crate::Call, format: Format) -> SignedCall {
    let cover = |argument: &Argument| match argument {
        Argument::Free => None,
        Argument::Value(value) => Some(Covered::Value(*value as i64)),
        Argument::String(text) => Some(Covered::String(hauberk_elf::escape(text.to_bytes()))),
    };
    let arguments = call.arguments.iter().take(arity(call.number).unwrap_or(0));
    SignedCall {
        name: call_name(call.number),
        number: call.number,
        tag_bits: match format {
            Format::Compact => Carrier::of(call.number).map_or(0, Carrier::bits),
            Format::Full => FULL_TAG_BITS,
        },
        arguments: arguments.map(cover).collect(),
    }
}
