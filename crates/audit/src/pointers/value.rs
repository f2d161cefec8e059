//! What is known of one register.

use super::span::{Span, highest};
use super::tables::TableId;
use crate::rules::Rule;

pub const WORD: u8 = size_of::<u64>() as u8;
pub const HALF_WORD: u8 = size_of::<u32>() as u8;

/// How far an intruder who writes memory can choose a value. Greater is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// One of some constants that point to read-only memory, or nowhere.
    ReadOnly,
    /// It points to read-only code pointers.
    Vtable,
    Trusted,
    /// An address in the function's frame.
    Frame,
    Lacking(Rule),
}

/// Where in this function a value may point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Inside {
    Nowhere,
    /// Those whose address is taken.
    Labels,
    LabelsAndCases,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub trust: Trust,
    pub span: Span,
    /// So many low bytes are at most this, whatever the others hold.
    pub low: Option<(u8, u32)>,
    /// The table of which it is an entry.
    pub table: Option<TableId>,
    pub inside: Inside,
    /// Unless it is trusted, it is a negated byte: null, or no address of a program. A spilled `bool`
    /// chooses between 0 and -1 in that way.
    pub is_nowhere: bool,
}

impl Value {
    pub const TRUSTED: Self = Self::new(Trust::Trusted);
    pub const COMPUTED: Self = Self::lacking(Rule::ComputedPointer);
    pub const LOADED: Self = Self::lacking(Rule::UncheckedPointer);
    pub const EXPOSED: Self = Self::lacking(Rule::HeldAcrossCall);

    pub const fn new(trust: Trust) -> Self {
        Self {
            trust,
            span: Span::ALL,
            low: None,
            table: None,
            inside: Inside::Nowhere,
            is_nowhere: false,
        }
    }

    pub const fn lacking(rule: Rule) -> Self {
        Self::new(Trust::Lacking(rule))
    }

    /// A constant that is only ever added to an address, or used as a mask.
    pub const fn offset(number: u64) -> Self {
        Self::TRUSTED.within(Span::of(number))
    }

    pub const fn within(self, span: Span) -> Self {
        Self { span, ..self }
    }

    pub fn require(self) -> Result<(), Rule> {
        match self.trust {
            _ if self.is_nowhere => Ok(()),
            Trust::Lacking(rule) => Err(rule),
            Trust::Frame => Err(Rule::ComputedPointer),
            _ => Ok(()),
        }
    }

    /// The same number, if it is trusted. Otherwise it is only the reason why not.
    fn doubted(self) -> Self {
        Self::lacking(self.require().err().unwrap_or(Rule::ComputedPointer))
    }

    /// Its low bytes, extended with zeros.
    pub fn cut(self, size: u8) -> Self {
        if self.span.fits(size) {
            return self;
        }
        let cut = self.doubted().within(self.span.cut(size));
        match self.low {
            Some((known, limit)) => cut.at_most(known.min(size), limit.into()),
            None => cut,
        }
    }

    /// Once its low bytes are found to be at most `limit`.
    pub fn at_most(mut self, size: u8, limit: u64) -> Self {
        if self.span.fits(size) {
            self.span = self.span.at_most(limit);
        } else if limit < highest(size) {
            let known = self.low.filter(|&(known, _)| known == size);
            self.low = Some((size, known.map_or(u32::MAX, |it| it.1).min(limit as u32)));
        }
        self
    }

    /// With `part` in place of its low bytes.
    pub fn with_low(self, size: u8, part: Span) -> Self {
        match self.span.fits(size) {
            true => Self::COMPUTED.within(part),
            false => Self::COMPUTED.at_most(size, part.last),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        let (least, most) = (self.trust.min(other.trust), self.trust.max(other.trust));
        let offset = [self, other]
            .into_iter()
            .find(|it| it.span.constant().is_some());
        let rest = if offset == Some(self) { other } else { self };
        let trust = match (least, most) {
            _ if offset.is_some() => rest.trust,
            // The offset of a virtual function, from a member pointer.
            (Trust::Vtable, Trust::Trusted) | (Trust::ReadOnly, Trust::Vtable) => Trust::Vtable,
            _ => most.max(Trust::Trusted),
        };
        Self {
            inside: match self.inside.max(other.inside) {
                Inside::Nowhere => Inside::Nowhere,
                _ => Inside::LabelsAndCases,
            },
            ..Self::new(trust).within(self.span.plus(other.span))
        }
    }

    pub fn times(self, factor: u64) -> Self {
        match factor {
            1 => self,
            _ => self.doubted().within(self.span.times(factor)),
        }
    }

    /// What holds of both. With `widens`, a span that grows is given up, so that a loop settles.
    pub fn join(self, other: Self, widens: bool) -> Self {
        let span = self.span.join(other.span);
        let size = self.low.or(other.low).map(|(size, _)| size);
        let limit = |size| self.cut(size).span.last.max(other.cut(size).span.last) as u32;
        let low = size.map(|size| (size, limit(size)));
        Self {
            trust: self.trust.max(other.trust),
            span: if widens && span != self.span {
                Span::ALL
            } else {
                span
            },
            low: low.filter(|_| !widens || low == self.low),
            table: self.table.filter(|_| self.table == other.table),
            is_nowhere: (self.is_nowhere || other.is_nowhere)
                && self.require().and(other.require()).is_ok(),
            inside: self.inside.max(other.inside),
        }
    }
}
