//! The verdict on `stack-clash`, from how each function grows its frame.

use super::{Outcome, Subject};
use crate::report::{Check, Evidence, Status, Verdict};
use crate::{CheckId, Rule};
use hauberk_elf::Protection;

pub fn judge(subject: &Subject) -> Check {
    let mut check = subject.tally(CheckId::StackClash, Evidence::Code, |index, record| {
        let frame = &subject.traits[index].frame;
        // The shift of `jitter` is variable, but less than a page.
        let has_jitter = record.is_some_and(|record| record.has(Protection::Jitter));
        let variable = frame
            .variable
            .filter(|_| !frame.probes_in_loop && !has_jitter);
        let fault = (frame.leap.map(|at| Rule::UnprobedFrame.at(at)))
            .or(variable.map(|at| Rule::UnprobedAlloca.at(at)));
        match (record, fault) {
            (Some(record), _) if !record.stack_clash && !record.is_assembly() => Status::Off.into(),
            (Some(_), Some(fault)) => Outcome::broken(fault),
            (None, Some(fault)) => subject.lacking(index, fault),
            (_, None) if frame.probes => Status::Verified.into(),
            (_, None) => Status::NotNeeded.into(),
        }
    });
    let probing = check.count(&[Status::Verified]);
    let needing = probing + check.count(&[Status::Missing, Status::Failed]);
    check.summary = match check.verdict {
        Verdict::NotNeeded => "no frame grows by more than a page".into(),
        _ if check.count(&[Status::Off]) > 0 => check.spread(),
        _ => format!("probes in {probing} of the {needing} functions that need them"),
    };
    check
}
