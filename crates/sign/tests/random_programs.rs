//! Signs seeded random programs, and runs them.

use fastrand::Rng;
use hauberk_host::files;
use hauberk_sign::{Argument, Options, sign};
use hauberk_signature::Key;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

const FUNCTIONS: usize = 300;
const STEPS: usize = 14;
/// Those of the arguments, and then two more.
const REGISTERS: [[&str; 3]; 8] = [
    ["rdi", "edi", "dil"],
    ["rsi", "esi", "sil"],
    ["rdx", "edx", "dl"],
    ["r10", "r10d", "r10b"],
    ["r8", "r8d", "r8b"],
    ["r9", "r9d", "r9b"],
    ["rbx", "ebx", "bl"],
    ["rbp", "ebp", "bpl"],
];
const WORD: usize = size_of::<u64>();
/// `sendto` and `getsockopt`: six arguments and five. Both fail, since no descriptor is a socket.
const CALLS: [u32; 2] = [44, 55];
/// Each function runs once for each of these, whose bits choose its branches.
const PATHS: [u8; 4] = [0x00, 0xff, 0x55, 0x9c];

/// One instruction that does not depend on the flags, or a branch forwards.
fn step(random: &mut Rng, index: usize) -> String {
    let [to, from] = [(); 2].map(|()| REGISTERS[random.usize(..REGISTERS.len())]);
    let (width, value) = (random.usize(..2), random.i32(-200..200));
    let test = format!("test ${}, %r14b", 1 << random.u8(..8));
    match random.u8(..12) {
        0..=2 => format!("mov ${value}, %{}", to[width]),
        3 | 4 => format!("mov %{}, %{}", from[width], to[width]),
        5 => format!("xor %{0}, %{0}", to[width]),
        6 => format!("movslq %{}, %{}", from[1], to[0]),
        7 => format!("mov ${}, %{}", value as u8, to[2]),
        8 => format!("add %r14, %{}", to[0]),
        9 => format!("{test}; cmovz %{}, %{}", from[width], to[width]),
        10 => format!("xchg %{}, %{}", from[0], to[0]),
        _ => format!("{test}; jz {}f", random.usize(index + 1..=STEPS + 1)),
    }
}

/// Each function has one site, and prints the registers that follow it.
fn random_program(random: &mut Rng) -> String {
    let mut text = String::from(".globl _start\n_start: \n");
    for function in 0..FUNCTIONS {
        for path in PATHS {
            writeln!(text, "mov ${path}, %r14d; call f{function}").unwrap();
        }
    }
    text += "xor %edi, %edi; mov $60, %eax; syscall\n";
    for function in 0..FUNCTIONS {
        writeln!(
            text,
            "f{function}: mov ${}, %eax",
            CALLS[random.usize(..CALLS.len())]
        )
        .unwrap();
        for index in 0..STEPS {
            writeln!(text, "{index}: {}", step(random, index)).unwrap();
        }
        // A branch may pass over the call, which leaves the number in rax.
        writeln!(text, "{STEPS}: syscall\n{}: push %rax", STEPS + 1).unwrap();
        for register in REGISTERS.iter().rev() {
            writeln!(text, "push %{}", register[0]).unwrap();
        }
        text += "jmp print\n";
    }
    let size = (REGISTERS.len() + 1) * WORD;
    writeln!(
        text,
        "print: mov $1, %edi; mov %rsp, %rsi; mov ${size}, %edx; mov $1, %eax"
    )
    .unwrap();
    writeln!(text, "syscall; add %rdx, %rsp; xor %esi, %esi; ret").unwrap();
    text
}

fn build(folder: &Path, source: &str) -> Vec<u8> {
    std::fs::write(folder.join("in.s"), source).unwrap();
    let mut clang = Command::new(hauberk_versions::llvm_tool("clang"));
    clang.args(["-nostdlib", "-static", "in.s", "-o", "in"]);
    assert!(clang.current_dir(folder).status().unwrap().success());
    std::fs::read(folder.join("in")).unwrap()
}

fn output(program: &Path) -> Vec<u8> {
    let output = Command::new(program)
        .stdin(std::process::Stdio::null())
        .output()
        .unwrap();
    assert!(output.status.success());
    output.stdout
}

#[test]
fn stubs_keep_every_register_and_covered_arguments_are_constant() {
    let folder = tempfile::tempdir().unwrap();
    let (plain, copy) = (folder.path().join("in"), folder.path().join("out"));
    let mut checked = 0;
    for seed in 0..4 {
        let source = random_program(&mut Rng::with_seed(seed));
        let bytes = build(folder.path(), &source);
        let signed = sign(&bytes, &Key::from_bytes([1; 16]), &Options::default()).unwrap();
        files::write(&copy, &signed.bytes, 0o700).unwrap();
        let printed = output(&plain);
        assert!(output(&copy) == printed, "seed {seed}");

        assert_eq!(signed.sites.len(), FUNCTIONS + 2);
        let words = printed
            .chunks(WORD)
            .map(|word| u64::from_le_bytes(word.try_into().unwrap()));
        let words: Vec<u64> = words.collect();
        for (run, registers) in words.chunks(REGISTERS.len() + 1).enumerate() {
            let site = &signed.sites[1 + run / PATHS.len()];
            assert!(!site.is_open && site.calls.len() == 1);
            let call = &site.calls[0];
            if registers[REGISTERS.len()] == call.number.into() {
                continue;
            }
            let carrier = call.compact_claim().unwrap().carrier().argument();
            for (index, argument) in call.arguments.iter().enumerate() {
                if let Argument::Value(value) = *argument {
                    let seen = registers[index];
                    let seen = if index == carrier {
                        (seen as u32).into()
                    } else {
                        seen
                    };
                    assert_eq!(seen, value, "seed {seed}, site {:#x}", site.address);
                    checked += 1;
                }
            }
        }
    }
    assert!(checked > 1000, "only {checked} arguments were covered");
}
