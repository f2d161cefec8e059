//! Audits one file: an ELF file, or each member of an archive.

use crate::hash::Hasher;
use crate::shares::{self, FileId};
use crate::{Entry, Member, Problem, Subject};
use anyhow::{Context, Result, anyhow, bail, ensure};
use hauberk_audit::{Kind, Module, Options, Report, Setting, Share};
use hauberk_elf::{Headers, escape};
use hauberk_host::files::{self, open, shown};
use object::read::archive::{ArchiveFile, ArchiveMember};
use object::{ReadCache, archive, elf};
use rayon::prelude::*;
use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
const CORRUPT: &str = "truncated or corrupt archive";

pub struct Source {
    pub path: PathBuf,
    /// The user named it, so it is a mistake if it holds no code.
    pub is_named: bool,
    /// It is here only because another file loads it.
    pub is_library: bool,
    pub id: FileId,
}

#[derive(Default)]
pub struct Loaded {
    pub entries: Vec<Entry>,
    /// Its path, if it may load libraries, and whether it is for this processor.
    pub dynamic: Option<(PathBuf, Option<hauberk_elf::Machine>)>,
    /// Of an ELF file with `pointers`, were it alone. Its report does not have this yet.
    pub share: Option<Share>,
}

impl From<Problem> for Loaded {
    fn from(problem: Problem) -> Self {
        Self {
            entries: vec![Err(problem)],
            ..Self::default()
        }
    }
}

pub fn audit(source: &Source, options: Options, hasher: Hasher) -> Loaded {
    load(source, options, hasher)
        .unwrap_or_else(|cause| Problem::new(shown(&source.path), cause).into())
}

/// The bytes of an ELF file that can be read. No other kind of file is read to its end.
pub fn read_elf(path: &Path) -> Option<Vec<u8>> {
    let file = open(path).ok()?;
    Headers::read(&ReadCache::new(&file)).ok()?;
    files::contents(&file).ok()
}

fn load(source: &Source, options: Options, hasher: Hasher) -> Result<Loaded> {
    let path = &source.path;
    let file = open(path)?;
    let mut magic = [0; archive::MAGIC.len()];
    file.read_at(&mut magic, 0)?;
    // Bitcode under this name is data, as for a compiler at run time.
    let is_data = path.extension().is_some_and(|it| it == "bc");
    let mut loaded = Loaded::default();
    if magic == archive::MAGIC || magic == archive::THIN_MAGIC {
        loaded.entries = audit_archive(path, &files::contents(&file)?, options, hasher)?;
        ensure!(
            !(source.is_named && loaded.entries.is_empty()),
            "the archive holds no object"
        );
    } else if magic.starts_with(&elf::ELFMAG) {
        let headers = Headers::read(&ReadCache::new(&file))?;
        if headers.kind == hauberk_elf::Kind::NoCode && !source.is_named {
            return Ok(loaded);
        }
        let (sha256, report) = match options.is_content_with(&headers) {
            true => {
                let report = hauberk_audit::audit_headers(&headers, options)?;
                (hasher.file(&file)?, report)
            }
            false => {
                let bytes = files::contents(&file)?;
                let report = audit_bytes(&bytes, options)?;
                if report.awaits_share() {
                    loaded.share = Some(shares::alone(path, &bytes)?);
                }
                (hasher.bytes(&bytes), report)
            }
        };
        let is_dynamic = matches!(report.kind, Kind::Program | Kind::SharedObject);
        loaded.dynamic = is_dynamic.then(|| (path.clone(), headers.machine));
        loaded
            .entries
            .push(Ok(Subject::of_file(path, sha256, report)));
    } else if magic.starts_with(BITCODE_MAGIC) && (source.is_named || !is_data) {
        let report = hauberk_audit::not_compiled(Kind::Bitcode, options);
        loaded
            .entries
            .push(Ok(Subject::of_file(path, hasher.file(&file)?, report)));
    } else if source.is_named {
        bail!("not an ELF file or an archive");
    }
    Ok(loaded)
}

/// A fault of the auditor's own is a problem of this one file, too.
pub fn audit_bytes(bytes: &[u8], options: Options) -> Result<Report> {
    catch_unwind(AssertUnwindSafe(|| hauberk_audit::audit(bytes, options)))
        .unwrap_or_else(|_| Err(anyhow!("the audit failed on it; report this as a bug")))
}

fn audit_archive(
    path: &Path,
    bytes: &[u8],
    options: Options,
    hasher: Hasher,
) -> Result<Vec<Entry>> {
    let members = ArchiveFile::parse(bytes).context(CORRUPT)?.members();
    let members = Result::<Vec<ArchiveMember>, _>::from_iter(members).context(CORRUPT)?;
    let audit = |data: &[u8]| -> Result<Option<Report>> {
        if data.starts_with(BITCODE_MAGIC) {
            return Ok(Some(hauberk_audit::not_compiled(Kind::Bitcode, options)));
        }
        ensure!(
            !data.starts_with(&archive::MAGIC),
            "an archive within an archive; unpack it"
        );
        let has_code = data.starts_with(&elf::ELFMAG)
            && Headers::read(data)?.kind != hauberk_elf::Kind::NoCode;
        has_code.then(|| audit_bytes(data, options)).transpose()
    };
    let examine = |member| match contents(path, bytes, member) {
        Ok(data) => (audit(&data), hasher.bytes(&data)),
        Err(cause) => (Err(cause), None),
    };
    let (mut reports, hashes): (Vec<_>, Vec<_>) = members.par_iter().map(examine).unzip();
    if (reports.iter().flatten().flatten()).any(Report::awaits_share) {
        let read = |it: &ArchiveMember| {
            Module::read(escape(it.name()), it.name(), &contents(path, bytes, it)?)
        };
        add_shares(&mut reports, members.iter().map(read));
    }
    let whole = hasher.bytes(bytes);
    let members = members.iter().zip(hashes).map(|(member, sha256)| Member {
        name: escape(member.name()),
        sha256,
    });
    let entry = |(member, report): (Member, Result<Option<Report>>)| {
        Some(match report.transpose()? {
            Ok(report) => Ok(Subject::of_file(path, whole.clone(), report).into_member(member)),
            Err(cause) => Err(Problem::new(shown(path) + &member.suffix(), cause)),
        })
    };
    Ok(members.zip(reports).filter_map(entry).collect())
}

fn contents<'a>(
    path: &Path,
    archive: &'a [u8],
    member: &ArchiveMember<'a>,
) -> Result<Cow<'a, [u8]>> {
    Ok(if member.is_thin() {
        let place = path.with_file_name(OsStr::from_bytes(member.name()));
        Cow::from(files::read(&place)?.0)
    } else {
        Cow::from(member.data(archive).context(CORRUPT)?)
    })
}

/// Takes the members of an archive together, as a link would.
fn add_shares(
    reports: &mut [Result<Option<Report>>],
    members: impl Iterator<Item = Result<Module>>,
) {
    let (mut readable, mut modules) = (Vec::new(), Vec::new());
    for (report, member) in reports.iter_mut().zip(members) {
        match member {
            Ok(module) => {
                readable.push(report);
                modules.push(module);
            }
            Err(cause) if report.iter().flatten().any(Report::awaits_share) => *report = Err(cause),
            Err(_) => {}
        }
    }
    let (shares, _) = Share::of(&modules, &Setting::Alone);
    for (report, share) in readable.into_iter().zip(shares) {
        (report.iter_mut().flatten()).for_each(|report| report.add_share(&share));
    }
}
