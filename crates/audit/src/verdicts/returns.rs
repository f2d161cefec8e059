//! The verdict on `returns`, from a proof of each function.

use super::{Outcome, Subject};
use crate::CheckId;
use crate::musl::Musl;
use crate::report::{Check, Evidence, Status};
use std::collections::BTreeMap;

/// `outcomes` has one for each region, if any has a record. They prove nothing of an outdated file.
pub fn judge(subject: &Subject, outcomes: &[Outcome], is_outdated: bool) -> Check {
    let mut methods: BTreeMap<&str, u64> = BTreeMap::new();
    let mut check = subject.tally(CheckId::Returns, Evidence::Code, |index, record| {
        let Some(record) = record else {
            return Status::NoRecord.into();
        };
        let outcome = subject.with_switch(index, outcomes[index]);
        if is_outdated && !matches!(outcome.status, Status::Off | Status::Exempt) {
            return Status::Undecided.into();
        }
        if outcome.status == Status::Verified {
            *methods.entry(record.method.name()).or_default() += 1;
        }
        outcome
    });
    let mut summary = check.share_verified();
    if is_outdated {
        check.ask_to_rebuild(&mut summary);
    }
    if subject.has_foreign_library() && check.count(&[Status::NoRecord]) > 0 {
        summary +=
            "; a static program holds the C library, which has no record and is not protected";
    }
    if !methods.is_empty() {
        let each = methods
            .iter()
            .map(|(name, count)| format!("{count} {name}"));
        (check.notes).push(format!("by method: {}", Vec::from_iter(each).join(", ")));
    }
    let library = subject.musl.as_ref().and_then(Musl::note);
    check.notes.extend(library.map(String::from));
    check.counts.extend(methods);
    subject.conclude(check, summary)
}
