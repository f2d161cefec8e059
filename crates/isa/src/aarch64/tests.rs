use super::*;

/// A word in every few thousand, from all groups.
fn samples() -> impl Iterator<Item = u32> {
    (0..400_000u32).map(|number| number.wrapping_mul(0x9e37_79b1))
}

/// The table of the `disarm64` crate is the second opinion on the instructions that we take apart.
#[test]
fn what_is_taken_apart_exists_and_writes_its_first_operand() {
    for word in samples() {
        let operation = Instruction::decode(word, 0).operation;
        let first = match operation {
            Operation::Set { to, .. }
            | Operation::Insert { to, .. }
            | Operation::Copy { to, .. }
            | Operation::Compute { to, .. }
            | Operation::Multiply { to, .. }
            | Operation::Field { to, .. }
            | Operation::Extract { to, .. }
            | Operation::Select { to, .. }
            | Operation::Load { to, .. }
            | Operation::Store { from: to, .. } => to,
            _ => continue,
        };
        let text = disarm64::decoder::decode(word).map(|it| it.to_string());
        let text = text.unwrap_or_else(|| panic!("{word:#x} is no {operation:?}"));
        let name = text
            .split(['\t', ' ', ','])
            .filter(|it| !it.is_empty())
            .nth(1)
            .unwrap();
        let number = name[1..].split('.').next().unwrap().parse();
        let named = match (name, number) {
            ("sp" | "wsp", _) => SP,
            ("xzr" | "wzr", _) => ZERO,
            (_, Ok(number)) if name.starts_with(['x', 'w']) => x(number),
            (_, number) => v(number.unwrap()),
        };
        assert_eq!(first, named, "{text}");
        let is_store = matches!(operation, Operation::Store { .. });
        assert_eq!(is_store, text.starts_with("st"), "{text}");
    }
}

#[test]
fn masks_are_expanded() {
    for (word, mask) in [
        (0x9240_0c00, 0xf_u64),               // and x0,x0,#0xf
        (0x927c_ec00, !0xf),                  // and x0,x0,#~0xf
        (0x1200_f000, 0x5555_5555),           // and w0,w0,#0x55555555
        (0x9208_9c00, 0xff00_ff00_ff00_ff00), // and x0,x0,#0xff00ff00ff00ff00
    ] {
        let Operation::Compute { right, .. } = Instruction::decode(word, 0).operation else {
            panic!("{word:#x}");
        };
        assert_eq!(right, Term::Constant(mask as i64));
    }
}

#[test]
fn other_instructions_name_what_they_change() {
    let near = |base| Some(Reach::Bytes(base, 64));
    for (word, changed, reach) in [
        (0xc801_7c62, x(1).bit(), near(x(3))), // stxr w1,x2,[x3]
        (0xf821_0062, x(2).bit(), near(x(3))), // ldadd x1,x2,[x3]
        (0xc8a1_7c62, x(1).bit(), near(x(3))), // cas x1,x2,[x3]
        (0x4cdf_a01f, v(31).bit() | v(0).bit() | 1, None), // ld1 {v31.16b,v0.16b},[x0],#32
        (0x9ac2_083e, LR.bit(), None),         // udiv x30,x1,x2
        (0xd53b_d05c, x(28).bit(), None),      // mrs x28,tpidr_el0
        (0xd50b_7420, 0, Some(Reach::Anywhere)), // dc zva,x0
        (0xe580_43e0, 0, Some(Reach::Scalable(SP))), // str z0,[sp]
        (0xe5e1_4000, 0, Some(Reach::Anywhere)), // st1d {z0.d},p0,[x0,x1,lsl #3]
    ] {
        let Operation::Other { writes, stores, .. } = Instruction::decode(word, 0).operation else {
            panic!("{word:#x}");
        };
        assert_eq!((writes, stores), (changed, reach), "{word:#x}");
    }
}
