//! On x86-64 a return address arrives in memory, so each routine that stores, loops or waits needs a check.

use super::{Check, Recipe};

pub const RECIPE: Recipe = Recipe {
    // They call or enter each other's code. `floorl.s` has all of the first three, and `exp2l.s` has `expm1l` too.
    portable: &[
        "floorl.s", "ceill.s", "truncl.s", "exp2l.s", "expm1l.s", "expl.s",
    ],
    checked: &[
        (
            &[
                "memcpy.s",
                "memmove.s",
                "memset.s",
                "fenv.s",
                "setjmp.s",
                "floatundixf.S",
                "UnwindRegistersSave.S",
            ],
            IN_GENERAL_REGISTER,
        ),
        (&["__set_thread_area.s", "clone.s", "vfork.s"], IN_VECTOR),
    ],
    builtins: &["floatundidf.S", "floatundisf.S", "floatundixf.S"],
    trap: "ud2",
};

const IN_GENERAL_REGISTER: Check = Check {
    hold: "mov (%rsp),%r11",
    compare: "cmp %r11,(%rsp)",
    branch_if_changed: "jne",
    call: "call",
    // The audit goes on past a `hlt`, as a kernel would.
    replaced: &[("hlt", "ud2")],
    exits: ["ret", "jmp"],
};

/// A system call changes r11, and takes its arguments in the other free registers.
const IN_VECTOR: Check = Check {
    hold: "movq (%rsp),%xmm14",
    compare: "movq %xmm14,%r11; cmp %r11,(%rsp)",
    ..IN_GENERAL_REGISTER
};
