//! The verdicts that rest on the compiler's records alone.

use super::Subject;
use crate::CheckId;
use crate::report::{Check, Evidence, Status};
use hauberk_elf::Protection;

pub fn judge(subject: &Subject, id: CheckId, protection: Protection) -> Check {
    let check = subject.tally(id, Evidence::Record, |_, record| {
        match record {
            None => Status::NoRecord,
            // It has no variable to zero, and no frame to move.
            Some(record) if record.is_assembly() && protection != Protection::Diversify => {
                Status::NotNeeded
            }
            Some(record) if !record.has(protection) => Status::Off,
            Some(_) => Status::Recorded,
        }
        .into()
    });
    let summary = check.spread();
    subject.conclude(check, summary)
}
