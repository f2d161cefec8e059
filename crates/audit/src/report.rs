//! The result of auditing one file. Its JSON form is these types, serialised.

use crate::finding::Fault;
use hauberk_elf::{Kind, Method};
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Yes,
    Partial,
    No,
    NotNeeded,
    Unknown,
}

impl Verdict {
    pub fn is_met(self) -> bool {
        matches!(self, Self::Yes | Self::NotNeeded)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Yes => "yes",
            Self::Partial => "partial",
            Self::No => "no",
            Self::NotNeeded => "not needed",
            Self::Unknown => "unknown",
        })
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub kind: &'static str,
    pub returns: Returns,
    pub pointers: Pointers,
    pub jitter: Part,
    pub zero: Part,
    pub cookies: Part,
    pub diversify: Part,
    pub baseline: Baseline,
}

pub(crate) fn describe_kind(kind: Kind, is_static: bool) -> &'static str {
    match kind {
        Kind::SharedObject => "shared object",
        _ if is_static => "static program",
        _ => "program",
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Identity {
    /// Demangled, and safe to print. A stripped file has few names.
    pub name: Option<String>,
    pub address: u64,
    pub size: u64,
}

impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.name {
            Some(name) => formatter.write_str(name),
            None => write!(formatter, "code at {:#x}", self.address),
        }
    }
}

/// How one function's returns came out, the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// The code does not do what the record says.
    Failed,
    Undecided,
    Exempt,
    /// Checked, but it goes on after a violation.
    Recover,
    /// Compiled without `returns`.
    Off,
    NoRecord,
    Verified,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Undecided => "undecided",
            Self::Exempt => "exempt",
            Self::Recover => "recover",
            Self::Off => "off",
            Self::NoRecord => "no-record",
            Self::Verified => "verified",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Function {
    #[serde(flatten)]
    pub identity: Identity,
    pub status: Status,
    #[serde(serialize_with = "method_name")]
    pub method: Option<Method>,
    pub finding: Option<Fault>,
}

fn method_name<S: Serializer>(method: &Option<Method>, serializer: S) -> Result<S::Ok, S::Error> {
    method.map(Method::name).serialize(serializer)
}

#[derive(Debug, Serialize)]
pub struct Returns {
    pub verdict: Verdict,
    pub summary: String,
    /// How many functions have each status.
    pub counts: BTreeMap<Status, usize>,
    /// How many of the verified functions use each method.
    pub methods: BTreeMap<&'static str, usize>,
    /// Code that is counted apart.
    pub toolchain_bytes: u64,
    pub runtime_bytes: u64,
    /// By status, then by address.
    pub functions: Vec<Function>,
}

#[derive(Debug, Serialize)]
pub struct Pointers {
    pub verdict: Verdict,
    pub evidence: Evidence,
    pub summary: String,
    /// How many functions have the protection.
    pub protected: usize,
    /// How many of those follow the strict rules.
    pub strict: usize,
    /// How many of those go on after a violation.
    pub recover: usize,
    pub no_record: usize,
    pub checks: u64,
    /// The checks that also accept a pointer without a tag.
    pub foreign_sites: u64,
    /// From 0 to 1.
    pub foreign_share: f64,
    /// No function has more checks than its record can count.
    pub counts_are_exact: bool,
    /// Where only some recorded functions lack it: those. A record does not say why.
    pub exempt: Vec<Identity>,
}

#[derive(Debug, Serialize)]
pub struct Baseline {
    pub verdict: Verdict,
    pub parts: Vec<Part>,
}

/// What a verdict rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Headers,
    /// The compiler's word, which is not held against the code.
    Record,
}

#[derive(Debug, Serialize)]
pub struct Part {
    pub name: &'static str,
    pub verdict: Verdict,
    pub evidence: Evidence,
    pub summary: String,
    /// Where only some recorded functions lack it: those.
    pub lacking: Vec<Identity>,
}
