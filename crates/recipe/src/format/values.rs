//! The values of a recipe that are checked as they are read.

use crate::compiler::split_flags;
use anyhow::{Context, Result, bail, ensure};
use regex_lite::{Regex, RegexBuilder};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::path::{Component, PathBuf};
use toml::Spanned;

#[derive(Deserialize)]
#[serde(try_from = "SourceKeys")]
pub enum Source {
    /// The package is the root of the source.
    Debian(SourceName),
    /// Each package is a folder of the source.
    Several(Vec<SourceName>),
    Folder(Spanned<PathBuf>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SourceKeys {
    debian: Option<DebianSource>,
    folder: Option<Spanned<PathBuf>>,
}

impl TryFrom<SourceKeys> for Source {
    type Error = &'static str;

    fn try_from(keys: SourceKeys) -> Result<Self, Self::Error> {
        match (keys.debian, keys.folder) {
            (Some(packages), None) => Ok(packages.0),
            (None, Some(folder)) => Ok(Self::Folder(folder)),
            _ => Err("[source] takes exactly one of `debian` and `folder`"),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "toml::Value")]
struct DebianSource(Source);

impl TryFrom<toml::Value> for DebianSource {
    type Error = anyhow::Error;

    fn try_from(value: toml::Value) -> Result<Self> {
        const USAGE: &str = "`debian` takes a package's name, or a list of different names";
        let package = |value: &toml::Value| SourceName::parse(value.as_str().context(USAGE)?);
        let Some(list) = value.as_array() else {
            return Ok(Self(Source::Debian(package(&value)?)));
        };
        let packages = list.iter().map(package).collect::<Result<Vec<_>>>()?;
        let names: BTreeSet<_> = packages.iter().map(|name| &name.package.0).collect();
        ensure!(!names.is_empty() && names.len() == packages.len(), USAGE);
        Ok(Self(Source::Several(packages)))
    }
}

/// `PACKAGE`, or `PACKAGE/RELEASE`, as apt spells it.
pub struct SourceName {
    pub package: Package,
    /// Without one, the package comes from the machine's own release.
    pub release: Option<String>,
}

impl SourceName {
    fn parse(text: &str) -> Result<Self> {
        let mut parts = text.splitn(2, '/').map(String::from);
        let package = Package::try_from(parts.next().unwrap_or_default())?;
        let release = parts.next();
        let is_plain = |c: char| c.is_ascii_lowercase() || c == '-';
        let is_odd = |name: &&String| name.is_empty() || !name.chars().all(is_plain);
        if let Some(name) = release.as_ref().filter(is_odd) {
            bail!("`{name}` is not the name of a Debian release, such as `trixie`");
        }
        Ok(Self { package, release })
    }
}

/// What a program needs of one variant.
#[derive(Deserialize)]
#[serde(try_from = "AdjustmentKeys")]
pub enum Adjustment {
    Flags(Vec<String>),
    /// With the reason.
    Unusable(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AdjustmentKeys {
    flags: Option<String>,
    unusable: Option<String>,
}

impl TryFrom<AdjustmentKeys> for Adjustment {
    type Error = anyhow::Error;

    fn try_from(keys: AdjustmentKeys) -> Result<Self> {
        match (keys.flags, keys.unusable) {
            (Some(flags), None) => Ok(Self::Flags(split_flags(&flags)?)),
            (None, Some(reason)) => Ok(Self::Unusable(reason)),
            _ => bail!("a variant takes exactly one of `flags` and `unusable`"),
        }
    }
}

/// A regular expression in which `^` and `$` match at each line.
#[derive(Deserialize, Clone)]
#[serde(try_from = "String")]
pub struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        match RegexBuilder::new(&text).multi_line(true).crlf(true).build() {
            Ok(regex) => Ok(Self(regex)),
            Err(error) => bail!("not a regular expression: {error}"),
        }
    }
}

impl Pattern {
    /// The first group of each match, or the whole match where the pattern has no group.
    pub fn find<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        let matches = self.0.captures_iter(text);
        matches.filter_map(|groups| Some(groups.get(1).or(groups.get(0))?.as_str()))
    }

    /// The last match, which must be a number above zero.
    pub fn number(&self, text: &str) -> Result<f64> {
        let pattern = &self.0;
        let found = self.find(text).last();
        let found = found.with_context(|| format!("nothing in the output matches `{pattern}`"))?;
        match found.trim().parse::<f64>() {
            Ok(number) if number.is_finite() && number > 0.0 => Ok(number),
            _ => bail!("`{pattern}` found `{found}`, which is not a number above zero"),
        }
    }
}

/// A name that Debian's policy allows for a package, and so no option or pattern to apt.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Package(pub String);

impl TryFrom<String> for Package {
    type Error = anyhow::Error;

    fn try_from(name: String) -> Result<Self> {
        let name = name.replace("{llvm}", &hauberk_versions::LLVM_VERSION.to_string());
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        let is_valid =
            name.starts_with(plain) && name.chars().all(|c| plain(c) || "+-.".contains(c));
        ensure!(is_valid, "`{name}` is not the name of a Debian package");
        Ok(Self(name))
    }
}

/// A path inside the build folder.
#[derive(Deserialize)]
#[serde(try_from = "PathBuf")]
pub struct Binary(pub PathBuf);

impl TryFrom<PathBuf> for Binary {
    type Error = anyhow::Error;

    fn try_from(path: PathBuf) -> Result<Self> {
        let inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        let is_valid = path.file_name().is_some() && path.components().all(inside);
        ensure!(is_valid, "`{}` is not in the build folder", path.display());
        Ok(Self(path))
    }
}
