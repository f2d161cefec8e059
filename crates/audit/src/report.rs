//! The result of auditing one file, process or kernel.

use crate::checks::{CheckId, Checks};
use crate::open_types::OpenType;
use crate::rules::Rule;
use hauberk_elf::demangle;
use std::collections::BTreeMap;
use std::fmt;

/// Gives an enum `ALL` and `name`, and prints and serialises it by that name.
macro_rules! named {
    ($(#[$doc:meta])* $type:ident { $($(#[$about:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $type {
            $($(#[$about])* $variant,)*
        }

        impl $type {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }
    };
}
pub(crate) use named;

named!(Verdict {
    Yes = "yes",
    Partial = "partial",
    No = "no",
    NotNeeded = "not needed",
    Unknown = "unknown",
});

impl Verdict {
    pub fn is_met(self) -> bool {
        matches!(self, Self::Yes | Self::NotNeeded)
    }
}

named!(
    /// What a verdict rests on.
    Evidence {
        Code = "code",
        Headers = "headers",
        /// What the kernel tells of a process, or of its own configuration.
        System = "system",
        /// In part or in whole on the compiler's word, which is not held against the code.
        Record = "record",
    }
);

named!(Kind {
    Program = "program",
    StaticProgram = "static program",
    SharedObject = "shared object",
    Object = "relocatable object",
    Bitcode = "LLVM bitcode",
    Process = "process",
    Kernel = "kernel",
});

named!(
    /// Whose a piece of code is.
    Owner {
        /// Compiled by Hauberk, which left a record.
        Hauberk = "hauberk",
        /// Any other compiler's work, or assembly.
        Other = "other",
        /// Start-up code, the PLT and compiler thunks. Counted apart.
        Toolchain = "toolchain",
        /// Hauberk's runtime. Counted apart.
        Runtime = "runtime",
    }
);

named!(
    /// How one function came out in one check, the most pressing first.
    Status {
        Failed = "failed",
        Missing = "missing",
        Undecided = "undecided",
        Exempt = "exempt",
        Recover = "recover",
        Off = "off",
        NoRecord = "no-record",
        Inherent = "inherent",
        Verified = "verified",
        Recorded = "recorded",
        NotNeeded = "not-needed",
        Apart = "apart",
    }
);

named!(
    /// A status, as a map of the code colours it.
    Cover {
        Covered = "covered",
        Uncovered = "uncovered",
        Unknown = "unknown",
        NotNeeded = "not needed",
        Apart = "counted apart",
    }
);

impl Status {
    pub fn cover(self) -> Cover {
        match self {
            Self::Verified | Self::Recorded => Cover::Covered,
            Self::Undecided => Cover::Unknown,
            Self::NotNeeded => Cover::NotNeeded,
            Self::Apart => Cover::Apart,
            _ => Cover::Uncovered,
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Failed => "the code does not do what it claims",
            Self::Missing => "needs it, and lacks it",
            Self::Undecided => "neither proved nor found at fault",
            Self::Exempt => "not protected",
            Self::Recover => "a violation is reported, but not stopped",
            Self::Off => "compiled without it",
            Self::NoRecord => "not compiled by Hauberk",
            Self::Inherent => "part of the C library that cannot have it",
            Self::Verified => "proved in the machine code",
            Self::Recorded => "on, by the compiler's record",
            Self::NotNeeded => "nothing to protect",
            Self::Apart => "counted apart",
        }
    }
}

#[derive(Debug)]
pub struct Report {
    pub kind: Kind,
    /// Those that were asked for, in the order of [`CheckId::ALL`].
    pub checks: Vec<Check>,
    /// All code but padding, by address. Empty if only the headers were read.
    pub functions: Vec<Function>,
}

impl Report {
    /// One that lists no functions.
    pub fn new(kind: Kind, checks: impl IntoIterator<Item = Check>) -> Self {
        Self {
            kind,
            checks: checks.into_iter().collect(),
            functions: Vec::new(),
        }
    }

    pub fn check(&self, id: CheckId) -> Option<&Check> {
        self.checks.iter().find(|check| check.id == id)
    }

    pub fn function_of(&self, finding: &Finding) -> Option<&Function> {
        self.functions.get(finding.function?)
    }

    pub fn bytes_of(&self, owner: Owner) -> u64 {
        let owned = self.functions.iter().filter(|it| it.owner == owner);
        owned.map(|function| function.size).sum()
    }

    /// The verdict on the parts of `baseline` together, if all were asked for.
    pub fn baseline(&self) -> Option<Verdict> {
        let parts = Checks::BASELINE.iter().map(|id| self.check(id));
        let parts: Vec<&Check> = parts.collect::<Option<_>>()?;
        let verdicts = || parts.iter().map(|part| part.verdict);
        Some(if verdicts().all(Verdict::is_met) {
            Verdict::Yes
        } else if verdicts().all(|verdict| verdict.is_met() || verdict == Verdict::Unknown) {
            Verdict::Unknown
        } else if verdicts().any(|verdict| matches!(verdict, Verdict::Yes | Verdict::Partial)) {
            Verdict::Partial
        } else {
            Verdict::No
        })
    }
}

/// A function, or a stretch of code that is counted apart.
#[derive(Clone, Debug)]
pub struct Function {
    /// As in the file: mangled, and not safe to print. A stripped file has few.
    pub symbol: Option<Box<[u8]>>,
    /// In a relocatable object, the offset in the file.
    pub address: u64,
    pub size: u64,
    pub owner: Owner,
    /// A further part of a split function, whose statuses it shares. It is not counted.
    pub is_part: bool,
    /// How `returns` protects it, by the record.
    pub method: Option<&'static str>,
}

impl Function {
    /// Demangled, and safe to print. This is slow, so ask only for what is shown.
    pub fn name(&self) -> Option<String> {
        self.symbol.as_deref().map(demangle)
    }
}

impl fmt::Display for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.name() {
            _ if self.owner == Owner::Runtime => formatter.write_str("Hauberk's runtime"),
            Some(name) => formatter.write_str(&name),
            None => write!(formatter, "code at {:#x}", self.address),
        }
    }
}

#[derive(Debug)]
pub struct Check {
    pub id: CheckId,
    pub verdict: Verdict,
    pub evidence: Evidence,
    /// One line, safe to print.
    pub summary: String,
    /// Further lines, safe to print.
    pub notes: Vec<String>,
    /// How many functions have each status, by its name, and the check's own figures.
    pub counts: BTreeMap<&'static str, u64>,
    /// One for each of [`Report::functions`], or none if the check is about the file as a whole.
    pub statuses: Vec<Status>,
    /// The most pressing first. A verdict that is not met has at least one that is no note.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    /// Has the id, the cause and the remedy.
    pub rule: Rule,
    /// An index into [`Report::functions`].
    pub function: Option<usize>,
    /// Of the instruction where it shows.
    pub address: Option<u64>,
    /// What is particular to this one, such as an rpath. Safe to print.
    pub detail: Option<String>,
    /// Of an open type, which `detail` names.
    pub opening: Option<Box<OpenType>>,
}

/// Without its name.
impl fmt::Display for OpenType {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let noun = if self.checks == 1 { "check" } else { "checks" };
        write!(formatter, "{} {noun}: {}", self.checks, self.reason)
    }
}
