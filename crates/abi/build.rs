//! Translates the headers in `abi/` to Rust. A header in a folder goes to a module of that name.
//!
//! | C | Rust |
//! |---|---|
//! | `#define A (1 << 3)` | `const A: u32`; `i32` if it is negative, `u64` if it has more than 8 hex digits |
//! | `#define A "text"` | `const A: &str` |
//! | `#define A(X) X(b) X(c)` | `const A: &[&str]` |
//! | `enum row_kind { ROW_POINTS_TO }` | `enum RowKind { PointsTo }`, with `ALL`, and `name()` for "points-to" |
//!
//! Other macros are left out.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../../abi");
    let output = Path::new(&env::var_os("OUT_DIR").unwrap()).join("headers.rs");
    fs::write(output, translate(Path::new("../../abi"))?)
}

fn translate(folder: &Path) -> io::Result<String> {
    let mut paths =
        Result::<Vec<_>, _>::from_iter(fs::read_dir(folder)?.map(|it| it.map(|it| it.path())))?;
    paths.sort();
    let mut rust = String::new();
    for path in paths {
        if path.is_dir() {
            let name = path.file_name().unwrap().to_string_lossy();
            rust += &format!("pub mod {name} {{\n{}}}\n", translate(&path)?);
        } else if path.extension().is_some_and(|it| it == "h") {
            let text = fs::read_to_string(path)?.replace("\\\n", " ");
            let lines = Vec::from_iter(text.lines().filter_map(|line| line.split("//").next()));
            rust.extend(lines.iter().filter_map(|line| constant(line)));
            rust.extend(
                lines
                    .concat()
                    .split("enum ")
                    .skip(1)
                    .filter_map(enumeration),
            );
        }
    }
    Ok(rust)
}

fn constant(line: &str) -> Option<String> {
    let (name, value) = line.strip_prefix("#define ")?.split_once(' ')?;
    let value = value.trim();
    if let Some(name) = name.strip_suffix("(X)") {
        let items =
            Vec::from_iter((value.split("X(").skip(1)).filter_map(|it| it.split(')').next()));
        return Some(format!("pub const {name}: &[&str] = &{items:?};\n"));
    }
    let is_number = |c: char| c.is_ascii_hexdigit() || "x(<-) ".contains(c);
    let kind = match value {
        _ if value.starts_with('"') && value.matches('"').count() == 2 => "&str",
        _ if !value.chars().all(is_number) => return None,
        _ if value.starts_with("(-") => "i32",
        _ if value.starts_with("0x") && value.len() > "0xffffffff".len() => "u64",
        _ => "u32",
    };
    let value = value.trim_start_matches('(').trim_end_matches(')');
    Some(format!("pub const {name}: {kind} = {value};\n"))
}

fn enumeration(text: &str) -> Option<String> {
    let (name, rest) = text.split_once(" {")?;
    let items = rest.split_once('}')?.0.split(',');
    let items = Vec::from_iter(items.filter_map(|item| Some(item.split_once('_')?.1)));
    let names = Vec::from_iter(items.iter().map(|it| it.to_lowercase().replace('_', "-")));
    let variants = Vec::from_iter(items.iter().copied().map(camel_case)).join(", ");
    let (name, count) = (camel_case(name), items.len());
    Some(format!(
        "#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum {name} {{ {variants} }}
        impl {name} {{
            pub const ALL: [Self; {count}] = {{ use {name}::*; [{variants}] }};
            pub const fn name(self) -> &'static str {{ {names:?}[self as usize] }}
        }}\n"
    ))
}

fn camel_case(name: &str) -> String {
    let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..].to_lowercase();
    name.split('_').map(capitalised).collect()
}
