//! The verdicts on `canary` and `cookies`, from a proof of each function that has one.

use super::{Outcome, Subject};
use crate::report::{Check, Evidence, Status, Verdict};
use crate::{CheckId, Rule};
use hauberk_elf::{Protection, Record};
use std::ops::Range;

const HAVING: [Status; 3] = [Status::Verified, Status::Recover, Status::Failed];

/// `proofs` has one for each function that claims a canary, or reads the guard word.
pub fn cookies(subject: &Subject, proofs: &[Option<Outcome>]) -> Check {
    let mut check = subject.tally(
        CheckId::Cookies,
        Evidence::Code,
        |index, record| match record {
            None => Status::NoRecord.into(),
            Some(record) if !record.has(Protection::Cookies) => Status::Off.into(),
            Some(_) => proofs[index].unwrap_or(Status::NotNeeded.into()),
        },
    );
    let needing = subject
        .records()
        .filter(|(_, record)| record.cookie)
        .count();
    let summary = format!("{}; {needing} needed a cookie", check.spread());
    note_choice(&mut check, subject, |record| {
        record.has(Protection::Cookies)
    });
    subject.conclude(check, summary)
}

/// In a static program, `own_code` is what is not the C library's, if that can be told.
pub fn canary(subject: &Subject, proofs: &[Option<Outcome>], own_code: &[Range<u64>]) -> Check {
    let is_on = |record: &Record| record.stack_protector || record.canary;
    let mut check = subject.tally(CheckId::Canary, Evidence::Code, |index, record| {
        let traits = &subject.traits[index];
        let exposed = traits.frame.exposed.or(traits.frame.variable);
        match (record, proofs[index]) {
            (Some(record), _) if !is_on(record) => Status::Off.into(),
            (Some(_), proof) => proof.unwrap_or(Status::NotNeeded.into()),
            // The C library reads the word for other ends, too.
            (None, Some(proof)) if !is_mere_reading(proof, subject, index) => proof,
            (None, _) => match exposed.filter(|_| traits.has_way_out()) {
                Some(at) => subject.lacking(index, Rule::NoCanary.at(at)),
                None => Status::NotNeeded.into(),
            },
        }
    });
    let (having, lacking) = (check.count(&HAVING), check.count(&[Status::Missing]));
    check.summary = match (subject.records().next(), check.verdict) {
        (_, Verdict::NotNeeded) if check.total() == 0 => "no code of its own".into(),
        (Some(_), _) if lacking == 0 => format!("{}; {having} needed a canary", check.spread()),
        (_, Verdict::NotNeeded) => "no function lets out the address of a local".into(),
        _ => format!(
            "in {having} of the {} functions that need one",
            having + lacking
        ),
    };
    note_choice(&mut check, subject, is_on);
    judge_own_code(&mut check, subject, own_code);
    check
}

fn is_mere_reading(proof: Outcome, subject: &Subject, index: usize) -> bool {
    proof.fault == Some(Rule::NeverSet.at(subject.map.regions()[index].code.start))
}

fn note_choice(check: &mut Check, subject: &Subject, is_on: impl Fn(&Record) -> bool) {
    let spared = subject
        .records()
        .filter(|(_, record)| is_on(record) && !record.canary);
    if let count @ 1.. = spared.count() {
        (check.notes).push(format!(
            "that {count} need none is by the compiler's record"
        ));
    }
}

/// A static C library has canaries whether the program has any or not.
fn judge_own_code(check: &mut Check, subject: &Subject, own_code: &[Range<u64>]) {
    let regions = subject.map.regions().iter().zip(&check.statuses);
    let own = regions.filter(|(it, _)| own_code.iter().any(|code| code.contains(&it.code.start)));
    let has = |wanted: &[Status]| own.clone().any(|(_, status)| wanted.contains(status));
    let lacks = has(&[Status::Missing, Status::Off, Status::Failed]);
    let state = match (has(&HAVING), lacks) {
        _ if own_code.is_empty() => return,
        (false, true) => {
            check.verdict = Verdict::No;
            "unprotected"
        }
        (true, true) => "partly protected",
        (true, false) => "protected",
        (false, false) => "needs none",
    };
    check.summary = format!("own code: {state}; with the C library: {}", check.summary);
}
