//! The verdicts on `canary` and `cookies`, from a proof of each function that has one.

use super::{Outcome, Subject, rust};
use crate::report::{Check, Evidence, Status, Verdict};
use crate::{CheckId, Rule};
use hauberk_elf::{Protection, Record};
use std::collections::BTreeSet;
use std::ops::Range;

const HAVING: [Status; 4] = [
    Status::Verified,
    Status::Recorded,
    Status::Recover,
    Status::Failed,
];

/// `proofs` has one for each function that claims a canary, or reads the guard word.
pub fn cookies(subject: &Subject, proofs: &[Option<Outcome>]) -> Check {
    let mut check = subject.tally(
        CheckId::Cookies,
        Evidence::Code,
        |index, record| match record {
            None => Status::NoRecord.into(),
            Some(record) if record.is_assembly() => Status::NotNeeded.into(),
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

/// In a static program, `own_code` is what is not the C library's, if that can be told. The
/// functions that start at `early` are the C library's, and cannot have a canary.
pub fn canary(
    subject: &Subject,
    proofs: &[Option<Outcome>],
    own_code: &[Range<u64>],
    early: &BTreeSet<u64>,
) -> Check {
    let is_on = |record: &Record| record.stack_protector || record.canary;
    let has_any = proofs
        .iter()
        .flatten()
        .any(|proof| proof.status == Status::Verified);
    let is_rust = &subject.is_rust;
    let mut check = subject.tally(CheckId::Canary, Evidence::Code, |index, record| {
        match (record, proofs[index]) {
            (Some(record), _) if record.is_assembly() => Status::NotNeeded.into(),
            // Not all of musl's functions without one can be told from the program's, so the code decides.
            (Some(record), _) if !is_on(record) && subject.has_hardened_musl() => {
                match judge_without(subject, index, false).fault {
                    None => Status::NotNeeded.into(),
                    Some(fault) if early.contains(&record.code.start) => {
                        Outcome::inherent(Rule::BeforeCanary.at(fault.address))
                    }
                    Some(_) => Status::Off.into(),
                }
            }
            (Some(record), _) if !is_on(record) => Status::Off.into(),
            (Some(_), proof) => proof.unwrap_or(Status::NotNeeded.into()),
            // The C library reads the word for other ends, too.
            (None, Some(proof)) if !is_mere_reading(proof, subject, index) => proof,
            (None, _) if is_rust[index] => Status::NotNeeded.into(),
            (None, _) => judge_without(subject, index, has_any),
        }
    });
    let (having, lacking) = (check.count(&HAVING), check.count(&[Status::Missing]));
    check.summary = match (subject.records().next(), check.verdict) {
        (_, Verdict::NotNeeded) if check.total() == 0 => "no code of its own".into(),
        (Some(_), _) if lacking == 0 => format!("{}; {having} needed a canary", check.spread()),
        (_, Verdict::NotNeeded) if is_rust.contains(&true) => "no function needs one".into(),
        (_, Verdict::NotNeeded) => "no function lets out the address of a local".into(),
        _ => format!(
            "in {having} of the {} functions that need one",
            having + lacking
        ),
    };
    note_choice(&mut check, subject, is_on);
    rust::note(&mut check, is_rust);
    judge_own_code(&mut check, subject, own_code);
    check
}

/// Of a function with neither a record nor a canary, in a file that `has_any` or not.
fn judge_without(subject: &Subject, index: usize, has_any: bool) -> Outcome {
    let traits = &subject.traits[index];
    let frame = &traits.frame;
    match (frame.exposed.or(frame.variable), frame.exposed_parameter) {
        _ if traits.is_in_frame || !traits.has_way_out() => Status::NotNeeded.into(),
        (None, Some(at)) if has_any => Outcome {
            status: Status::NotNeeded,
            fault: Some(Rule::ExposedParameter.at(at)),
        },
        (Some(at), _) | (None, Some(at)) => subject.lacking(index, Rule::NoCanary.at(at)),
        (None, None) => Status::NotNeeded.into(),
    }
}

fn is_mere_reading(proof: Outcome, subject: &Subject, index: usize) -> bool {
    proof.fault == Some(Rule::NeverSet.at(subject.map.regions()[index].code.start))
}

fn note_choice(check: &mut Check, subject: &Subject, is_on: impl Fn(&Record) -> bool) {
    if let count @ 1.. = check.count(&[Status::Recorded]) {
        (check.notes).push(format!(
            "{count} have another guard word, and are by the compiler's record"
        ));
    }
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
    let own = regions.filter(|(it, _)| {
        it.record().is_some() || own_code.iter().any(|code| code.contains(&it.code.start))
    });
    let has = |wanted: &[Status]| own.clone().any(|(_, status)| wanted.contains(status));
    let lacks = has(&[Status::Missing, Status::Off, Status::Failed]);
    let state = match (has(&HAVING), lacks) {
        _ if !subject.has_foreign_library() || own.clone().next().is_none() => return,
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
