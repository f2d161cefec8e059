//! Tells which protections one file has, function by function (`docs/audit-checks.md`).
//!
//! `map` divides the code among its owners, `scan` reads each function once, `prove` proves those
//! that claim something, and `verdicts` adds them up. Behind them stand `processor` and `libc`.
//! `open_types` tells which checks of code pointers are weaker, which depends on other
//! files too. Nothing here is shared with the compiler: the two agree only through `docs/formats.md`.

mod aarch64;
mod assembly;
mod callees;
mod canary;
mod checks;
mod code;
mod fortify;
mod frame;
mod glibc;
mod map;
mod musl;
mod open_types;
mod parts;
mod pointers;
mod processor;
mod prove;
mod quiet;
mod report;
mod returns;
mod rules;
mod scan;
mod shapes;
mod surroundings;
mod switches;
mod toolchain;
mod verdicts;
mod x86_64;

pub use checks::{CheckId, Checks};
pub use open_types::{Module, OpenType, Setting, Share};
pub use report::{Check, Cover, Evidence, Finding, Function, Kind, Owner, Report, Status, Verdict};
pub use rules::{Level, Rule};

use anyhow::{Result, bail};
use glibc as libc;
use hauberk_elf::{Headers, Image, Machine, PlacedObject, Record};
use object::{Object, ObjectSection};
use verdicts::headers;

/// What to find out about a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub checks: Checks,
    /// Whether the machine can give a process a shadow stack.
    pub has_shadow_stacks: bool,
}

impl Options {
    /// Whether [`audit_headers`] is enough for a file with these headers.
    pub fn is_content_with(self, headers: &Headers) -> bool {
        let is_object = headers.kind == hauberk_elf::Kind::Object;
        headers.machine.is_none()
            || !(self.own(headers).checks.reads_code() || is_object || self.doubts_relro(headers))
    }

    /// In a static program it depends on the C library whether the headers' wish is carried out.
    fn doubts_relro(self, headers: &Headers) -> bool {
        self.checks.contains(CheckId::Relro) && headers.is_static && headers.relro
    }

    /// Without the checks of other processors' own protections.
    fn own(self, headers: &Headers) -> Self {
        let checks = self
            .checks
            .without(self.checks.foreign_to(headers.marks_of));
        Self { checks, ..self }
    }

    /// The verdicts on those, where they were asked for by name.
    fn foreign(self, headers: &Headers) -> impl Iterator<Item = Check> {
        let foreign = self.checks.foreign_to(headers.marks_of).iter();
        foreign
            .filter(move |_| !self.checks.spans_machines())
            .map(Check::of_other_machine)
    }
}

/// Audits an ELF file that has code. [`Report::add_share`] completes the report.
pub fn audit(data: &[u8], options: Options) -> Result<Report> {
    let headers = Headers::read(data)?;
    let kind = kind_of(&headers)?;
    if options.is_content_with(&headers) {
        return audit_headers(&headers, options);
    }
    let (foreign, options) = (options.foreign(&headers), options.own(&headers));
    // A signed file is audited as what it was made from, once its stubs are shown to stand for that.
    let (placed, unsigned);
    let (image, signed, is_fixed) = if kind == Kind::Object {
        placed = PlacedObject::new(data)?;
        (Image::of_object(&placed)?, None, Some(placed.is_fixed))
    } else {
        unsigned = match headers.machine {
            Some(Machine::X86_64) => hauberk_sign::proven_unsigned_form(data)?,
            _ => None,
        };
        let bytes = unsigned.as_ref().map_or(data, |(bytes, _)| bytes);
        let sites = unsigned.as_ref().map(|(_, sites)| &sites[..]);
        (Image::parse_loaded_for(&Machine::ALL, bytes)?, sites, None)
    };
    let (mut checks, functions) = match options.checks.reads_code() {
        true if has_stale_records(&image) => {
            let of_code = options.checks.without(Checks::HEADERS);
            (unknown(of_code, Rule::RecordsStale).collect(), Vec::new())
        }
        true => code::audit(kind, &image, &headers, signed, options.checks)?,
        false => Default::default(),
    };
    if has_only_gcc_bytecode(&image) {
        return Ok(not_compiled(kind, options));
    }
    for check in header_checks(&headers, is_fixed, options).chain(foreign) {
        // Only the code tells whether a mark is true.
        let check = match checks.iter().position(|it| it.id == check.id) {
            Some(at) => verdicts::landing_pads::weigh(check, checks.remove(at)),
            None => check,
        };
        checks.push(check);
    }
    if options.doubts_relro(&headers) && musl::ignores_relro(&image)? {
        checks.retain(|check| check.id != CheckId::Relro);
        checks.push(headers::relro_not_applied());
    }
    checks.sort_by_key(|check| check.id);
    Ok(Report {
        kind,
        checks,
        functions,
    })
}

/// The checks that need the code come out as unknown.
pub fn audit_headers(headers: &Headers, options: Options) -> Result<Report> {
    let (foreign, options) = (options.foreign(headers), options.own(headers));
    let mut checks = Vec::from_iter(header_checks(headers, None, options).chain(foreign));
    let of_code = options.checks.without(Checks::HEADERS);
    checks.extend(unknown(of_code, Rule::OtherMachine));
    checks.sort_by_key(|check| check.id);
    Ok(Report::new(kind_of(headers)?, checks))
}

/// The report on an input of link-time optimisation.
pub fn not_compiled(kind: Kind, options: Options) -> Report {
    let mut checks = options.checks;
    if checks.spans_machines() {
        // Its processor is not known, and one line is enough to say that the marks are not.
        checks = checks.without(checks.foreign_to(Some(Machine::X86_64)));
    }
    Report::new(kind, unknown(checks, Rule::NotCompiled))
}

fn unknown(checks: Checks, rule: Rule) -> impl Iterator<Item = Check> {
    (checks.iter().filter(|&id| Checks::FILE.contains(id)))
        .map(move |id| Check::of_rule(id, Evidence::Headers, Verdict::Unknown, rule))
}

/// BOLT leaves the records, and often the old code that they tell of, which no longer runs.
fn has_stale_records(image: &Image) -> bool {
    image.file().section_by_name(".note.bolt_info").is_some()
        && Record::read_all(image).is_ok_and(|records| !records.is_empty())
}

fn has_only_gcc_bytecode(image: &Image) -> bool {
    let mut names = image
        .file()
        .sections()
        .filter_map(|it| it.name_bytes().ok());
    !image.sections().iter().any(|it| it.executable)
        && names.any(|name| name.starts_with(b".gnu.lto_"))
}

fn header_checks(
    headers: &Headers,
    is_fixed: Option<bool>,
    options: Options,
) -> impl Iterator<Item = Check> {
    options.checks.iter().filter_map(move |id| match id {
        CheckId::Pie => Some(headers::pie(headers, is_fixed)),
        CheckId::Relro => Some(headers::relro(headers)),
        CheckId::Nx => Some(headers::nx(headers)),
        CheckId::Cet => Some(headers::cet(headers, options.has_shadow_stacks)),
        CheckId::Gcs => Some(headers::gcs(headers)),
        CheckId::Rpath => Some(headers::rpath(headers)),
        _ => None,
    })
}

fn kind_of(headers: &Headers) -> Result<Kind> {
    Ok(match headers.kind {
        hauberk_elf::Kind::NoCode => bail!("holds no code: a core dump, or debugging information"),
        hauberk_elf::Kind::Object => Kind::Object,
        hauberk_elf::Kind::SharedObject => Kind::SharedObject,
        _ if headers.is_static => Kind::StaticProgram,
        _ => Kind::Program,
    })
}
