//! What a function can read from read-only memory: constants, and the entries of tables.

use super::span::Span;
use super::value::{Inside, Trust, Value, WORD};
use crate::rules::Rule;
use crate::surroundings::Surroundings;
use hauberk_code::{Code, Encoding, Function};
use hauberk_elf::abi::INVALID_POINTER;
use rustc_hash::FxHashMap;

/// No table is longer, in bytes.
const LONGEST_TABLE: u64 = 1 << 24;
/// Nothing writable lies below it.
const FIRST_PAGE: i64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableId(u32);

/// The entries that one load may read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Table {
    places: Span,
    size: u8,
    /// The entry fills its register, or was extended with its sign.
    is_whole: bool,
    /// What was added to it.
    base: Option<u64>,
    /// How far it was shifted left before that.
    shift: u8,
}

pub struct Tables<'a, 'data, I> {
    file: &'a Surroundings<'a, 'data>,
    body: &'a Function<I>,
    values: FxHashMap<Table, Value>,
    /// By id, each with the places in this function that it leads to.
    all: Vec<(Table, Vec<u64>)>,
}

impl<'a, 'data, I: Code> Tables<'a, 'data, I> {
    pub fn new(file: &'a Surroundings<'a, 'data>, body: &'a Function<I>) -> Self {
        Self {
            file,
            body,
            values: FxHashMap::default(),
            all: Vec::new(),
        }
    }

    pub fn constant(&self, number: u64) -> Value {
        let is_harmless = is_nowhere(number) || self.file.image.is_read_only(number, 1);
        let trust = if is_harmless {
            Trust::ReadOnly
        } else {
            Trust::Trusted
        };
        Value {
            inside: self.inside(self.is_label(number).then_some(number).as_slice()),
            ..Value::new(trust).within(Span::of(number))
        }
    }

    /// As [`load`](Self::load), by an index from a `base`, or from a constant.
    pub fn load_indexed(&mut self, address: Value, base: Option<Value>, size: u8) -> Value {
        let value = self.load(address, size);
        let is_table = base.is_none_or(|it| it.trust == Trust::ReadOnly && it.span.first != 0);
        match is_table && value == Value::LOADED.cut(size) {
            true => Value::lacking(Rule::UnboundedTable).cut(size),
            false => value,
        }
    }

    /// The `size` bytes at `address`, extended with zeros.
    pub fn load(&mut self, address: Value, size: u8) -> Value {
        let image = self.file.image;
        let (places, width) = (address.span, address.span.last - address.span.first);
        if width < LONGEST_TABLE && image.is_read_only(places.first, width + u64::from(size)) {
            if width == 0 && size == WORD {
                let pointer = image.pointer_at(places.first);
                return pointer.map_or(Value::TRUSTED, |it| self.constant(it));
            }
            if width == 0 || address.trust > Trust::Vtable {
                return self.entry(Table {
                    places,
                    size,
                    is_whole: size == WORD,
                    base: None,
                    shift: 0,
                });
            }
        }
        let value = match address.trust {
            _ if width == 0 && image.wants_relro(places.first) => {
                Value::lacking(Rule::WritableTable)
            }
            Trust::ReadOnly | Trust::Vtable if width > 0 => Value {
                inside: match address.trust == Trust::ReadOnly && !self.body.labels.is_empty() {
                    true => Inside::LabelsAndCases,
                    false => Inside::Nowhere,
                },
                ..Value::TRUSTED
            },
            _ => Value::LOADED,
        };
        value.within(Span::ALL.cut(size))
    }

    /// `value`, which has `size` bytes, extended with its sign to a word.
    pub fn extend(&mut self, value: Value, size: u8) -> Value {
        match self.table_of(value) {
            Some(table) if table.size == size => self.entry(Table {
                is_whole: true,
                ..table
            }),
            _ if value.span.times(2).fits(size) => value,
            _ => {
                let unused = u8::BITS * u32::from(WORD - size);
                let span = value
                    .span
                    .map(|it| ((it << unused) as i64 >> unused) as u64);
                Value::new(value.trust.max(Trust::Trusted)).within(span.unwrap_or(Span::ALL))
            }
        }
    }

    pub fn sum(&mut self, left: Value, right: Value) -> Value {
        for (entry, base) in [(left, right), (right, left)] {
            let table = self.table_of(entry).filter(|it| it.is_whole);
            if let (Some(table), base @ Some(_)) = (table, base.span.constant()) {
                let target = self.entry(Table { base, ..table });
                if target.require().is_ok() || entry.require().is_err() {
                    return target;
                }
            }
        }
        let mut sum = left.plus(right);
        // A choice of small numbers may pass for one of addresses, until a writable base is added.
        let is_astray =
            |end: u64| end as i64 >= FIRST_PAGE && !self.file.image.is_read_only(end, 1);
        if sum.trust == Trust::ReadOnly
            && (sum.span == Span::ALL || is_astray(sum.span.first) || is_astray(sum.span.last))
        {
            sum.trust = Trust::Trusted;
        }
        sum.span.constant().map_or(sum, |it| self.constant(it))
    }

