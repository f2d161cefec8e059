//! Audits a live process from /proc. It does not stop the process, and of its memory reads only libc's gates.

use crate::verifier::{self, Tags};
use crate::{
    Entry, Plan, Problem, Subject, aarch64, key, lent, load, shares, system_check, x86_64,
};
use anyhow::{Context, Result, ensure};
use hauberk_audit::{
    Check, CheckId, Checks, Evidence, Finding, Kind, Options, Report, Rule, Setting, Share, Verdict,
};
use hauberk_elf::abi::KEY_PAGE_PREFIX;
use hauberk_elf::{Headers, Image, Machine, Record, RuntimeNote};
use hauberk_host::files::{self, shown};
use hauberk_host::loader;
use hauberk_host::maps::{self, Mapping};
use hauberk_host::root::Root;
use hauberk_sign::gates;
use std::collections::{HashMap, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub const CHECKS: Checks = {
    use CheckId::*;
    Checks::of(&[Nx, Cet, Gcs, SecretKey, KeyPage, Verifier, Libraries])
};

pub const PAGE: u64 = 4096;

/// A file of which the process runs code.
struct Module {
    path: PathBuf,
    /// `None` if it cannot be read.
    facts: Option<Facts>,
}

#[derive(Default)]
struct Facts {
    machine: Option<Machine>,
    is_program: bool,
    is_hardened: bool,
    /// It holds a C library.
    is_static: bool,
    /// `None` if it is not signed.
    tags: Option<Tags>,
    /// It uses the sites that libc lends, if there are any.
    would_borrow: bool,
    is_marked: bool,
    /// Where the process has this module's key page.
    key_page: Option<u64>,
    /// The name of its mapping.
    key_page_name: Option<PathBuf>,
}

struct Process {
    id: u32,
    folder: PathBuf,
    mappings: Vec<Mapping>,
    /// Whether the kernel tells the mappings' protection keys.
    has_details: bool,
}

/// Gives `take` the process, then its program, and its libraries if they are wanted.
pub fn audit(
    id: u32,
    options: Options,
    plan: &Plan,
    mut take: impl FnMut(Entry) -> Result<()>,
) -> Result<()> {
    let name = format!("process {id}");
    let process = match Process::open(id) {
        Ok(process) => process,
        Err(cause) => return take(Err(Problem::new(name, cause))),
    };
    let modules = Vec::from_iter(process.code().map(|mapping| {
        Module {
            path: mapping.name.clone(),
            facts: process
                .read(mapping)
                .ok()
                .map(|it| examine(id, mapping, &it)),
        }
    }));
    let is_program = |module: &Module| module.facts.as_ref().is_some_and(|it| it.is_program);
    let program = modules.iter().position(is_program).unwrap_or(0);
    let path = modules.get(program).map_or(Path::new(""), |it| &it.path);
    let wants_shares = options.checks.contains(CheckId::Pointers)
        && facts(&modules).any(|facts| facts.is_hardened);
    let (each, all) = wants_shares
        .then(|| process.shares(&name))
        .flatten()
        .unzip();
    let machine = facts(&modules)
        .find_map(|it| it.machine)
        .or(Machine::named(std::env::consts::ARCH));
    let foreign = options.checks.foreign_to(machine);
    let judge = |id| match id {
        _ if foreign.contains(id) => (CHECKS.contains(id) && !options.checks.spans_machines())
            .then(|| Check::of_other_machine(id)),
        CheckId::Pointers => all.as_ref().map(|share| judge_share(share, &modules)),
        CheckId::Nx => Some(process.nx()),
        CheckId::Cet => Some(shadow_stack(
            id,
            x86_64::has_shadow_stack(process.id),
            Rule::ShadowStackOff,
            &modules,
        )),
        CheckId::Gcs => Some(shadow_stack(
            id,
            aarch64::has_shadow_stack(&process.folder),
            Rule::GcsOff,
            &modules,
        )),
        CheckId::SecretKey | CheckId::KeyPage => Some(process.key(id, machine, &modules)),
        CheckId::Verifier => {
            let signed = facts(&modules).filter_map(|facts| facts.tags.as_ref());
            Some(verifier::judge(process.id, &Vec::from_iter(signed)))
        }
        CheckId::Libraries => Some(judge_modules(&modules)),
        _ => None,
    };
    take(Ok(Subject::of_system(
        format!("{name} ({})", shown(path)),
        format!("process {}", shown(path)),
        path.into(),
        Report::new(Kind::Process, options.checks.iter().filter_map(judge)),
    )))?;
    let lends = facts(&modules).any(|it| it.tags.as_ref().is_some_and(|tags| tags.lends));
    let files = process.code().enumerate();
    for (index, mapping) in files.filter(|(index, _)| plan.libraries || *index == program) {
        let report = process.read(mapping).and_then(|bytes| {
            let mut report = load::audit_bytes(&bytes, options)?;
            match each.as_ref().and_then(|each| each.get(&index)) {
                _ if !report.awaits_share() => {}
                Some(share) => report.add_share(share),
                None => report.add_share(&shares::alone(&mapping.name, &bytes)?),
            }
            if lends && facts(&modules[index..=index]).any(|it| it.would_borrow) {
                lent::excuse_runtime(&mut report);
            }
            Ok((plan.hasher().bytes(&bytes), report))
        });
        take(match report {
            Ok((sha256, report)) => Ok(Subject::of_file(&mapping.name, sha256, report)),
            Err(cause) => Err(Problem::new(shown(&mapping.name), cause)),
        })?;
    }
    Ok(())
}

impl Process {
    fn open(id: u32) -> Result<Self> {
        let folder = PathBuf::from(format!("/proc/{id}"));
        ensure!(folder.join("status").exists(), "there is none");
        let has_details = folder.join("smaps").exists();
        let list = if has_details { "smaps" } else { "maps" };
        let mappings = maps::read_list(&folder.join(list))
            .context("cannot read its mappings; audit as its owner, or as root")?;
        ensure!(
            !mappings.is_empty(),
            "it has ended, or is a thread of the kernel"
        );
        Ok(Self {
            id,
            folder,
            mappings,
            has_details,
        })
    }

    /// The first executable mapping of each file.
    fn code(&self) -> impl Iterator<Item = &Mapping> {
        let mut seen = HashSet::new();
        self.mappings.iter().filter(move |mapping| {
            let is_file = mapping.name.has_root()
                && !mapping
                    .name
                    .to_string_lossy()
                    .starts_with(&format!("/memfd:{KEY_PAGE_PREFIX}"));
            mapping.is_executable && is_file && seen.insert((&mapping.name, mapping.inode))
        })
    }

    /// The very file that is mapped, and not one that has taken its name.
    fn read(&self, mapping: &Mapping) -> Result<Vec<u8>> {
        let (start, end) = (mapping.addresses.start, mapping.addresses.end);
        if let Ok(file) = files::open(&self.folder.join(format!("map_files/{start:x}-{end:x}"))) {
            return files::contents(&file);
        }
        let by_name = self
            .folder
            .join("root")
            .join(mapping.name.strip_prefix("/")?);
        let mut places = [by_name, self.folder.join("exe")].into_iter();
        let is_it = |path: &PathBuf| path.metadata().is_ok_and(|it| it.ino() == mapping.inode);
        let path = places
            .find(is_it)
            .context("the file that is mapped is gone; audit as root")?;
        Ok(files::read(&path)?.0)
    }

    /// The share of weaker checks in each file of [`code`](Self::code) that can be read, and in all
    /// together. `None` if none has `pointers`.
    fn shares(&self, name: &str) -> Option<(HashMap<usize, Share>, Share)> {
        let preloads = self.preloads();
        let read = |(index, mapping): (usize, &Mapping)| {
            let mut module = shares::module(&mapping.name, &self.read(mapping).ok()?).ok()?;
            let is_preloaded = |alias| preloads.iter().any(|name| name == alias);
            let is_initial = module.aliases().any(is_preloaded);
            module.is_initial = is_initial;
            Some((index, module))
        };
        let (indices, modules): (Vec<_>, Vec<_>) = self.code().enumerate().filter_map(read).unzip();
        let (each, all) = Share::of(&modules, &Setting::Process(name.into()));
        (modules.iter().any(|module| module.is_protected()))
            .then(|| (indices.into_iter().zip(each).collect(), all))
    }

    /// The names, without folders, of the libraries that the loader was told to load first.
    fn preloads(&self) -> Vec<Vec<u8>> {
        let (environment, _) = files::read(&self.folder.join("environ")).unwrap_or_default();
        let mut variables = environment.split(|&byte| byte == 0);
        let list = variables.find_map(|it| {
            it.strip_prefix(loader::PRELOAD.as_bytes())?
                .strip_prefix(b"=")
        });
        let paths = loader::preloads(
            &Root::at(self.folder.join("root")),
            list.unwrap_or_default(),
        );
        let names = paths.iter().filter_map(|path| path.file_name());
        names.map(|name| name.as_bytes().into()).collect()
    }

    fn nx(&self) -> Check {
        let both = self
            .mappings
            .iter()
            .filter(|it| it.is_executable && it.is_writable);
        let findings = Vec::from_iter(both.map(|it| finding(Rule::WritableMapping, &it.name)));
        let (verdict, how_many) = match findings.len() {
            0 => (Verdict::Yes, "no mapping is".into()),
            count => (Verdict::No, format!("{count} mappings are")),
        };
        let summary = format!("{how_many} both writable and executable");
        system_check(CheckId::Nx, verdict, &summary).with(findings)
    }

    fn key(&self, id: CheckId, machine: Option<Machine>, modules: &[Module]) -> Check {
        let places = Vec::from_iter(facts(modules).filter_map(|facts| facts.key_page));
        // Until the runtime has started, a module's place for the page is still a part of its file.
        // The public round keys follow it, from the same memfd.
        let code = self.mappings.iter().filter(|it| it.is_executable);
        let pages = Vec::from_iter(code.filter(|mapping| {
            facts(modules).any(|it| it.key_page_name.as_ref() == Some(&mapping.name))
                || aarch64::is_pacga_page(mapping)
                || (mapping.inode == 0 || !mapping.is_private)
                    && places.iter().any(|at| mapping.addresses.contains(at))
        }));
        match machine {
            Some(Machine::Aarch64) => {
                aarch64::judge_key(id, &pages, hauberk_doctor::has_execute_only_memory)
            }
            _ => key::judge(id, &pages, &self.mappings, self.has_details),
        }
    }
}

/// `rule` is the finding if it is not active.
fn shadow_stack(id: CheckId, is_active: bool, rule: Rule, modules: &[Module]) -> Check {
    if is_active {
        return system_check(id, Verdict::Yes, "has a shadow stack");
    }
    let mut check = Check::of_rule(id, Evidence::System, Verdict::No, rule);
    if facts(modules).any(|facts| facts.is_program && facts.is_marked) {
        check.summary = "marked, not active".into();
    }
    check
}

fn examine(process: u32, mapping: &Mapping, bytes: &[u8]) -> Facts {
    let (Ok(headers), Ok(image)) = (
        Headers::read(bytes),
        Image::parse_loaded_for(&Machine::ALL, bytes),
    ) else {
        return Facts::default();
    };
    let note = RuntimeNote::read(&image).ok().flatten();
    let name = |note: &RuntimeNote| format!("/memfd:{KEY_PAGE_PREFIX}{} (deleted)", note.version);
    let key_page = || Some(note.as_ref()?.code.start.wrapping_add(mapping.bias(bytes)?));
    Facts {
        machine: headers.machine,
        is_program: headers.kind != hauberk_elf::Kind::SharedObject,
        is_hardened: Record::read_all(&image).is_ok_and(|records| !records.is_empty()),
        is_static: headers.is_static,
        tags: Tags::of(process, mapping, bytes),
        would_borrow: !image.slots_of(gates::lent::SIGN).is_empty(),
        is_marked: headers.shadow_stack,
        key_page: key_page(),
        key_page_name: note.as_ref().map(name).map(PathBuf::from),
    }
}

fn facts(modules: &[Module]) -> impl Iterator<Item = &Facts> {
    modules.iter().filter_map(|module| module.facts.as_ref())
}

fn finding(rule: Rule, path: &Path) -> Finding {
    Finding {
        detail: Some(shown(path)).filter(|name| !name.is_empty()),
        ..rule.into()
    }
}

/// A module that cannot be read may open any type.
fn judge_share(share: &Share, modules: &[Module]) -> Check {
    let mut check = Check::of_share(share);
    let unread = Vec::from_iter(modules.iter().filter(|module| module.facts.is_none()));
    if check.verdict == Verdict::Yes && !unread.is_empty() {
        check.verdict = Verdict::Unknown;
    }
    let unreadable = |module: &Module| finding(Rule::UnreadableModule, &module.path);
    check.with(unread.into_iter().map(unreadable))
}

fn judge_modules(modules: &[Module]) -> Check {
    let findings = Vec::from_iter(modules.iter().filter_map(|module| match &module.facts {
        Some(facts) if facts.is_hardened && !facts.is_static => None,
        Some(_) => Some(finding(Rule::UnhardenedModule, &module.path)),
        None => Some(finding(Rule::UnreadableModule, &module.path)),
    }));
    let all = modules.len();
    let hardened = facts(modules).filter(|it| it.is_hardened).count();
    let verdict = match hardened {
        _ if findings.is_empty() => Verdict::Yes,
        _ if findings.iter().all(|it| it.rule == Rule::UnreadableModule) => Verdict::Unknown,
        0 => Verdict::No,
        _ => Verdict::Partial,
    };
    let summary = format!("Hauberk compiled {hardened} of the {all} files that it runs");
    system_check(CheckId::Libraries, verdict, &summary).with(findings)
}
