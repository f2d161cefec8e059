//! Works out which types are open among some modules, and so which checks of code pointers are the
//! weaker kind (`docs/open-types.md`; "The type graph" in `docs/formats.md`).
//!
//! `module` reads each file, `roots` finds where unhardened code touches the graph, `spread` follows
//! the rows from there, and `reasons` puts the way to each open type into words.

mod module;
mod reasons;
mod roots;
mod spread;

pub use module::Module;

use crate::Kind;
use hauberk_elf::escape;
use module::Tally;
use reasons::Reasons;
use roots::Root;
use spread::Spread;
use std::cmp::Reverse;

/// What is known of the process around some modules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    /// Nothing: they are one file, or the members of one archive.
    Alone,
    /// They are the first module and all that it loads as it starts.
    WithLibraries,
    /// They are all of a process. Its name is safe to print.
    Process(String),
}

/// The checks of one module, or of several, and which of them are weaker.
#[derive(Clone, Debug, Default)]
pub struct Share {
    pub checks: u64,
    /// There may be more checks than that.
    pub is_bound: bool,
    pub foreign: u64,
    /// Those with the most checks first.
    pub open_types: Vec<OpenType>,
    /// What the figures take for granted. Safe to print, and empty if they would hold anywhere.
    pub premise: String,
    /// Of an object: how many checks are weaker whatever it is linked with.
    pub in_any_link: Option<u64>,
    /// Where there is no program: how many are weaker under an unhardened user of all exports.
    pub if_exported: Option<u64>,
    /// Of a file with its libraries: the weaker checks and all checks, of them together.
    pub with_libraries: Option<(u64, u64)>,
}

#[derive(Clone, Debug)]
pub struct OpenType {
    /// Safe to print, like the reason.
    pub name: String,
    pub checks: u64,
    pub reason: String,
}

impl Share {
    pub fn weaker(&self) -> u64 {
        self.foreign + self.open_types.iter().map(|it| it.checks).sum::<u64>()
    }

    /// The share of each module, and that of all together.
    pub fn of(modules: &[Module], setting: &Setting) -> (Vec<Self>, Self) {
        let is_alone = *setting == Setting::Alone;
        let mut spread = Spread::new(modules);
        let count = |spread: &Spread| Vec::from_iter(modules.iter().map(|it| weaker(it, spread)));
        // Of several reasons, the first is told. So those come first that no other build would mend.
        spread.start_from(roots::FIXED);
        let in_any_link = count(&spread);
        spread.start_from(roots::symbols(modules, is_alone));
        spread.start_from(roots::run_time_linking(modules));
        spread.start_from(roots::received_types(modules));

        let mut tally = Tally::default();
        modules.iter().for_each(|module| tally.add(&module.tally));
        let reasons = Reasons {
            modules,
            spread: &spread,
            tally: &tally,
            is_alone,
        };
        let all = Self::new(&tally, &reasons);
        let mut each = Vec::from_iter(modules.iter().map(|it| Self::new(&it.tally, &reasons)));

        let named = match setting {
            Setting::Alone => modules,
            Setting::WithLibraries => &modules[..modules.len().min(1)],
            Setting::Process(_) => &[],
        };
        let libraries = named.iter().filter(|module| !module.is_program());
        spread.start_from((libraries.flat_map(Module::exports)).map(|it| (it, Root::Exported)));
        let if_exported = count(&spread);
        for (index, (share, module)) in each.iter_mut().zip(modules).enumerate() {
            let is_named = index < named.len();
            if is_named && *setting == Setting::WithLibraries {
                share.with_libraries = Some((all.weaker(), all.checks));
            }
            if module.is_hardened() && share.checks > 0 {
                share.premise = premise(setting, is_named, modules);
                share.in_any_link = (module.kind == Kind::Object).then_some(in_any_link[index]);
                share.if_exported =
                    (is_named && !module.is_program()).then_some(if_exported[index]);
            }
        }
        (each, all)
    }

    fn new(tally: &Tally, reasons: &Reasons) -> Self {
        let describe = |(&node, (name, checks)): (_, &(Box<[u8]>, u64))| {
            Some(OpenType {
                reason: reasons.of(node)?,
                name: escape(name),
                checks: *checks,
            })
        };
        let mut open_types = Vec::from_iter(tally.by_node.iter().filter_map(describe));
        open_types.sort_by_cached_key(|it| (Reverse(it.checks), it.name.clone()));
        Self {
            checks: tally.checks,
            is_bound: tally.is_bound,
            foreign: tally.foreign,
            open_types,
            ..Self::default()
        }
    }
}

fn weaker(module: &Module, spread: &Spread) -> u64 {
    let open = (module.tally.by_node.iter()).filter(|&(&node, _)| spread.is_open(node));
    module.tally.foreign + open.map(|(_, (_, checks))| checks).sum::<u64>()
}

fn premise(setting: &Setting, is_named: bool, modules: &[Module]) -> String {
    match setting {
        Setting::Alone if modules[0].kind == Kind::StaticProgram => String::new(),
        Setting::Alone => "taken alone: all that it imports counts as unhardened".into(),
        Setting::WithLibraries if is_named => "taken with its libraries".into(),
        Setting::WithLibraries => format!("taken as {} loads it", modules[0].name),
        Setting::Process(name) => format!("taken as part of {name}"),
    }
}
