//! Lays a report out. Names and commands come from users and recipes, so each format keeps them
//! from meaning anything to what reads it.

mod csv;
mod html;
pub mod markdown;
pub mod plot;
pub mod tables;
mod text;

use crate::report::Report;
use anyhow::Result;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Csv,
    Markdown,
    Html,
}

/// The result ends with a line break.
pub fn render(report: &Report, format: Format) -> Result<String> {
    match format {
        Format::Text => Ok(text::render(report)),
        Format::Json => json(report),
        Format::Csv => csv::render(report),
        Format::Markdown => Ok(markdown::render(report)),
        Format::Html => html::render(report),
    }
}

/// JSON allows the control characters from DEL on, but a terminal obeys some.
fn json(report: &Report) -> Result<String> {
    let mut shown = String::new();
    for character in serde_json::to_string_pretty(report)?.chars() {
        match character {
            '\u{7f}'..='\u{9f}' => shown += &format!("\\u{:04x}", u32::from(character)),
            _ => shown.push(character),
        }
    }
    Ok(shown + "\n")
}
