//! A report in GitHub's Markdown.

use super::tables::{self, Table};
use crate::report::Report;
use hauberk_recipe::printable;

pub(super) fn render(report: &Report) -> String {
    let titled = |it: Table| format!("### {}\n\n{}", escape(&it.title), table(&it));
    let mut sections: Vec<_> = tables::all(report).map(titled).collect();
    let notes = tables::notes(report);
    sections.extend(notes.iter().map(|note| escape(note) + "\n"));
    sections.join("\n")
}

/// Without its title.
pub fn table(table: &Table) -> String {
    let columns = 0..table.headings.len();
    let line = |cells: &Vec<String>| {
        let cell = |index: usize| escape(cells.get(index).map_or("", String::as_str));
        let cells: Vec<_> = columns.clone().map(cell).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    let rule = |index| match table.is_numeric(index) {
        true => "--:|",
        false => "---|",
    };
    let rule: String = columns.clone().map(rule).collect();
    let rows: String = table.rows.iter().map(line).collect();
    format!("{}|{rule}\n{rows}", line(&table.headings))
}

/// Besides marks and HTML, this keeps addresses from becoming links and `:names:` pictures.
fn escape(text: &str) -> String {
    let text = printable(text);
    let mut escaped = String::new();
    for (at, character) in text.char_indices() {
        let is_mark = match character {
            ':' => !text[at..].starts_with(": "),
            '.' => text[..at].ends_with("www"),
            _ => "\\`*_[]<>|&~$#!@".contains(character),
        };
        escaped.extend(is_mark.then_some('\\'));
        escaped.push(character);
    }
    escaped
}
