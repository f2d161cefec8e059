//! The verdict on `pointers`, from a proof of each function. `weaker` adds its figures, once it is
//! known which types are open.

use super::{Outcome, Subject};
use crate::report::{Check, Evidence, Finding, Status};
use crate::{CheckId, Rule};
use hauberk_elf::Protection;

/// `outcomes` has one for each region, unless no function has the protection in today's form.
pub fn judge(subject: &Subject, outcomes: Option<&[Outcome]>) -> Check {
    let mut check = subject.tally(CheckId::Pointers, Evidence::Code, |index, record| {
        match (record, outcomes) {
            (_, Some(outcomes)) => subject.with_switch(index, outcomes[index]),
            (None, _) => Status::NoRecord.into(),
            (Some(record), _) if !record.has(Protection::Pointers) => Status::Off.into(),
            _ => Status::Undecided.into(),
        }
    });
    let mut summary = check.share_verified();
    if outcomes.is_none() {
        check.ask_to_rebuild(&mut summary);
    }
    let mut check = subject.conclude(check, summary);
    add_figures(subject, &mut check);
    check
}

fn add_figures(subject: &Subject, check: &mut Check) {
    let (mut protected, mut strict, mut tables, mut arrivals) = (0, 0, 0, 0);
    for (index, record) in (subject.records()).filter(|(_, it)| it.has(Protection::Pointers)) {
        protected += 1;
        strict += u64::from(record.strict);
        tables += subject.traits[index].pointers.tables;
        arrivals += subject.traits[index].pointers.arrivals;
        if record.foreign_sites > 0 {
            let detail = format!("{} of {}", record.foreign_sites, record.pointer_checks);
            check.findings.push(Finding {
                function: Some(index),
                ..Rule::ForeignSites.about(detail)
            });
        }
    }
    if protected > 0 {
        check.counts.extend([
            ("strict", strict),
            ("claimed-tables", tables),
            ("claimed-arrivals", arrivals),
        ]);
    }
    if tables + arrivals > 0 {
        check.notes.push(format!(
            "on the compiler's word: read-only tables: {tables}; pointers handed over in memory: {arrivals}"
        ));
    }
    if strict > 0 {
        (check.notes).push(format!("strict: {strict} of {protected} functions"));
    }
}
