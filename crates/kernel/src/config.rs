//! The settings that a kernel's configuration should hold, and those that it lacks.

use crate::Kit;
use crate::arch::{ARCHITECTURES, Arch};
use crate::kit::PLUGIN;
use anyhow::Result;
use std::collections::BTreeMap;

/// Each has the fragment `hauberk-NAME`.
pub const PROTECTIONS: [&str; 3] = ["canary", "signed", "zero"];

/// The fragment for a user's own kernel.
pub fn fragment(kit: &Kit, arch: &Arch, without: &[String]) -> Result<String> {
    let mut text = kit.fragment("hauberk", arch)?;
    for name in PROTECTIONS {
        if !without.iter().any(|other| other == name) {
            text += &kit.fragment(&format!("hauberk-{name}"), arch)?;
        }
    }
    let installed = kit.plugin.to_string_lossy();
    let quoted = installed.replace('\\', "\\\\").replace('"', "\\\"");
    Ok(text.replace(&format!("./{PLUGIN}"), &quoted))
}

/// A later line overrides an earlier one.
fn settings(text: &str) -> BTreeMap<&str, &str> {
    let settings = text.lines().filter_map(|line| {
        let unset = || line.strip_prefix("# ")?.strip_suffix(" is not set");
        unset().map(|name| (name, "n")).or(line.split_once('='))
    });
    settings
        .filter(|(name, _)| name.starts_with("CONFIG_"))
        .collect()
}

/// The architecture that a configuration is for.
pub fn architecture(config: &str) -> Option<&'static Arch> {
    let set = settings(config);
    let is_set =
        |arch: &&Arch| set.get(&*format!("CONFIG_{}", arch.name.to_uppercase())) == Some(&"y");
    ARCHITECTURES.into_iter().find(is_set)
}

/// Kconfig silently drops a setting whose dependencies are not met.
pub fn unmet(fragments: &str, config: &str) -> Vec<String> {
    let actual = settings(config);
    settings(fragments)
        .into_iter()
        .filter(|(name, value)| actual.get(name).unwrap_or(&"n") != value)
        .map(|(name, value)| format!("{name}={value}"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::unmet;

    #[test]
    fn an_absent_option_is_off() {
        let wanted = "CONFIG_A=y\n# CONFIG_B is not set\n# CONFIG_C is not set\n";
        assert_eq!(unmet(wanted, "CONFIG_C=y\n"), ["CONFIG_A=y", "CONFIG_C=n"]);
    }

    #[test]
    fn the_last_fragment_wins() {
        let wanted = "CONFIG_A=y\n# a comment = no setting\n# CONFIG_A is not set\n";
        assert!(unmet(wanted, "").is_empty());
    }
}
