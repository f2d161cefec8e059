//! The verdicts that rest on the compiler's records alone.

use super::Subject;
use crate::report::{Check, Evidence, Finding, Status};
use crate::{CheckId, Rule};
use hauberk_elf::{Protection, Record};

pub fn judge(subject: &Subject, id: CheckId, protection: Protection) -> Check {
    let check = subject.tally(id, Evidence::Record, |_, record| {
        match record {
            None => Status::NoRecord,
            Some(record) if !record.has(protection) => Status::Off,
            Some(record) if id == CheckId::Pointers && record.recovers(Protection::Pointers) => {
                Status::Recover
            }
            Some(_) => Status::Recorded,
        }
        .into()
    });
    let summary = check.spread();
    subject.conclude(check, summary)
}

/// `weaker` adds the figures, once it is known which types are open.
pub fn pointers(subject: &Subject) -> Check {
    let has = |record: &Record| record.has(Protection::Pointers);
    let mut check = judge(subject, CheckId::Pointers, Protection::Pointers);
    let (mut protected, mut strict) = (0, 0);
    for (index, record) in subject.records().filter(|(_, record)| has(record)) {
        protected += 1;
        strict += u64::from(record.strict);
        if record.foreign_sites > 0 {
            let detail = format!("{} of {}", record.foreign_sites, record.pointer_checks);
            check.findings.push(Finding {
                function: Some(index),
                ..Rule::ForeignSites.about(detail)
            });
        }
    }
    if protected > 0 {
        check.counts.insert("strict", strict);
    }
    if strict > 0 {
        (check.notes).push(format!("strict: {strict} of {protected} functions"));
    }
    check
}