    /// The sum of `base` and of `other` shifted left. That may be an entry which counts instructions.
    pub fn scaled_sum(&mut self, base: Value, other: Value, shift: u8) -> Value {
        let label = base.span.constant().filter(|&it| self.body.contains(it));
        match self.table_of(other) {
            Some(table) if label.is_some() && table.size < WORD => self.entry(Table {
                base: label,
                shift,
                ..table
            }),
            _ => self.sum(base, other.times(1 << shift)),
        }
    }

    /// `value` with a constant added.
    pub fn displaced(&mut self, value: Value, distance: u64) -> Value {
        self.sum(value, Value::offset(distance))
    }

    /// What an instruction leaves, with the trust that its numbers alone earn.
    pub fn settled(&self, value: Value) -> Value {
        match value.span.constant() {
            Some(number) if value.trust > Trust::Trusted => self.constant(number),
            // To pick one of two constants is no more than to pick the side of a branch.
            None if value.trust > Trust::Trusted && value.span.is_choice() => Value {
                trust: Trust::Trusted,
                ..value
            },
            _ => value,
        }
    }

    /// If one of the `operands` is a mask of all ones or none: the other, or else the `fixed` number.
    /// So a compiler makes a choice without a branch.
    pub fn blend(&self, operands: [Value; 2], fixed: u64) -> Option<Value> {
        let mask = operands.iter().position(|it| it.span == Span::MASK)?;
        Some(operands[1 - mask].join(self.constant(fixed), false))
    }

    /// The places in this function to which a jump to `target` may go.
    pub fn targets(&self, target: Value) -> Vec<u64> {
        let body = self.body;
        let cases = || body.tables.values().flat_map(|(_, cases)| cases);
        match (target.span.constant(), target.table) {
            (Some(address), _) => Vec::from_iter(self.is_label(address).then_some(address)),
            (_, Some(TableId(id))) => self.all[id as usize].1.clone(),
            _ if target.inside == Inside::Labels => body.labels.iter().copied().collect(),
            _ if target.inside == Inside::LabelsAndCases => {
                body.labels.iter().chain(cases()).copied().collect()
            }
            // A tail call. No check passes a label.
            _ => Vec::new(),
        }
    }

    fn table_of(&self, value: Value) -> Option<Table> {
        let table = self.all[value.table?.0 as usize].0;
        table.base.is_none().then_some(table)
    }

    fn is_label(&self, address: u64) -> bool {
        address != self.body.entry && self.body.contains(address)
    }

    /// What holds all these `places` of the function.
    fn inside(&self, places: &[u64]) -> Inside {
        match places {
            [] => Inside::Nowhere,
            _ if places.iter().all(|it| self.body.labels.contains(it)) => Inside::Labels,
            _ => Inside::LabelsAndCases,
        }
    }

    fn entry(&mut self, table: Table) -> Value {
        if let Some(&value) = self.values.get(&table) {
            return value;
        }
        let is_word = table.is_whole || table.base.is_some();
        let labels = is_word.then(|| self.labels_of(table)).flatten();
        let size = if is_word { WORD } else { table.size };
        let mut value = match labels {
            Some(_) => Value::TRUSTED,
            None => Value::lacking(Rule::UnboundedTable).cut(size),
        };
        let labels = labels.unwrap_or_default();
        value.inside = self.inside(&labels);
        value.table = Some(TableId(self.all.len() as u32));
        self.all.push((table, labels));
        self.values.insert(table, value);
        value
    }

    /// The entries that lead into this function. There is no answer if the index reaches past the
    /// table, which shows in an entry that is no target or in the start of the next table.
    fn labels_of(&self, table: Table) -> Option<Vec<u64>> {
        let (image, body) = (self.file.image, self.body);
        let size = table.size.into();
        let mut labels = Vec::new();
        for place in table.places.numbers() {
            let target = match table.base {
                Some(label) => {
                    let how = Encoding::Scaled {
                        label,
                        size,
                        shift: table.shift,
                        is_signed: table.is_whole,
                    };
                    how.targets(image, place).next()?
                }
                None if table.size < WORD => return None,
                // Another module's function.
                None => image.pointer_at(place).unwrap_or(0),
            };
            let is_case = self.is_label(target) || body.is_end(target) && table.base.is_some();
            if (is_case || !labels.is_empty())
                && place != table.places.first
                && self.file.survey.tables.0.contains(&place)
            {
                return None;
            }
            if is_case {
                labels.extend(self.is_label(target).then_some(target));
            } else if table.base.is_some() || !self.is_code_pointer(target) {
                return None;
            }
        }
        labels.sort_unstable();
        labels.dedup();
        let is_sound = |&label: &u64| body.instructions.index_of(label).is_some();
        labels.iter().all(is_sound).then_some(labels)
    }

    /// A member pointer's words may be small numbers.
    fn is_code_pointer(&self, word: u64) -> bool {
        let image = self.file.image;
        is_nowhere(word)
            || image.is_code(word)
            || self.body.is_end(word)
            || i16::try_from(word as i64).is_ok()
            || image.is_object() && image.section_at(word).is_none()
    }
}

fn is_nowhere(address: u64) -> bool {
    address == 0 || address as i64 == INVALID_POINTER.into()
}
