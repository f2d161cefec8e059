//! Adds up how a file's functions came out in one check.

use crate::map::{CodeMap, Origin, Region};
use crate::musl::Musl;
use crate::report::{Check, Evidence, Finding, Function, Owner, Status, Verdict};
use crate::rules::{Fault, Level, Rule};
use crate::scan::Traits;
use crate::switches::Switches;
use crate::{CheckId, Kind};
use hauberk_elf::Record;
use std::collections::BTreeMap;

/// How one function came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub status: Status,
    pub fault: Option<Fault>,
}

impl From<Status> for Outcome {
    fn from(status: Status) -> Self {
        let fault = None;
        Self { status, fault }
    }
}

impl Outcome {
    /// Of a function that claims the protection.
    pub fn broken(fault: Fault) -> Self {
        Self::of(fault, Status::Failed)
    }

    /// Of one that does not.
    pub fn lacking(fault: Fault) -> Self {
        Self::of(fault, Status::Missing)
    }

    /// Of a function of the C library that cannot have it.
    pub fn inherent(reason: Fault) -> Self {
        Self::of(reason, Status::Inherent)
    }

    /// `recovers` tells whether some check goes on after a violation.
    pub fn of_proof(recovers: Result<bool, Fault>) -> Self {
        match recovers {
            Ok(false) => Status::Verified.into(),
            Ok(true) => Status::Recover.into(),
            Err(fault) => Self::broken(fault),
        }
    }

    fn of(fault: Fault, status: Status) -> Self {
        let is_undecided = fault.rule.level() == Level::Warning;
        Self {
            status: [status, Status::Undecided][usize::from(is_undecided)],
            fault: Some(fault),
        }
    }

    fn finding(self, function: usize) -> Option<Finding> {
        let rule = match (self.fault, self.status) {
            (Some(fault), _) => fault.rule,
            (_, Status::Exempt) => Rule::Exempt,
            (_, Status::Recover) => Rule::Recover,
            (_, Status::Off) => Rule::Off,
            (_, Status::NoRecord) => Rule::NoRecord,
            _ => return None,
        };
        Some(Finding {
            function: Some(function),
            address: self.fault.map(|fault| fault.address),
            ..rule.into()
        })
    }
}

/// The code of one file. A function is known by its index among the map's regions.
pub struct Subject<'a> {
    pub kind: Kind,
    pub map: &'a CodeMap<'a>,
    /// For each further part of a split function, that function.
    pub wholes: BTreeMap<usize, usize>,
    /// One for each region. Those of a function include those of its further parts.
    pub traits: Vec<Traits>,
    /// For each region, whether rustc compiled it.
    pub is_rust: Vec<bool>,
    pub has_section_headers: bool,
    pub musl: Option<Musl>,
    pub switches: &'a Switches,
}

