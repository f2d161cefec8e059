//! Tells what an instruction may change, from its mnemonic and the kinds of its operands. In doubt it
//! names too much.

use super::fields::{A, D, M, N, Word};
use super::{Operation, Reach, Registers, SP, VECTORS, v, x};
use disarm64::{Insn, InsnOpcode};
use disarm64_defn::{InsnClass as Class, InsnOperandClass as Operand, InsnOperandKind as Kind};

/// No access but a scalable one has more bytes: four vectors.
const LARGEST_ACCESS: u8 = 64;
/// The instructions on integers and plain vectors that set the flags, by how their mnemonics start.
const SETTING_FLAGS: [&str; 7] = ["adcs", "sbcs", "subps", "fcmp", "fccmp", "fjcvtzs", "ttest"];

pub fn describe(word: Word) -> Operation {
    let Some(opcode) = disarm64::decoder::decode(word.0) else {
        return Operation::Invalid;
    };
    let it = opcode.definition();
    let group = word.bits(25, 4);
    let is_scalable = group & 0b1101 == 0;
    let is_access = group & 0b0101 == 0b0100;
    let is_system = group & 0b1110 == 0b1010;
    let has_address = it.operands.iter().any(|it| it.class == Operand::ADDRESS);
    let only_reads = ["pr", "rprfm"]
        .iter()
        .any(|start| it.mnemonic.starts_with(start));
    let (writes, stores) = match () {
        _ if only_reads => (0, None),
        _ if is_access => access(word, it),
        _ if is_scalable && it.mnemonic.starts_with("st") => (0, Some(scalable_reach(word))),
        // `dc zva`, and the like.
        _ if it.mnemonic.starts_with("sys") => (result(word, it), Some(Reach::Anywhere)),
        _ if matches!(it.class, Class::SME_START | Class::SME_STOP) => (VECTORS, None),
        _ => (result(word, it), None),
    };
    // Of the scalable ones, those that make a predicate may.
    let makes_predicate =
        (it.operands.first()).is_none_or(|it| it.class == Operand::PRED_REG || it.kind == Kind::Rn);
    Operation::Other {
        writes,
        stores,
        reads_memory: (is_access || has_address) && !only_reads,
        sets_flags: is_system
            || is_scalable && makes_predicate
            || matches!(it.class, Class::IC_SYSTEM | Class::AARCH64_MISC)
            || SETTING_FLAGS
                .iter()
                .any(|start| it.mnemonic.starts_with(start)),
    }
}

/// So many vectors, from the one in the first field on.
fn vectors(word: Word, count: u32) -> Registers {
    (0..count).fold(0, |all, next| all | v((word.bits(D, 5) + next) % 32).bit())
}

/// The general register in a field, and the one after it.
fn pair(word: Word, field: u32) -> Registers {
    (word.or_zero(field).bit() | x(word.bits(field, 5) | 1).bit()) & !SP.bit()
}

/// Of an instruction that writes its first operand, if that is a register.
fn result(word: Word, it: &Insn) -> Registers {
    let Some(first) = it.operands.first() else {
        return 0;
    };
    match (first.class, first.kind) {
        _ if it.mnemonic.starts_with("fcmp") || it.mnemonic.starts_with("fccmp") => 0,
        (_, Kind::Rn) => 0,
        (_, Kind::Rd_SP) => word.or_stack(D).bit(),
        _ if it.mnemonic == "mrrs" => pair(word, D),
        (Operand::INT_REG, _) => word.or_zero(D).bit(),
        (
            Operand::FP_REG
            | Operand::SIMD_REG
            | Operand::SISD_REG
            | Operand::SIMD_ELEMENT
            | Operand::SVE_REG,
            _,
        ) => vectors(word, 1),
        (Operand::SVE_REGLIST, Kind::SVE_ZtxN) => vectors(word, 4),
        (Operand::SVE_REGLIST | Operand::SIMD_REGLIST, _) => VECTORS,
        _ => 0,
    }
}

/// What an atomic, exclusive or other unusual access writes, and where it stores.
fn access(word: Word, it: &Insn) -> (Registers, Option<Reach>) {
    let general = |field| word.or_zero(field).bit();
    let base = word.or_stack(N);
    let (loads, stores) = (it.mnemonic.starts_with("ld"), it.mnemonic.starts_with("st"));
    let near = Some(Reach::Bytes(base, LARGEST_ACCESS));
    let anywhere = Some(Reach::Anywhere);
    let has = |kind| it.operands.iter().any(|it| it.kind == kind);
    let named = |kind, field| if has(kind) { general(field) } else { 0 };
    match it.class {
        Class::ASISDLSE | Class::ASISDLSEP | Class::ASISDLSO | Class::ASISDLSOP => {
            let advanced = if has(Kind::SIMD_ADDR_POST) {
                base.bit()
            } else {
                0
            };
            match loads {
                true => (advanced | vectors(word, structure_length(word)), None),
                false => (advanced, near),
            }
        }
        Class::LDSTEXCL if loads => (general(D) | named(Kind::Rt2, A), None),
        Class::LDSTEXCL => (named(Kind::Rs, M), near),
        Class::LSE_ATOMIC if it.mnemonic.starts_with("casp") => (pair(word, M), near),
        Class::LSE_ATOMIC if it.mnemonic.starts_with("cas") => (general(M), near),
        Class::LSE_ATOMIC if has(Kind::Rt) => (general(D), near),
        Class::LDST_UNPRIV if loads => (general(D), None),
        Class::LDST_UNSCALED if loads => (general(D), None),
        // These may change each register that they name, and its neighbours.
        _ => {
            let wide = if has(Kind::Rt_LS64) {
                0xff << word.bits(D, 5) & !SP.bit()
            } else {
                0
            };
            let data = pair(word, D)
                | pair(word, M)
                | general(A)
                | vectors(word, 1)
                | word.vector(A).bit()
                | wide;
            let is_plain_store = stores && !has(Kind::Rt_LS64);
            let keeps_base = it.class == Class::LDST_UNSCALED || it.class == Class::LDSTPAIR_OFF;
            let advanced = if keeps_base { 0 } else { base.bit() };
            (advanced | if is_plain_store { 0 } else { data }, anywhere)
        }
    }
}

/// How many vectors `ld1` to `ld4` fill.
fn structure_length(word: Word) -> u32 {
    match word.bits(12, 4) {
        _ if word.has(24) => (word.bits(13, 1) << 1 | word.bits(21, 1)) + 1,
        0b0111 => 1,
        0b1000 | 0b1010 => 2,
        0b0100 | 0b0110 => 3,
        _ => 4,
    }
}

fn scalable_reach(word: Word) -> Reach {
    // `str` of a vector or a predicate, and a store with a constant offset.
    match word.is(0xffc0_a000, 0xe580_0000) || word.is(0xfe00_e000, 0xe400_e000) {
        true => Reach::Scalable(word.or_stack(N)),
        false => Reach::Anywhere,
    }
}
