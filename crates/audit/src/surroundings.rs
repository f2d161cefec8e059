//! The file that a function lies in, and what the audit takes for its parts and its jump tables.
//!
//! A table ends at the first entry that leads out of its function, or where another table starts,
//! so all code is surveyed for tables before any is proved.

use crate::map::{CodeMap, Origin, Region};
use crate::parts::is_name_of_part;
use crate::processor::Processor;
use crate::rules::{Fault, Rule};
use crate::scan::Traits;
use crate::switches::Switches;
use hauberk_code::{Code, Encoding, Function, Starts, Survey, Unwind};
use hauberk_elf::{Image, RuntimeNote};
use rustc_hash::FxHashSet;
use std::ops::Range;
use std::sync::OnceLock;

pub struct Surroundings<'a, 'data> {
    pub image: &'a Image<'data>,
    pub map: &'a CodeMap<'data>,
    pub note: Option<&'a RuntimeNote>,
    pub survey: Survey<'a, 'data>,
    /// For each region, whether it never returns.
    pub ends: Vec<bool>,
    /// The addresses by which code names the guard word, if it is a global.
    pub guard_word: Vec<u64>,
    pub switches: &'a Switches,
    called: FxHashSet<u64>,
    /// Every address that some code names. Few files need it.
    named: OnceLock<Starts>,
}

impl<'a, 'data> Surroundings<'a, 'data> {
    pub fn new<I: Processor>(
        image: &'a Image<'data>,
        map: &'a CodeMap<'data>,
        unwind: &'a Unwind<'data>,
        note: Option<&'a RuntimeNote>,
        traits: &[Traits],
        guard_word: Vec<u64>,
        switches: &'a Switches,
    ) -> Self {
        let (tables, code_pointers) = rayon::join(
            || Starts(I::table_starts(image, map, traits).into_iter().collect()),
            || image.code_pointers(),
        );
        let mut file = Self {
            image,
            map,
            note,
            survey: Survey {
                image,
                unwind,
                tables,
                code_pointers,
            },
            guard_word,
            switches,
            ends: Vec::new(),
            called: traits.iter().flat_map(|it| &it.calls).copied().collect(),
            named: OnceLock::new(),
        };
        file.find_ends(traits);
        file
    }

    /// Reads `code` with the `further` parts, and with any other that may be one and `fits`. To take
    /// another function for a part is safe: its ways out then have to be proved too.
    pub fn function<I: Code>(
        &self,
        code: &Range<u64>,
        further: &[Range<u64>],
        fits: impl Fn(&Range<u64>) -> bool,
    ) -> Result<Function<I>, Fault> {
        let part_at = |address| {
            let Region { code, origin } = self.map.region_at(address)?;
            let may_be_part = *origin == Origin::Unrecorded
                && self.map.name_at(code.start).is_none_or(is_name_of_part)
                && !self.called.contains(&code.start);
            (may_be_part && fits(code)).then(|| code.clone())
        };
        Function::read(&self.survey, code, further, &part_at).map_err(|at| Rule::Undecodable.at(at))
    }

    /// The places in `function` that a table of distances from `label` names.
    pub fn labels_from<I: Code>(&self, function: &Function<I>, table: u64, label: u64) -> Vec<u64> {
        // Any small number would pass for an entry, so the table ends where other data is named.
        let named = self.named.get_or_init(|| {
            let code =
                (self.map.regions().iter()).flat_map(|it| I::read(self.image, it.code.clone()));
            Starts(code.filter_map(|step| step.named_address()).collect())
        });
        let size = Encoding::Relative.entry_size();
        let targets = named.targets(self.image, table, Encoding::FromLabel { label, size });
        let is_label = |&to: &u64| function.instructions.index_of(to).is_some();
        targets.take_while(is_label).collect()
    }
}
