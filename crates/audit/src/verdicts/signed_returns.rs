//! The verdict on `pac-ret`: whether each function that saves its return address has the processor
//! sign it, and authenticate it again.

use super::{Outcome, Subject};
use crate::report::{Check, Evidence, Status, Verdict};
use crate::{CheckId, Rule};

pub fn judge(subject: &Subject) -> Check {
    let mut check = subject.tally(CheckId::PacRet, Evidence::Code, |index, _| {
        let (traits, frame) = (&subject.traits[index], &subject.traits[index].frame);
        match (
            frame.saves_return,
            frame.signs_return,
            frame.reloads_return && traits.has_way_out(),
        ) {
            (None, ..) | (_, false, false) => Status::NotNeeded.into(),
            (Some(at), false, _) => subject.lacking(index, Rule::UnsignedReturn.at(at)),
            (Some(at), _, true) if !frame.authenticates_return => {
                Outcome::broken(Rule::UnauthenticatedReturn.at(at))
            }
            _ => Status::Verified.into(),
        }
    });
    let having = check.count(&[Status::Verified]);
    let needing = check.total() - check.count(&[Status::NotNeeded]);
    check.summary = match check.verdict {
        Verdict::NotNeeded => "no function saves its return address".into(),
        _ => format!("in {having} of the {needing} functions that save their return address"),
    };
    if check.count(&[Status::Verified, Status::Failed]) == 0 && check.count(&[Status::Missing]) > 0
    {
        check.verdict = Verdict::No;
        check.findings = vec![Rule::UnsignedReturn.into()];
    }
    check
}
