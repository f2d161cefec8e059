//! A TOML file that a user wrote. It has a version, and each error in it names its line.

use anyhow::{Error, Result, anyhow};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::fmt::Display;
use toml::Spanned;

pub struct Document {
    name: String,
    /// What it is, such as "recipe".
    noun: &'static str,
    text: String,
}

impl Document {
    pub fn new(name: impl Display, noun: &'static str, bytes: &[u8]) -> Result<Self> {
        let text = std::str::from_utf8(bytes).map_err(|error| {
            let line = line_at(bytes, error.valid_up_to());
            anyhow!("{name}:{line}: this is not UTF-8; save the {noun} as UTF-8")
        })?;
        Ok(Self {
            name: name.to_string(),
            noun,
            // The shell would take a carriage return in a script for part of a word.
            text: text.replace("\r\n", "\n"),
        })
    }

    pub fn parse<T: DeserializeOwned>(&self, wanted: i64) -> Result<T> {
        #[derive(Deserialize)]
        struct Header {
            version: Option<Spanned<toml::Value>>,
        }

        // The version comes first: the keys of another version are not mistakes.
        let Some(version) = self.deserialize::<Header>()?.version else {
            let noun = self.noun;
            return Err(self.fault(0, format!("a {noun} starts with `version = {wanted}`")));
        };
        let message = match version.get_ref().as_integer() {
            Some(found) if found == wanted => return self.deserialize(),
            Some(other) => format!("this Hauberk reads version {wanted}, not version {other}"),
            None => format!("the version is a whole number without quotes: `version = {wanted}`"),
        };
        Err(self.fault(version.span().start, message))
    }

    fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text)
            .map_err(|error| self.fault(error.span().map_or(0, |span| span.start), error.message()))
    }

    /// The name and the line of a byte offset, as in `a.toml:3`.
    pub fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.name, line_at(self.text.as_bytes(), offset))
    }

    pub fn fault(&self, offset: usize, message: impl Display) -> Error {
        let hint = odd_space_hint(&self.text, line_at(self.text.as_bytes(), offset));
        let hint = hint.unwrap_or_default();
        anyhow!("{}: {message}{hint}", self.place(offset))
    }
}

/// Text pasted from a web page may hold spaces that look right, but are none to TOML.
fn odd_space_hint(text: &str, line: usize) -> Option<String> {
    let mut characters = text.lines().nth(line - 1)?.chars();
    let code = u32::from(characters.find(|c| c.is_whitespace() && !c.is_ascii())?);
    Some(format!(
        " (this line has U+{code:04X} in place of a plain space)"
    ))
}

fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|&&b| b == b'\n').count()
}
