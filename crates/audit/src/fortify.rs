//! The calls of the C library that bear on FORTIFY, and those that report a canary.

use crate::frame::Watch;
use crate::libc::{ALWAYS, SOMETIMES, UNBOUNDED};
use crate::map::CodeMap;
use hauberk_code::plt_entries;
use hauberk_elf::Image;
use hauberk_elf::abi::{FAIL_COOKIE_SYMBOL, RECOVER_COOKIE_SYMBOL};
use hauberk_isa::{Decoded, Link};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

pub const REPORT: &[u8] = b"__stack_chk_fail";
pub const RECOVER: &[u8] = RECOVER_COOKIE_SYMBOL.as_bytes();

#[derive(Clone, Copy)]
enum Routine {
    Checked,
    Always(&'static str),
    Unbounded(&'static str),
    Sometimes,
    Report,
}

static ROUTINES: LazyLock<FxHashMap<&[u8], Routine>> = LazyLock::new(|| {
    let each = |names: &'static str, routine: fn(&'static str) -> Routine| {
        names.split(' ').map(move |it| (it.as_bytes(), routine(it)))
    };
    (each(ALWAYS, Routine::Always).chain(each(UNBOUNDED, Routine::Unbounded)))
        .chain(each(SOMETIMES, |_| Routine::Sometimes))
        .collect()
});

impl Routine {
    fn named(name: &[u8]) -> Option<Self> {
        match hauberk_elf::unfortified(name) {
            _ if [REPORT, RECOVER, FAIL_COOKIE_SYMBOL.as_bytes()].contains(&name) => {
                Some(Self::Report)
            }
            Some(b"fdelt") => Some(Self::Checked),
            Some(plain) => ROUTINES.get(plain).map(|_| Self::Checked),
            None => ROUTINES.get(name).copied(),
        }
    }
}

pub fn imports_any(image: &Image) -> bool {
    let imports = image
        .imports()
        .filter(|(_, import)| import.definition.is_none());
    let mut routines = imports.filter_map(|(_, import)| Routine::named(import.name));
    routines.any(|routine| !matches!(routine, Routine::Report))
}

/// What one function calls.
#[derive(Clone, Copy, Default)]
pub struct Calls {
    pub has_checked: bool,
    pub reports_canary: bool,
    /// The first call that FORTIFY would have replaced, and its callee.
    pub missed: Option<(u64, &'static str)>,
    /// The first call that it may or may not have.
    pub unclear: Option<u64>,
}

impl Calls {
    pub fn absorb(&mut self, part: Self) {
        self.has_checked |= part.has_checked;
        self.reports_canary |= part.reports_canary;
        self.missed = self.missed.or(part.missed);
        self.unclear = self.unclear.or(part.unclear);
    }
}

/// The routines, by each address that a call of one may name: a slot, a PLT entry or a definition.
pub struct Library(FxHashMap<u64, Routine>);

impl Library {
    pub fn find(image: &Image, map: &CodeMap) -> Self {
        let imports = image.imports().map(|(slot, import)| (slot, import.name));
        let mut places: FxHashMap<u64, Routine> = (imports.chain(map.names()))
            .filter_map(|(place, name)| Some((place, Routine::named(name)?)))
            .collect();
        for (entry, slot) in plt_entries(image) {
            if let Some(&routine) = places.get(&slot) {
                places.insert(entry, routine);
            }
        }
        Self(places)
    }

    pub fn note<I: Decoded>(&self, call: &I, watch: &impl Watch<I>, calls: &mut Calls) {
        match self
            .0
            .get(&call.target())
            .filter(|_| call.link() != Link::None)
        {
            None => {}
            Some(Routine::Report) => calls.reports_canary = true,
            Some(Routine::Checked) => calls.has_checked = true,
            Some(Routine::Always(name)) => _ = calls.missed.get_or_insert((call.address(), name)),
            Some(Routine::Unbounded(name)) if watch.passes_local_first() => {
                calls.missed.get_or_insert((call.address(), name));
            }
            Some(_) => _ = calls.unclear.get_or_insert(call.address()),
        }
    }
}
