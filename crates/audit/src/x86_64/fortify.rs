//! The calls of the C library that bear on FORTIFY, and those that report a canary.

use super::calls::leads_into_slot;
use super::frame::Watch;
use super::guard::{RECOVER, REPORT};
use super::{decode, direct_target, is_indirect_jump};
use crate::map::CodeMap;
use hauberk_elf::Image;
use hauberk_elf::abi::FAIL_COOKIE_SYMBOL;
use iced_x86::Instruction;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// At level 2, glibc's headers leave no call of these.
const ALWAYS: &str = "asprintf dprintf fprintf fwprintf longjmp obstack_printf obstack_vprintf \
    printf siglongjmp syslog vasprintf vdprintf vfprintf vfwprintf vprintf vsyslog vwprintf wprintf";

/// These write an unknown length, so they are checked wherever the size of the buffer is known.
const UNBOUNDED: &str = "gets sprintf stpcpy strcat strcpy vsprintf wcpcpy wcscat wcscpy";

/// These stay as they are if the buffer's size is unknown, or known to be enough.
const SOMETIMES: &str = "confstr explicit_bzero fgets fgets_unlocked fgetws fgetws_unlocked fread \
    fread_unlocked getcwd getdomainname getgroups gethostname getlogin_r getwd mbsnrtowcs \
    mbsrtowcs mbstowcs memcpy memmove mempcpy memset poll ppoll pread pread64 ptsname_r read \
    readlink readlinkat realpath recv recvfrom snprintf stpncpy strlcat strlcpy strncat strncpy \
    swprintf ttyname_r vsnprintf vswprintf wcpncpy wcrtomb wcslcat wcslcpy wcsncat wcsncpy \
    wcsnrtombs wcsrtombs wcstombs wctomb wmemcpy wmemmove wmempcpy wmemset";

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
        let plain = (name.strip_prefix(b"__")).and_then(|name| name.strip_suffix(b"_chk"));
        match plain {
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
        for plt in (image.sections().iter()).filter(|section| section.name.starts_with(b".plt")) {
            let mut entries = Vec::new();
            for step in decode(image, &plt.range()) {
                entries.push(step.ip());
                let slot = Some(step.ip_rel_memory_address()).filter(|_| is_indirect_jump(&step));
                if let Some(&routine) = slot.and_then(|slot| places.get(&slot)) {
                    places.extend(entries.iter().map(|&entry| (entry, routine)));
                }
                if !leads_into_slot(&step) {
                    entries.clear();
                }
            }
        }
        Self(places)
    }

    pub fn note(&self, call: &Instruction, watch: &Watch, calls: &mut Calls) {
        let slot = || (call.is_ip_rel_memory_operand()).then(|| call.ip_rel_memory_address());
        let place = direct_target(call).or_else(slot);
        match place.and_then(|place| self.0.get(&place)) {
            None => {}
            Some(Routine::Report) => calls.reports_canary = true,
            Some(Routine::Checked) => calls.has_checked = true,
            Some(Routine::Always(name)) => _ = calls.missed.get_or_insert((call.ip(), name)),
            Some(Routine::Unbounded(name)) if watch.passes_local_first() => {
                calls.missed.get_or_insert((call.ip(), name));
            }
            Some(_) => _ = calls.unclear.get_or_insert(call.ip()),
        }
    }
}
