//! The numbers that a register may hold.

/// Every `step`th number from `first` to `last`. The step of a single number is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub first: u64,
    pub last: u64,
    step: u64,
}

/// The highest number of so many bytes.
pub fn highest(size: u8) -> u64 {
    u64::MAX >> (u64::BITS - u8::BITS * u32::from(size))
}

fn common_divisor(first: u64, second: u64) -> u64 {
    match second {
        0 => first,
        _ => common_divisor(second, first % second),
    }
}

impl Span {
    pub const ALL: Self = Self::up_to(u64::MAX);
    /// All ones or none.
    pub const MASK: Self = Self::new(0, u64::MAX, u64::MAX);

    const fn new(first: u64, last: u64, step: u64) -> Self {
        let step = if first == last { 0 } else { step };
        Self { first, last, step }
    }

    pub const fn of(number: u64) -> Self {
        Self::new(number, number, 0)
    }

    pub const fn up_to(last: u64) -> Self {
        Self::new(0, last, 1)
    }

    pub fn constant(self) -> Option<u64> {
        (self.step == 0).then_some(self.first)
    }

    fn either(one: u64, other: u64) -> Self {
        Self::of(one).join(Self::of(other))
    }

    /// Whether it has at most two numbers.
    pub fn is_choice(self) -> bool {
        self.last - self.first == self.step
    }

    /// With each number changed, if there are at most two.
    pub fn map(self, change: impl Fn(u64) -> u64) -> Option<Self> {
        (self.is_choice()).then(|| Self::either(change(self.first), change(self.last)))
    }

    /// With each number of a choice changed by a constant, whichever of the two spans that is.
    pub fn combine(self, other: Self, change: impl Fn(u64, u64) -> u64) -> Option<Self> {
        match other.constant() {
            Some(right) => self.map(|left| change(left, right)),
            None => (self.constant()).and_then(|left| other.map(|right| change(left, right))),
        }
    }

    pub fn numbers(self) -> impl Iterator<Item = u64> {
        (self.first..=self.last).step_by(self.step.max(1) as usize)
    }

    pub fn fits(self, size: u8) -> bool {
        self.last <= highest(size)
    }

    pub fn plus(self, other: Self) -> Self {
        let first = self.first.wrapping_add(other.first);
        let width = (self.last - self.first).checked_add(other.last - other.first);
        match width.and_then(|width| first.checked_add(width)) {
            Some(last) => Self::new(first, last, common_divisor(self.step, other.step)),
            None => (other.constant())
                .and_then(|offset| self.map(|it| it.wrapping_add(offset)))
                .unwrap_or(Self::ALL),
        }
    }

    pub fn times(self, factor: u64) -> Self {
        let exact = self.map(|it| it.wrapping_mul(factor));
        match (exact, self.last.checked_mul(factor)) {
            (Some(span), _) => span,
            (_, Some(last)) => Self::new(self.first * factor, last, self.step * factor),
            _ => Self::ALL,
        }
    }

    pub fn shifted_right(self, count: u32) -> Self {
        Self::new(self.first >> count, self.last >> count, 1)
    }

    pub fn masked(self, mask: u64) -> Self {
        let any = || Self::new(0, mask, mask & mask.wrapping_neg()).at_most(self.last);
        self.map(|it| it & mask).unwrap_or_else(any)
    }

    /// Of the low bytes.
    pub fn cut(self, size: u8) -> Self {
        match self.fits(size) {
            true => self,
            false => self.masked(highest(size)),
        }
    }

    /// Where none is that low, the path cannot be taken, and any answer will do.
    pub fn at_most(self, limit: u64) -> Self {
        match limit.checked_sub(self.first) {
            _ if self.last <= limit => self,
            Some(width) => Self::new(self.first, limit - width % self.step, self.step),
            None => Self::up_to(limit),
        }
    }

    pub fn join(self, other: Self) -> Self {
        let step = common_divisor(self.step, other.step);
        let step = common_divisor(self.first.abs_diff(other.first), step);
        Self::new(self.first.min(other.first), self.last.max(other.last), step)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_result_holds_all_that_its_operands_can_give() {
        let holds = |span: Span, number: u64| {
            (span.first..=span.last).contains(&number)
                && (number - span.first) % span.step.max(1) == 0
        };
        let starts = [0, 1, 6, 250, u64::MAX - 20];
        let shapes = [(0, 0), (7, 7), (7, 1), (12, 4), (18, 6)];
        let spans =
            Vec::from_iter(starts.iter().flat_map(|&first| {
                shapes.map(|(width, step)| Span::new(first, first + width, step))
            }));
        let each = || (spans.iter()).flat_map(|&span| span.numbers().map(move |it| (span, it)));
        for (left, x) in each() {
            assert!(holds(left.cut(1), x & 0xff) && holds(left.shifted_right(2), x >> 2));
            for (right, y) in each() {
                assert!(holds(left.plus(right), x.wrapping_add(y)));
                assert!(holds(left.times(y), x.wrapping_mul(y)));
                assert!(holds(left.masked(y), x & y));
                assert!(holds(left.join(right), x) && holds(left.join(right), y));
                assert!(x > y || holds(left.at_most(y), x));
            }
        }
    }
}
