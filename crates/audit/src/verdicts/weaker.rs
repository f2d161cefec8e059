//! The part of the verdict on `pointers` that tells how many checks are the weaker kind.

use crate::report::{Check, Evidence, Finding, Report, Verdict};
use crate::{CheckId, Rule, Share};

/// With more than this percentage of weaker checks, the verdict is no `yes`.
const MOSTLY: f64 = 50.0;

fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

impl Report {
    /// Completes the check of `pointers`, if the file has that protection.
    pub fn add_share(&mut self, share: &Share) {
        if let Some(check) = self.checks.iter_mut().find(|it| it.awaits_share()) {
            check.add_share(share);
        }
    }

    /// Whether [`add_share`](Self::add_share) has anything to do.
    pub fn awaits_share(&self) -> bool {
        self.checks.iter().any(Check::awaits_share)
    }
}

impl Check {
    /// The check of `pointers` for several modules as one process.
    pub fn of_share(share: &Share) -> Self {
        let summary = format!(
            "{} of {} checks are weaker (by the compiler's record)",
            share.weaker(),
            share.checks
        );
        let mut check = Self::new(CheckId::Pointers, Evidence::Record, Verdict::Yes, &summary);
        check.add_share(share);
        check
    }

    /// The percentage of weaker checks that a verdict or a limit goes by. Most of an object's are
    /// decided only by its link, and are not held against it.
    pub fn weaker_percent(&self) -> Option<f64> {
        let count = |name| self.counts.get(name).copied();
        let weaker = count("weaker-in-any-link").or(count("weaker"))?;
        Some(percent(weaker, count("checks")?))
    }

    fn awaits_share(&self) -> bool {
        self.id == CheckId::Pointers && self.counts.contains_key("strict")
    }

    fn add_share(&mut self, share: &Share) {
        let (checks, foreign, weaker) = (share.checks, share.foreign, share.weaker());
        let part = |count| format!("{count} ({:.1}%)", percent(count, checks));
        let bound = if share.is_bound { "at least " } else { "" };
        let mut notes = vec![format!(
            "checks: {bound}{checks}; foreign sites: {}; with open types, weaker: {}",
            part(foreign),
            part(weaker)
        )];
        notes.extend(Some(share.premise.clone()).filter(|premise| !premise.is_empty()));
        self.counts.extend([
            ("checks", checks),
            ("foreign-sites", foreign),
            ("weaker", weaker),
        ]);
        if let Some((weaker, checks)) = share.with_libraries {
            let percent = percent(weaker, checks);
            notes.push(format!(
                "weaker in it and its libraries together: {weaker} of {checks} ({percent:.1}%)"
            ));
            self.counts.extend([
                ("checks-with-libraries", checks),
                ("weaker-with-libraries", weaker),
            ]);
        }
        if let Some(count) = share.in_any_link {
            notes.push(format!("weaker in any link: {}", part(count)));
            self.counts.insert("weaker-in-any-link", count);
        }
        if let Some(count) = share.if_exported {
            notes.push(format!(
                "weaker under an unhardened user of all its exports: {}",
                part(count)
            ));
            self.counts.insert("weaker-if-exported", count);
        }
        self.notes.splice(..0, notes);

        if self.weaker_percent().is_some_and(|it| it > MOSTLY) {
            self.findings.insert(0, Rule::MostlyWeak.into());
            self.verdict = Verdict::Partial;
        }
        for open in &share.open_types {
            self.findings.push(Finding {
                opening: Some(open.clone().into()),
                ..Rule::OpenType.about(open.name.clone())
            });
        }
    }
}
