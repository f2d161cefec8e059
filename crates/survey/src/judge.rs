//! Holds reports against the requirements, the waivers and the baseline.

use crate::{Baseline, Policy, Subject};
use hauberk_audit::{Check, CheckId, Checks, Finding, Level, Rule, Verdict};
use std::collections::BTreeMap;

pub struct Judge {
    pub(crate) policy: Policy,
    known: Option<Baseline>,
    /// What a new baseline would hold, if one is wanted.
    pub found: Option<Baseline>,
    pub(crate) totals: Totals,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing<'a> {
    Open,
    /// With the reason.
    Waived(&'a str),
    /// The baseline has it.
    Known,
}

pub struct Judged<'a> {
    pub subject: &'a Subject,
    pub required: Checks,
    pub has_baseline: bool,
    /// The required checks that have an open finding.
    pub unmet: Vec<CheckId>,
    /// For each check, one for each finding.
    standings: Vec<Vec<Standing<'a>>>,
}

impl<'a> Judged<'a> {
    /// Each check with its findings.
    pub fn checks(&self) -> impl Iterator<Item = (&'a Check, Vec<(&'a Finding, Standing<'a>)>)> {
        let checks = self.subject.report.checks.iter().zip(&self.standings);
        checks.map(|(check, each)| (check, check.findings.iter().zip(each.clone()).collect()))
    }
}

#[derive(Default)]
pub struct Totals {
    pub audited: u64,
    /// How many of those do not meet the requirements.
    pub failed: u64,
    /// How many could not be audited.
    pub problems: u64,
    pub verdicts: BTreeMap<CheckId, BTreeMap<Verdict, u64>>,
    /// About the policy. Safe to print.
    pub warnings: Vec<String>,
}

impl Judge {
    pub fn new(policy: Policy, known: Option<Baseline>) -> Self {
        Self {
            policy,
            known,
            found: None,
            totals: Totals::default(),
        }
    }

    pub(crate) fn judge<'a>(&'a mut self, subject: &'a mut Subject) -> Judged<'a> {
        for check in &mut subject.report.checks {
            if self.policy.is_over_limit(check) {
                check.findings.insert(0, Rule::OverLimit.into());
            }
        }
        let subject = &*subject;
        let has_baseline = self.known.is_some();
        // With a baseline alone, every regression fails.
        let required = match self.policy.required {
            Checks::NONE if has_baseline => Checks::ALL,
            required => required,
        };
        let (mut unmet, mut standings) = (Vec::new(), Vec::new());
        for check in &subject.report.checks {
            let id = check.id;
            let verdicts = self.totals.verdicts.entry(id).or_default();
            *verdicts.entry(check.verdict).or_default() += 1;
            (self.found.iter_mut()).for_each(|it| it.add_check(subject, check));
            let (mut is_open, mut is_excused, mut each) = (false, false, Vec::new());
            // A limit binds whether or not the rest of its check is required.
            let mut is_over = false;
            for finding in &check.findings {
                let matters = finding.rule.level() != Level::Note;
                let standing = match self.policy.waive(subject, id, finding) {
                    Some(reason) => Standing::Waived(reason),
                    None if matters => {
                        (self.found.iter_mut()).for_each(|it| it.add(subject, id, finding));
                        let known = self.known.as_mut();
                        match known.is_some_and(|it| it.take(subject, id, finding)) {
                            true => Standing::Known,
                            false => Standing::Open,
                        }
                    }
                    None => Standing::Open,
                };
                is_open |= matters && standing == Standing::Open;
                is_excused |= matters && standing != Standing::Open;
                is_over |= finding.rule == Rule::OverLimit && standing == Standing::Open;
                each.push(standing);
            }
            let falls_short = !check.verdict.is_met() && (is_open || !is_excused);
            if is_over || required.contains(id) && falls_short {
                unmet.push(id);
            }
            standings.push(each);
        }
        self.totals.audited += 1;
        self.totals.failed += u64::from(!unmet.is_empty());
        Judged {
            subject,
            required,
            has_baseline,
            unmet,
            standings,
        }
    }
}
