//! Compares a kernel's configuration with the fragments that it should hold.

use std::collections::BTreeMap;

/// The fragments that turn the protections on.
pub const PRODUCT_FRAGMENTS: &[&str] = &["hauberk", "hauberk-signed"];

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
