//! The catalogue of findings. `docs/audit-checks.md` lists the same.

use crate::report::{Finding, named};
use crate::{libc, x86_64};

named!(Level {
    /// Something lacks a protection.
    Error = "error",
    /// No fault was found, but no proof either.
    Warning = "warning",
    /// Worth a reviewer's look. It spoils no verdict.
    Note = "note",
});

macro_rules! rules {
    ($($variant:ident = $id:literal, $level:ident, $cause:expr, $remedy:expr;)*) => {
        named!(
            /// A kind of finding. Where paths with different ones meet, the later one is reported.
            /// Its name is its id, which never changes and is never used for anything else.
            Rule { $($variant = $id,)* }
        );

        /// The level, cause and remedy of each rule.
        const ABOUT: &[(Level, &str, &str)] = &[$((Level::$level, $cause, $remedy)),*];
    };
}

const REBUILD: &str = "build it again; if the finding stays, report it as a bug of the compiler";
const MARK: &str = "compile every object with -fcf-protection";
const PROTECT_BRANCHES: &str = "compile every object with -mbranch-protection=standard";
const MARK_BRANCHES: &str = "compile every object with -mbranch-protection=standard; the C library's start files need the mark too, and Debian 12's lack it";
const INHERENT: &str = "nothing; it is how the library works";
const READ: &str = "read the code at that address";

