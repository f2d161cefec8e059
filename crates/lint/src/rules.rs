//! The kinds of finding: when each matters, and what to do about it.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Matters {
    Default,
    Strict,
    /// A bug, whose harm `zero` takes away.
    WithoutZero,
    /// No fault: only what `zero` costs.
    ForSpeed,
}

impl Matters {
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Default => "matters by default",
            Self::Strict => "matters only with -fhauberk-strict",
            Self::WithoutZero => "matters in a build without zero",
            Self::ForSpeed => "matters only for speed",
        }
    }

    pub fn is_fault(self) -> bool {
        self != Self::ForSpeed
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    pub id: &'static str,
    pub matters: Matters,
    pub summary: &'static str,
    pub remedy: &'static str,
}

pub static RULES: [Rule; 10] = [
    Rule {
        id: "copy-loop",
        matters: Matters::Default,
        summary: "A loop copies an object with code pointers as bytes or words",
        remedy: "assign the object, use hauberk_memcpy, or describe the helper in a models file",
    },
    Rule {
        id: "slot-cast",
        matters: Matters::Default,
        summary: "A stored function pointer is accessed as one of another type",
        remedy: "load it with its own type, and cast the value",
    },
    Rule {
        id: "hidden-copy",
        matters: Matters::Strict,
        summary: "A library function moves code pointers through an untyped pointer",
        remedy: "use hauberk_memcpy, hauberk_memmove, hauberk_realloc or hauberk_qsort",
    },
    Rule {
        id: "untyped-copy",
        matters: Matters::Strict,
        summary: "A library function moves an object with code pointers as bytes",
        remedy: "assign the object, or mark the move as meant with hauberk_memcpy, \
                 hauberk_memmove, hauberk_realloc or hauberk_qsort",
    },
    Rule {
        id: "function-to-data",
        matters: Matters::Strict,
        summary: "A function pointer becomes a data pointer or an integer",
        remedy: "keep it in a function pointer; 'void (*)(void)' can hold any",
    },
    Rule {
        id: "data-to-function",
        matters: Matters::Strict,
        summary: "A data pointer or an integer becomes a function pointer",
        remedy: "keep it in a function pointer all along; 'void (*)(void)' can hold any",
    },
    Rule {
        id: "function-cast",
        matters: Matters::Strict,
        summary: "A function pointer is cast to a different function type",
        remedy: "give the function the type that it is called with, or wrap it in one that has it",
    },
    Rule {
        id: "leak",
        matters: Matters::WithoutZero,
        summary: "Bytes that nothing has written are sent out of the program",
        remedy: "clear the object first, or send only what was written",
    },
    Rule {
        id: "zeroed-in-loop",
        matters: Matters::ForSpeed,
        summary: "A large buffer is zeroed in each round of a loop",
        remedy: "move it out of the loop, model the function that fills it, or opt out with \
                 [[clang::uninitialized]]",
    },
    Rule {
        id: "unproved",
        matters: Matters::ForSpeed,
        summary: "An allocation is zeroed because it was not proved safe",
        remedy: "nothing is needed; a model or -flto may prove it safe",
    },
];
