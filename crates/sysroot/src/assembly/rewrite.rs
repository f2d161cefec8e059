//! Adds records and checks to the text of one source.
//!
//! The source may have a branch of `#if` for each processor, and only the assembler knows which
//! routines are left. So macros mark where each starts, and the assembler closes the one before.

use super::Check;
use hauberk_elf::{Method, Protection, RowKind, abi, symbol_node};

/// Local labels that no source uses: a routine's start, its report, its end and its record.
const START: u32 = 9001;
const FAIL: u32 = 9002;
const END: u32 = 9003;
const RECORD: u32 = 9004;
const OPEN: &str = "hauberk_open";
const CLOSE: &str = "hauberk_close";
/// How LLVM's sources start a routine.
const DEFINITIONS: [&str; 2] = ["DEFINE_LIBUNWIND_FUNCTION(", "DEFINE_COMPILERRT_FUNCTION("];

pub fn rewrite(
    source: &str,
    on: &[Protection],
    trap: &str,
    check: Option<&Check>,
    has_graph: bool,
) -> String {
    let mut lines = vec![macros(on, trap, check)];
    let (mut declared, mut defined) = (Vec::new(), Vec::new());
    // Since the last routine's name, there has been no instruction. A further name is an alias.
    let mut is_at_entry = false;
    for line in source.lines() {
        let text = line.trim();
        let declaration = text.strip_prefix(".type").and_then(|it| it.split_once(','));
        declared.extend(declaration.map(|(name, _)| name.trim()));
        let by_macro = DEFINITIONS.iter().find_map(|it| text.strip_prefix(it));
        let by_label = text.strip_suffix(':').filter(|it| declared.contains(it));
        if let Some(name) = by_label.or(by_macro.and_then(|it| it.strip_suffix(')'))) {
            // Its instructions may all have been macros of another processor.
            lines.extend((!is_at_entry || by_macro.is_some()).then(|| OPEN.into()));
            // A report names only a function that has a size.
            lines.extend([line.into(), format!(".size {name}, {END}f - {name}")]);
            defined.push(name);
            is_at_entry = true;
            continue;
        } else if let Some((label, words)) = instruction(text) {
            let is_first = std::mem::take(&mut is_at_entry);
            if let Some(check) = check {
                lines.extend(is_first.then(|| check.hold.into()));
                if let Some(new) = check.in_place_of(&words) {
                    lines.extend([label.into(), new]);
                    continue;
                }
            }
        }
        lines.push(line.into());
    }
    lines.push(format!(".text\n{CLOSE}"));
    lines.extend(has_graph.then(|| graph(on, &defined)));
    lines.join("\n")
}

/// If a line starts an instruction or has a local label: that label, and the words after it.
fn instruction(line: &str) -> Option<(&str, Vec<&str>)> {
    let is_numbered = line.starts_with(|it: char| it.is_ascii_digit());
    let after_label = line
        .find(':')
        .filter(|_| is_numbered)
        .map_or(0, |at| at + 1);
    let (label, rest) = line.split_at(after_label);
    let is_instruction =
        rest.starts_with(|it: char| it.is_ascii_lowercase()) && !rest.ends_with(':');
    (is_numbered || is_instruction).then(|| (label, rest.split_whitespace().collect()))
}

impl Check {
    fn in_place_of(&self, words: &[&str]) -> Option<String> {
        let [returns, jumps] = self.exits;
        let is_name = |it: &str| it.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_');
        let exit = match *words {
            [word, ..] if word == returns => word.into(),
            [word, target, ..] if word == jumps && is_name(target) => format!("{word} {target}"),
            [word, ..] => return Some(self.replaced.iter().find(|it| it.0 == word)?.1.into()),
            [] => return None,
        };
        let (compare, branch) = (self.compare, self.branch_if_changed);
        Some(format!("{compare}\n{branch} {FAIL}f\n{exit}"))
    }
}

fn macros(on: &[Protection], trap: &str, check: Option<&Check>) -> String {
    let report = format!("{}fail_return", abi::RUNTIME_PREFIX);
    let failure = check.map_or(String::new(), |it| {
        format!(".hidden {report}\n{FAIL}: {} {report}\n{trap}", it.call)
    });
    let needs_runtime = [Protection::Returns, Protection::Pointers]
        .iter()
        .any(|it| on.contains(it));
    let format = match (needs_runtime, abi::FORMAT_SYMBOL) {
        (true, name) => format!(".hidden {name}\n.reloc {START}b, BFD_RELOC_NONE, {name}"),
        (false, _) => String::new(),
    };
    let applied = on.iter().filter(|&&it| it != Protection::Diversify);
    let protections = applied.fold(0, |bits, &it| bits | 1 << it as u8);
    let section = abi::RECORD_SECTION;
    let (version, method) = (abi::RECORD_VERSION, Method::Assembly as u8);
    // The relocation makes a linker keep the record for as long as it keeps the code.
    format!(
        ".set .Lhauberk_is_open, 0
.macro {CLOSE}
.if .Lhauberk_is_open
{trap}
{failure}
{END}:
.pushsection {section}, \"a\", %progbits
.balign 4
{RECORD}: .byte {version}, {method}, {protections}, 0
.long {START}b - ., {END}b - {START}b, 0
.popsection
.reloc {START}b, BFD_RELOC_NONE, {RECORD}b
{format}
.endif
.endm
.macro {OPEN}
{CLOSE}
.set .Lhauberk_is_open, 1
{START}:
.endm"
    )
}

/// The row of the type graph which says that hardened code defines these names. Without it they would
/// open the types that they are handed.
fn graph(on: &[Protection], defined: &[&str]) -> String {
    let mut text = String::new();
    if on.contains(&Protection::Pointers) {
        let head = (RowKind::Defines as usize) << (2 * abi::ROW_COUNT_BITS) | defined.len();
        text += &format!(".section {}, \"aR\", %progbits\n", abi::GRAPH_SECTION);
        text += &format!(".balign 4\n.long {head}\n");
        for name in defined {
            text += &format!(".long {}\n", symbol_node(name.as_bytes()));
        }
    }
    text
}
