//! The verdict on `baseline`, in its parts.

use crate::map::{CodeMap, Origin, Region};
use crate::report::{Baseline, Evidence, Part, Verdict};
use crate::require::COOKIES;
use hauberk_elf::{Headers, Kind, Protection, Record};

pub const PIE: &str = "pie";
pub const RELRO: &str = "relro";
pub const NX: &str = "nx";
pub const CANARY: &str = "canary";
pub const STACK_CLASH: &str = "stack-clash";
pub const FORTIFY: &str = "fortify";

/// `unrecorded` counts the functions of which the records say nothing.
pub fn audit(headers: &Headers, map: &CodeMap, unrecorded: usize) -> Baseline {
    let records = Records::new(map, unrecorded);
    let parts = vec![
        from_headers(PIE, pie(headers)),
        from_headers(RELRO, relro(headers)),
        from_headers(NX, nx(headers)),
        records.canary(),
        records.part(STACK_CLASH, |record| record.stack_clash),
        records.fortify(),
    ];
    let verdicts = || parts.iter().map(|part| part.verdict);
    let verdict = if verdicts().all(Verdict::is_met) {
        Verdict::Yes
    } else if verdicts().all(|verdict| verdict.is_met() || verdict == Verdict::Unknown) {
        Verdict::Unknown
    } else if verdicts().any(|verdict| matches!(verdict, Verdict::Yes | Verdict::Partial)) {
        Verdict::Partial
    } else {
        Verdict::No
    };
    Baseline { verdict, parts }
}

fn from_headers(name: &'static str, (verdict, summary): (Verdict, &str)) -> Part {
    Part {
        name,
        verdict,
        evidence: Evidence::Headers,
        summary: summary.into(),
        lacking: Vec::new(),
    }
}

fn pie(headers: &Headers) -> (Verdict, &'static str) {
    match headers.kind {
        Kind::PositionIndependentProgram => (Verdict::Yes, "loads at any address"),
        Kind::FixedProgram => (Verdict::No, "loads at a fixed address"),
        Kind::SharedObject => (Verdict::NotNeeded, "a shared object loads at any address"),
    }
}

fn relro(headers: &Headers) -> (Verdict, &'static str) {
    match (headers.relro, headers.writable_plt_slots) {
        (true, false) => (Verdict::Yes, "the whole GOT becomes read-only"),
        (true, true) => (
            Verdict::Partial,
            "the PLT's slots stay writable; link with -z now",
        ),
        (false, _) => (
            Verdict::No,
            "the GOT stays writable; link with -z relro -z now",
        ),
    }
}

fn nx(headers: &Headers) -> (Verdict, &'static str) {
    match (headers.executable_stack, headers.writable_code) {
        (true, _) => (Verdict::No, "the stack is executable"),
        (false, true) => (
            Verdict::Partial,
            "a segment is both writable and executable",
        ),
        (false, false) => (Verdict::Yes, "neither stack nor data is executable"),
    }
}

/// What the compiler's records say of a file's functions.
pub struct Records<'a> {
    map: &'a CodeMap<'a>,
    recorded: Vec<(&'a Region, &'a Record)>,
    unrecorded: usize,
}

impl<'a> Records<'a> {
    pub fn new(map: &'a CodeMap<'a>, unrecorded: usize) -> Self {
        let recorded = map.regions().filter_map(|region| match &region.origin {
            Origin::Recorded(record) => Some((region, record)),
            _ => None,
        });
        Self {
            map,
            recorded: recorded.collect(),
            unrecorded,
        }
    }

    fn canary(&self) -> Part {
        let mut part = self.part(CANARY, |record| record.stack_protector || record.canary);
        let canaries = self.count(|record| record.canary);
        if part.verdict == Verdict::Yes && canaries == 0 {
            part.verdict = Verdict::NotNeeded;
        }
        if !matches!(part.verdict, Verdict::No | Verdict::Unknown) {
            part.summary += &format!("; {canaries} needed a canary");
        }
        part
    }

    pub fn cookies(&self) -> Part {
        let mut part = self.part(COOKIES, |record| record.has(Protection::Cookies));
        if !matches!(part.verdict, Verdict::No | Verdict::Unknown) {
            let cookies = self.count(|record| record.cookie);
            part.summary += &format!("; {cookies} needed a cookie");
        }
        part
    }

    fn count(&self, has: impl Fn(&Record) -> bool) -> usize {
        (self.recorded.iter().filter(|(_, record)| has(record))).count()
    }

    fn fortify(&self) -> Part {
        let mut part = self.part(FORTIFY, |record| record.fortify_level > 0);
        let levels = self.recorded.iter().map(|(_, record)| record.fortify_level);
        if let Some(lowest) = levels.filter(|&level| level > 0).min() {
            part.summary += &format!("; lowest level {lowest}");
        }
        part
    }

    pub fn part(&self, name: &'static str, has: impl Fn(&Record) -> bool) -> Part {
        let lacking = self.recorded.iter().filter(|(_, record)| !has(record));
        let having = self.recorded.len() - lacking.clone().count();
        let total = self.recorded.len() + self.unrecorded;
        let verdict = match having {
            _ if total == 0 => Verdict::NotNeeded,
            _ if self.recorded.is_empty() => Verdict::Unknown,
            0 => Verdict::No,
            _ if having == total => Verdict::Yes,
            _ => Verdict::Partial,
        };
        let mut summary = format!("on in {having} of {total} functions");
        if verdict == Verdict::Unknown {
            summary = "no function has a record".into();
        } else if self.unrecorded > 0 {
            summary += &format!("; no record of {}", self.unrecorded);
        }
        let lacking = lacking
            .filter(|_| having > 0)
            .map(|(region, _)| self.map.identify(region));
        Part {
            name,
            verdict,
            evidence: Evidence::Record,
            summary,
            lacking: lacking.collect(),
        }
    }
}