rules! {
    UncheckedExit = "unchecked-exit", Error, "a way out passes no check", REBUILD;
    WriteAfterCheck = "write-after-check", Error,
        "a call or store lies between the check and the way out", REBUILD;
    LostHolder = "lost-holder", Error,
        "the register that is compared no longer holds the return address", REBUILD;
    NeverSigned = "never-signed", Error, "a path calls or checks without having committed its return address", REBUILD;
    SignedUnchecked = "signed-unchecked", Error,
        "the return address is spilled when it may already be corrupt", REBUILD;
    WrongSlot = "wrong-slot", Error,
        "the slot that is checked is not the one that is returned through", REBUILD;
    FrameUnchecked = "frame-unchecked", Error, "the caller's frame pointer is not checked", REBUILD;
    WindowLost = "window-lost", Error,
        "its callers' return addresses pass through memory unchecked", REBUILD;
    UnreportedFailure = "unreported-failure", Error,
        "the failing side of a check does not reach the runtime's report", REBUILD;
    DoesWrite = "does-write", Error, "recorded as no-write, but it stores, calls or loops", REBUILD;
    DoesReturn = "does-return", Error, "recorded as no-return, but it returns", REBUILD;
    UncheckedUnwinding = "unchecked-unwinding", Error,
        "an exception would leave the frame without a check", REBUILD;
    WrongShape = "wrong-shape", Error,
        "at a call, the frame is not as its personality thunk says", REBUILD;
    StrayBranch = "stray-branch", Error,
        "the assembly runs off its end, or branches into the middle of a function",
        "end each routine with a return, a jump or a trap, and let it share no code";
    ResumesBuffer = "resumes-buffer", Note, "it jumps where a jmp_buf says, which only the guard of longjmp checks",
        "keep that guard, and require `guards`";
    ResumesFrame = "resumes-frame", Note,
        "the unwinder's jump takes all registers from memory, after the frame was checked", INHERENT;
    EntersProgram = "enters-program", Note,
        "the loader jumps once to the entry that the kernel names, before the program runs", INHERENT;
    NeverSet = "never-set", Error,
        "the cookie or canary is not stored before it is checked", REBUILD;

    ComputedPointer = "computed-pointer", Error,
        "a code pointer is computed from what may be corrupt", REBUILD;
    HeldAcrossCall = "held-across-call", Error,
        "a code pointer is used after a call, which may have saved it in memory", REBUILD;
    UncheckedPointer = "unchecked-pointer", Error,
        "a code pointer comes from writable memory, and passes no check", REBUILD;
    UnboundedTable = "unbounded-table", Error,
        "the index of a table of code pointers can reach past its end", REBUILD;
    WritableTable = "writable-table", Error,
        "a code pointer comes from a constant that the link has left writable",
        "link with -z relro -z now";
    WrongSite = "wrong-site", Error,
        "a check is not told by constants what to expect, or is weaker than recorded", REBUILD;

    CallMayReturn = "call-may-return", Warning,
        "sound only if some call never returns, which cannot be told from this file",
        "confirm that the callee never returns, or define it in the same program or library";
    UnknownJump = "unknown-jump", Warning, "the targets of a jump cannot be told",
        "use a switch, or index a constant table of labels";
    StackLost = "stack-lost", Warning, "the stack pointer cannot be followed",
        "move the assembly that sets it to a function of its own";
    Undecodable = "undecodable", Warning, "its code or exception table cannot be decoded",
        "keep data out of the code";
    TooComplex = "too-complex", Warning, "too many kinds of path meet", READ;

    Absent = "absent", Error, "no function has this protection",
        "build with hauberk-cc, and turn it on with the flag -fhauberk";
    RecordsLost = "records-lost", Warning, "the compiler's records cannot be found",
        "compile with hauberk-cc, and keep the section headers and .hauberk.functions";
    RecordsStale = "records-stale", Warning, "BOLT has changed the code, but not the compiler's records",
        "audit the file that was given to BOLT";
    NoRecord = "no-record", Error, "Hauberk did not compile it",
        "compile its source with hauberk-cc, or link its library dynamically";
    Off = "off", Error, "it is exempt, or was compiled without this protection",
        "remove the flag, attribute or line of the ignore list that turns it off; for fortify, also compile with -O1 or higher";
    Exempt = "exempt", Error, "it is exempt",
        "remove the exemption, or waive it with its reason";
    Recover = "recover", Error, "it goes on after a violation", "build without -fhauberk-recover, or take this protection off its list";
    ForeignSites = "foreign-sites", Note, "some of its checks accept a pointer without a tag",
        "keep code pointers in typed variables; `hauberk lint` shows the places";
    OpenType = "open-type", Note, "a type is open, so its checks accept a pointer without a tag",
        "harden the code that the reason names, or keep the type from it";
    MostlyWeak = "mostly-weak", Error, "more than half of its checks are the weaker kind",
        "mend its open types and foreign sites; if its libraries are hardened, add --libraries";
    OverLimit = "over-limit", Error, "more of its checks are weaker than the policy allows",
        "mend its open types and foreign sites, or raise max-weaker-percent";

    Rebuild = "rebuild", Warning, "an earlier Hauberk built it, whose code this one cannot prove",
        "rebuild it with this version of hauberk-cc";

    GuardLeftOut = "guard-left-out", Error, "a guard is not linked",
        "link with hauberk-cc and the C library, and without -fno-hauberk-guard";
    GuardHidden = "guard-hidden", Error, "the calls of other modules get past a guard",
        "let the program's version script export the functions that the guard stands in front of";
    GuardReplaced = "guard-replaced", Note, "a function of the program takes a guard's place",
        "rename it, unless it calls a guarded function itself";

    UnsignedFile = "unsigned-file", Error, "the file makes system calls, and is not signed",
        "sign it with `hauberk sign`, or start it with `hauberk run`";
    UnsignedSite = "unsigned-site", Error, "a system call site is signed for no call",
        "name its calls with `hauberk sign --allow`, or waive it if it must not run";
    NotSignable = "not-signable", Error, "the file makes system calls, and only one for x86-64 can be signed",
        "do not require signed-calls of it";
    LegacySite = "legacy-site", Error, x86_64::LEGACY_SITE, x86_64::NATIVE_SITE;
    OpenSite = "open-site", Note, "the number of a system call is chosen at run time",
        "see with `hauberk sign --sites` which calls it is signed for";

    FixedAddress = "fixed-address", Error, "the code loads at a fixed address",
        "compile with -fPIE, and link with -pie";
    NoRelro = "no-relro", Error, "the GOT stays writable", "link with -z relro -z now";
    RelroNotApplied = "relro-not-applied", Error,
        "the GOT stays writable, since musl does not protect it in a static program",
        "link with hauberk-cc, or dynamically";
    LazyBinding = "lazy-binding", Error, "the PLT's slots stay writable", "link with -z now";
    ExecutableStack = "executable-stack", Error, "the stack is executable",
        "link with -z noexecstack, and give assembly a .note.GNU-stack section";
    WritableCode = "writable-code", Error, "a segment is both writable and executable",
        "link without -N, and keep code out of writable sections";
    TextRelocations = "text-relocations", Error, "the loader makes the code writable to relocate it",
        "compile every object with -fPIC, and link with -z text";
    UnsafeRpath = "unsafe-rpath", Error, "libraries are sought where other users may write",
        "link with an absolute path that only root can write, or with one from $ORIGIN";

    NoCanary = "no-canary", Error, "it lets out the address of a local, and has no canary",
        "compile with -fstack-protector-strong";
    BeforeCanary = "before-canary", Note,
        "musl builds it without a canary, as its file runs before the secret is set", INHERENT;
    OtherGuard = "other-guard", Warning, "it seems to have a canary, but not from the C library's guard word",
        "read its code, or compile without the options -mstack-protector-guard";
    ExposedParameter = "exposed-parameter", Note,
        "it lets out what seems to be a parameter's address, for which GCC adds no canary",
        "copy the parameter to a local, or compile with -fstack-protector-all";
    UnprobedFrame = "unprobed-frame", Error, "its frame grows by more than a page without a probe",
        "compile with -fstack-clash-protection";
    UnprobedAlloca = "unprobed-alloca", Error,
        "its frame grows by a variable amount without probes",
        "compile with -fstack-clash-protection";
    Unfortified = "unfortified", Error, "it makes a call that FORTIFY would have checked",
        "compile with -O2 -D_FORTIFY_SOURCE=2";
    FortifyUnclear = "fortify-unclear", Warning, "the code does not show whether FORTIFY was on",
        "look at the build's flags, or build with hauberk-cc, which records them";
    NoShadowStackMark = "no-shstk-mark", Error, "it is not marked for shadow stacks", MARK;
    NoBranchTrackingMark = "no-ibt-mark", Error, "it is not marked for branch tracking", MARK;
    CetInactive = "cet-inactive", Error, "this machine has no shadow stacks",
        "run it on Linux 6.6 or later with a processor that has them, or use `returns`";
    UnsignedReturn = "unsigned-return", Error, "a return address is saved without a signature", PROTECT_BRANCHES;
    UnauthenticatedReturn = "unauthenticated-return", Error,
        "it signs its return address, but does not authenticate it", READ;
    NoBtiMark = "no-bti-mark", Error, "it is not marked for branch target identification", MARK_BRANCHES;
    NoLandingPad = "no-landing-pad", Error, "it may be called through a pointer, and has no landing pad",
        "compile it with -fcf-protection or -mbranch-protection=standard, or begin its assembly with a landing pad";
    NoGcsMark = "no-gcs-mark", Error, "it is not marked for a guarded control stack", MARK_BRANCHES;
    OtherMachine = "other-machine", Warning, "its code is not for x86-64 or arm64",
        "ask for --checks headers, which serve every machine";
    NotCompiled = "not-compiled", Warning, "it has no machine code until it is linked",
        "audit the linked file";

    NoKeyPage = "no-key-page", Error, "no part of the process has a key",
        "build the program with `returns` or `pointers`";
    HiddenKey = "hidden-key", Error, "its key is hidden, but not in execute-only memory",
        "run it where `hauberk doctor` finds protection keys, or require only `secret-key`";
    ReadableKey = "readable-key", Error, "a key page can be read",
        "run it where `hauberk doctor` finds protection keys or pointer authentication, or finds that the key can be hidden";
    NoVerifier = "no-verifier", Error, "nothing verifies the signatures of its system calls",
        "start it with `hauberk run`";
    VerifierUnmarked = "verifier-unmarked", Warning,
        "its code is signed, but it lacks the mark of `hauberk run`",
        "start it with `hauberk run`, and leave its limit on file locks alone";
    VerifierLogs = "verifier-logs", Error, "an unsigned system call is logged, but not stopped",
        "start it without --on-violation log";
    VerifierAllowsJit = "verifier-allows-jit", Warning,
        "it may make new code, from which a leaked tag can be used",
        "start it without --allow-jit, if it needs no JIT";
    UnhardenedModule = "unhardened-module", Error, "it maps code that Hauberk did not compile",
        "build that file with hauberk-cc, or waive it with its reason";
    UnreadableModule = "unreadable-module", Warning, "a file that it maps cannot be read",
        "audit as root, or restart the process if the file was replaced";
    ShadowStackOff = "shadow-stack-off", Error, "the process runs without a shadow stack",
        libc::ACTIVATE_SHADOW_STACK;
    GcsOff = "gcs-off", Error, "the process runs without a guarded control stack", libc::ACTIVATE_GUARDED_STACK;
    WritableMapping = "writable-mapping", Error, "a mapping is both writable and executable",
        "link with -z noexecstack, or have the code generator switch between the two";

    KernelOption = "kernel-option", Error, "the kernel's configuration lacks a setting",
        "apply `hauberk kernel patch`, and merge what `hauberk kernel config` prints";
    KernelOff = "kernel-off", Error, "it is turned off on the kernel's command line",
        "boot without syscall_canary=off";
    NoConfiguration = "no-configuration", Warning, "the running kernel's configuration is not found",
        "name its .config after --kernel";
}

impl Rule {
    pub fn level(self) -> Level {
        ABOUT[self as usize].0
    }

    pub fn cause(self) -> &'static str {
        ABOUT[self as usize].1
    }

    pub fn remedy(self) -> &'static str {
        ABOUT[self as usize].2
    }

    /// A finding with this detail.
    pub fn about(self, detail: String) -> Finding {
        let detail = Some(detail);
        Finding {
            detail,
            ..self.into()
        }
    }

    pub(crate) fn at(self, address: u64) -> Fault {
        Fault {
            rule: self,
            address,
        }
    }
}

/// A rule that is broken, and the instruction where it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub rule: Rule,
    pub address: u64,
}