impl Subject<'_> {
    pub fn has_hardened_musl(&self) -> bool {
        self.musl.as_ref().is_some_and(|it| it.is_hardened)
    }

    /// Whether it is a static program whose C library Hauberk did not compile.
    pub fn has_foreign_library(&self) -> bool {
        self.kind == Kind::StaticProgram && !self.has_hardened_musl()
    }

    /// A proof leaves out the function's [switch](crate::switches), so the outcome must name that.
    pub fn with_switch(&self, index: usize, outcome: Outcome) -> Outcome {
        match self.switches.of(self.map.regions()[index].code.start) {
            Some(switch) if outcome.status == Status::Verified => Outcome::inherent(switch),
            _ => outcome,
        }
    }

    pub fn functions(&self) -> Vec<Function> {
        let describe = |(index, region): (usize, &Region)| {
            let whole = &self.map.regions()[*self.wholes.get(&index).unwrap_or(&index)];
            Function {
                symbol: self.map.name_at(region.code.start).map(Box::from),
                address: region.code.start,
                size: region.code.end - region.code.start,
                owner: match whole.origin {
                    Origin::Recorded(_) => Owner::Hauberk,
                    Origin::Unrecorded => Owner::Other,
                    Origin::Toolchain => Owner::Toolchain,
                    Origin::Runtime => Owner::Runtime,
                },
                is_part: self.wholes.contains_key(&index),
                method: whole.record().map(|record| record.method.name()),
            }
        };
        self.map
            .regions()
            .iter()
            .enumerate()
            .map(describe)
            .collect()
    }

    /// Of a function without a record. Data among its code may look like anything.
    pub fn lacking(&self, index: usize, fault: Fault) -> Outcome {
        let undecodable = self.traits[index].undecodable;
        Outcome::lacking(undecodable.map_or(fault, |at| Rule::Undecodable.at(at)))
    }

    /// With each function's index.
    pub fn records(&self) -> impl Iterator<Item = (usize, &Record)> {
        let regions = self.map.regions().iter().enumerate();
        regions.filter_map(|(index, region)| Some((index, region.record()?)))
    }

    /// A check with everything but its summary. `judge` is not asked about code that is counted
    /// apart, nor about further parts.
    pub fn tally(
        &self,
        id: CheckId,
        evidence: Evidence,
        mut judge: impl FnMut(usize, Option<&Record>) -> Outcome,
    ) -> Check {
        let mut check = Check::new(id, evidence, Verdict::NotNeeded, "");
        let mut counts = [0; Status::ALL.len()];
        let mut is_on_somewhere = false;
        for (index, region) in self.map.regions().iter().enumerate() {
            if region.is_apart() || self.wholes.contains_key(&index) {
                check.statuses.push(Status::Apart);
                continue;
            }
            let outcome = judge(index, region.record());
            is_on_somewhere |= match outcome.status {
                Status::Missing | Status::Off | Status::NoRecord => false,
                Status::NotNeeded | Status::Undecided | Status::Inherent => {
                    region.record().is_some_and(|it| !it.is_assembly())
                }
                _ => true,
            };
            counts[outcome.status as usize] += 1;
            check.statuses.push(outcome.status);
            check.findings.extend(outcome.finding(index));
        }
        for (&part, &whole) in &self.wholes {
            check.statuses[part] = check.statuses[whole];
        }
        let counts = Status::ALL.iter().map(|status| status.name()).zip(counts);
        check.counts = counts.filter(|&(_, count)| count > 0).collect();
        let statuses = &check.statuses;
        (check.findings).sort_by_key(|finding| finding.function.map(|index| statuses[index]));

        let has = |level| check.findings.iter().any(|it| it.rule.level() == level);
        check.verdict = match (has(Level::Error), has(Level::Warning)) {
            (true, _) if is_on_somewhere => Verdict::Partial,
            (true, _) => Verdict::No,
            (false, true) => Verdict::Unknown,
            _ if check.count(&[Status::Verified, Status::Recorded]) > 0 => Verdict::Yes,
            _ => Verdict::NotNeeded,
        };
        check
    }

    /// Sums up a check of one of Hauberk's own protections, which only a record can claim.
    pub fn conclude(&self, mut check: Check, summary: String) -> Check {
        let total = check.total();
        let unrecorded = check.count(&[Status::NoRecord]);
        let has_runtime = (self.map.regions().iter()).any(|it| it.origin == Origin::Runtime);
        let needs_runtime = matches!(check.id, CheckId::Returns | CheckId::Pointers);
        let may_be_lost = has_runtime || !(self.has_section_headers || needs_runtime);
        check.summary = match check.verdict {
            _ if total == 0 => "no code of its own".into(),
            Verdict::No if unrecorded == total && may_be_lost => {
                check.verdict = Verdict::Unknown;
                check.findings = vec![Rule::RecordsLost.into()];
                for status in check.statuses.iter_mut().filter(|it| **it != Status::Apart) {
                    *status = Status::Undecided;
                }
                check.counts = [(Status::Undecided.name(), total)].into();
                match self.has_section_headers {
                    true => {
                        "the runtime is here, but no record: compile with hauberk-cc too, not \
                         only link"
                    }
                    false => "without section headers, no record can be found",
                }
                .into()
            }
            Verdict::No => {
                check.findings = vec![Rule::Absent.into()];
                match unrecorded == total {
                    true => "no function was compiled by Hauberk".into(),
                    false => "no function was compiled with it".into(),
                }
            }
            _ => summary,
        };
        check
    }
}

impl From<Rule> for Finding {
    fn from(rule: Rule) -> Self {
        Self {
            rule,
            function: None,
            address: None,
            detail: None,
            opening: None,
        }
    }
}

impl Check {
    pub fn new(id: CheckId, evidence: Evidence, verdict: Verdict, summary: &str) -> Self {
        Self {
            id,
            verdict,
            evidence,
            summary: summary.into(),
            notes: Vec::new(),
            counts: BTreeMap::new(),
            statuses: Vec::new(),
            findings: Vec::new(),
        }
    }

    /// A check whose one finding says it all.
    pub fn of_rule(id: CheckId, evidence: Evidence, verdict: Verdict, rule: Rule) -> Self {
        Self::new(id, evidence, verdict, rule.cause()).with([rule])
    }

    /// Adds findings.
    pub fn with(mut self, more: impl IntoIterator<Item: Into<Finding>>) -> Self {
        self.findings.extend(more.into_iter().map(Into::into));
        self
    }

    /// How many functions have one of these statuses.
    pub fn count(&self, statuses: &[Status]) -> u64 {
        let count = |status: &Status| self.counts.get(status.name());
        statuses.iter().filter_map(count).sum()
    }

    /// How many functions were judged.
    pub fn total(&self) -> u64 {
        self.count(Status::ALL)
    }

    /// For a file of an earlier Hauberk, whose functions with the protection are all undecided.
    pub(crate) fn ask_to_rebuild(&mut self, summary: &mut String) {
        if self.count(&[Status::Undecided]) > 0 {
            *summary = format!("{}, but rebuild it for a proof", self.spread());
            self.findings.insert(0, Rule::Rebuild.into());
            if self.verdict != Verdict::Partial {
                self.verdict = Verdict::Unknown;
            }
        }
    }

    /// As in "6 of 8 functions verified in the machine code".
    pub(crate) fn share_verified(&self) -> String {
        let (verified, total) = (self.count(&[Status::Verified]), self.total());
        let summary = format!("{verified} of {total} functions verified in the machine code");
        match self.count(&[Status::Inherent]) {
            0 => summary,
            count => format!("{summary}, and {count} but for a jump that is named below"),
        }
    }

    /// As in "on in 6 of 8 functions; no record of 2".
    pub(crate) fn spread(&self) -> String {
        let unrecorded = self.count(&[Status::NoRecord]);
        let on = self.total() - unrecorded - self.count(&[Status::Off, Status::Inherent]);
        let summary = format!("on in {on} of {} functions", self.total());
        match unrecorded {
            0 => summary,
            _ => format!("{summary}; no record of {unrecorded}"),
        }
    }
}
