//! A report for a terminal.

use super::tables::{self, Table};
use crate::report::Report;
use comfy_table::{CellAlignment, presets};
use hauberk_recipe::printable;

pub fn render(report: &Report) -> String {
    let mut sections: Vec<_> = tables::all(report).map(|it| table(&it)).collect();
    let notes = tables::notes(report);
    sections.push(notes.iter().map(|note| printable(note) + "\n").collect());
    sections.join("\n\n")
}

fn table(table: &Table) -> String {
    let mut shown = comfy_table::Table::new();
    shown.load_preset(presets::NOTHING);
    shown.set_header(table.headings.iter().map(|heading| printable(heading)));
    for row in &table.rows {
        shown.add_row(row.iter().map(|cell| printable(cell)));
    }
    for (index, column) in shown.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if table.is_numeric(index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    format!("{}\n{}", printable(&table.title), shown.trim_fmt())
}
