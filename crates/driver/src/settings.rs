//! Hauberk's own flags, from `HAUBERK_FLAGS` and then from the command line.

use crate::args::{Arg, OURS, strip_prefix};
use crate::guards::Guards;
use crate::protections::{DIVERSIFY, Protections, nearest};
use crate::recover::Recover;
use crate::{report, response, seed};
use anyhow::{Context, Result, bail, ensure};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

const FLAGS: &[&str] = &[
    "-fhauberk=",
    "-fno-hauberk=",
    "-fhauberk-cookies=",
    "-fhauberk-guard=",
    "-fno-hauberk-guard=",
    "-fhauberk-ignorelist=",
    "-fhauberk-models=",
    "-fhauberk-print-seed",
    "-fhauberk-recover",
    "-fhauberk-recover=",
    "-fno-hauberk-recover",
    "-fno-hauberk-recover=",
    "-fhauberk-report=",
    "-fhauberk-require-execute-only",
    "-fhauberk-seed=",
    "-fhauberk-strict",
    "-fno-hauberk-strict",
    "-fhauberk-undumpable",
    "-fno-hauberk-undumpable",
    "-fhauberk-verify",
    "-fhauberk-zero=",
    "-fhauberk-zero-models=",
];

const ZERO_POLICIES: [&str; 3] = ["reads", "leaks", "all"];

#[derive(Default)]
pub struct Settings {
    pub protections: Protections,
    pub guards: Guards,
    pub ignore_lists: Vec<PathBuf>,
    pub prints_seed: bool,
    pub recover: Recover,
    pub report_to: Option<OsString>,
    pub require_execute_only: bool,
    /// Present exactly if `diversify` is on.
    pub seed: Option<u64>,
    pub is_seed_drawn: bool,
    pub strict: bool,
    pub verify: bool,
    pub models: Vec<PathBuf>,
    pub zero_policy: Option<&'static str>,
    /// For these two, `None` leaves it to the preset.
    strict_cookies: Option<bool>,
    undumpable: Option<bool>,
    is_max: bool,
}

impl Settings {
    pub fn read(args: &[Arg]) -> Result<Self> {
        let environment = std::env::var_os("HAUBERK_FLAGS").unwrap_or_default();
        let environment = response::split(environment.as_bytes());
        // Those with two dashes are commands to the driver.
        let is_setting = |arg: &&Arg| arg.option == OURS && !arg.flag().starts_with("--");
        let command_line = Vec::from_iter(args.iter().filter(is_setting).map(|arg| &arg.words[0]));

        let mut settings = Self::default();
        let chooses = |flag: &OsString| strip_prefix(flag, "-fhauberk=").is_some();
        if !environment.iter().chain(command_line.clone()).any(chooses) {
            settings.protections.add("default")?;
        }
        for flag in &environment {
            settings.apply(flag).context("in HAUBERK_FLAGS")?;
        }
        for flag in command_line {
            settings.apply(flag)?;
        }
        settings.is_seed_drawn = settings.protections.has(DIVERSIFY) && settings.seed.is_none();
        settings.seed = match settings.seed {
            _ if !settings.protections.has(DIVERSIFY) => None,
            Some(seed) => Some(seed),
            None => Some(seed::draw()?),
        };
        Ok(settings)
    }

    pub fn is_undumpable(&self) -> bool {
        self.undumpable.unwrap_or(self.is_max)
    }

    pub fn has_strict_cookies(&self) -> bool {
        self.strict_cookies.unwrap_or(self.is_max)
    }

    /// The user's files that the plugin reads, each with what it is.
    pub fn files(&self) -> impl Iterator<Item = (&'static str, &PathBuf)> {
        let lists = self.ignore_lists.iter().map(|path| ("ignore list", path));
        lists.chain(self.models.iter().map(|path| ("models", path)))
    }

    fn add(&mut self, name: &str) -> Result<()> {
        self.is_max = name == "max" || (self.is_max && name != "none");
        self.protections.add(name)
    }

    fn remove(&mut self, name: &str) -> Result<()> {
        self.is_max &= name != "max";
        self.protections.remove(name)
    }

    fn apply(&mut self, flag: &OsStr) -> Result<()> {
        let bytes = flag.as_bytes();
        let equals = bytes.iter().position(|&byte| byte == b'=');
        let (name, path) = bytes.split_at(equals.map_or(bytes.len(), |at| at + 1));
        let (name, path) = (&*String::from_utf8_lossy(name), OsStr::from_bytes(path));
        let (flag, value) = (flag.to_string_lossy(), &*path.to_string_lossy());
        let mut list = value.split(',');
        match name {
            "-fhauberk-ignorelist=" => self.ignore_lists.push(path.into()),
            "-fhauberk-models=" | "-fhauberk-zero-models=" => self.models.push(path.into()),
            "-fhauberk-report=" => self.report_to = Some(report::destination(path)?),
            "-fhauberk=" => list.try_for_each(|name| self.add(name))?,
            "-fno-hauberk=" => list.try_for_each(|name| self.remove(name))?,
            "-fhauberk-cookies=" => {
                ensure!(
                    matches!(value, "buffers" | "strict"),
                    "unknown level in '{flag}'; choose from buffers, strict"
                );
                self.strict_cookies = Some(value == "strict");
            }
            "-fhauberk-guard=" => list.try_for_each(|name| self.guards.set(name, true))?,
            "-fno-hauberk-guard=" => list.try_for_each(|name| self.guards.set(name, false))?,
            "-fhauberk-undumpable" => self.undumpable = Some(true),
            "-fno-hauberk-undumpable" => self.undumpable = Some(false),
            "-fhauberk-recover" => self.recover.set_all(true),
            "-fhauberk-recover=" => list.try_for_each(|name| self.recover.set(name, true))?,
            "-fno-hauberk-recover" => self.recover.set_all(false),
            "-fno-hauberk-recover=" => list.try_for_each(|name| self.recover.set(name, false))?,
            "-fhauberk-require-execute-only" => self.require_execute_only = true,
            "-fhauberk-verify" => self.verify = true,
            "-fhauberk-strict" => self.strict = true,
            "-fno-hauberk-strict" => self.strict = false,
            "-fhauberk-zero=" => {
                self.zero_policy = ZERO_POLICIES.into_iter().find(|policy| *policy == value);
                ensure!(
                    self.zero_policy.is_some(),
                    "unknown policy in '{flag}'; choose from {}",
                    ZERO_POLICIES.join(", ")
                );
            }
            "-fhauberk-seed=" => self.seed = Some(seed::parse(value)?),
            "-fhauberk-print-seed" => self.prints_seed = true,
            _ => match nearest(name, FLAGS.iter().copied()) {
                Some(near) => bail!("unknown flag '{flag}'; did you mean '{near}'?"),
                None => bail!(
                    "unknown flag '{flag}'; Hauberk's flags are {}",
                    FLAGS.join(", ")
                ),
            },
        }
        Ok(())
    }
}
