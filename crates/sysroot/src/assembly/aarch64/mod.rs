//! On arm64 a leaf's return address stays in x30, so no routine needs a check.

use super::Recipe;

pub const RECIPE: Recipe = Recipe {
    portable: &[],
    checked: &[],
    // The audit knows the atomic operations by their shape, as it does libgcc's.
    builtins: &[],
    trap: "brk #1",
};
