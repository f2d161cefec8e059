//! The verdicts that rest on the compiler's records alone.

use super::Subject;
use crate::report::{Check, Evidence, Finding, Status};
use crate::{CheckId, Rule};
use hauberk_elf::{Protection, Record};

pub fn judge(subject: &Subject, id: CheckId, has: impl Fn(&Record) -> bool) -> Check {
    let check = subject.tally(id, Evidence::Record, |_, record| {
        match record {
            None => Status::NoRecord,
            Some(record) if !has(record) => Status::Off,
            Some(record) if record.recover && id == CheckId::Pointers => Status::Recover,
            Some(_) => Status::Recorded,
        }
        .into()
    });
    let summary = check.spread();
    subject.conclude(check, summary)
}

pub fn pointers(subject: &Subject) -> Check {
    let has = |record: &Record| record.has(Protection::Pointers);
    let mut check = judge(subject, CheckId::Pointers, has);
    let (mut protected, mut strict, mut checks, mut foreign) = (0, 0, 0, 0);
    let mut bound = "";
    for (index, record) in subject.records().filter(|(_, record)| has(record)) {
        protected += 1;
        strict += u64::from(record.strict);
        checks += u64::from(record.pointer_checks);
        foreign += u64::from(record.foreign_sites);
        if record.pointer_checks == Record::HIGHEST_COUNT {
            bound = "at least ";
        }
        if record.foreign_sites > 0 {
            let detail = format!("{} of {}", record.foreign_sites, record.pointer_checks);
            check.findings.push(Finding {
                function: Some(index),
                detail: Some(detail),
                ..Rule::ForeignSites.into()
            });
        }
    }
    if protected > 0 {
        let percent = 100.0 * foreign as f64 / checks.max(1) as f64;
        (check.notes).push(format!(
            "checks: {bound}{checks}; foreign sites: {foreign} ({percent:.1}%)"
        ));
        (check.counts).extend([
            ("checks", checks),
            ("foreign-sites", foreign),
            ("strict", strict),
        ]);
    }
    if strict > 0 {
        (check.notes).push(format!("strict: {strict} of {protected} functions"));
    }
    check
}
