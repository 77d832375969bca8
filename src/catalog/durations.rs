//! How long a resource usually takes until it is created and in effect.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::patterns::ByType;

/// What one call to an API takes, for a type that is not listed.
const QUICK_SECONDS: u32 = 2;

const FILES: &[&str] = &[
    include_str!("data/durations/aws.toml"),
    include_str!("data/durations/azurerm.toml"),
    include_str!("data/durations/google.toml"),
    include_str!("data/durations/kubernetes.toml"),
    include_str!("data/durations/others.toml"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    seconds: BTreeMap<String, u32>,
}

fn entries() -> impl Iterator<Item = (String, u32)> {
    let parse = |text: &&str| toml::from_str::<File>(text).expect("the files are tested");
    FILES.iter().map(parse).flat_map(|file| file.seconds)
}

pub fn seconds_to_create(type_name: &str) -> u32 {
    static SECONDS: LazyLock<ByType<u32>> =
        LazyLock::new(|| ByType::new(entries().map(|(types, seconds)| (seconds, vec![types]))));
    SECONDS.get(type_name).copied().unwrap_or(QUICK_SECONDS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::{identity, outline, patterns};
    use crate::terraform::Mode;

    #[test]
    fn each_listed_type_exists() {
        let types = entries().flat_map(|(types, _)| patterns::expand(&types));
        let is_known = |name: &String| {
            name.contains('*') || outline(Mode::Managed, name).is_some() || identity(name).is_some()
        };
        let unknown = Vec::from_iter(types.filter(|name| !is_known(name)));
        assert_eq!(unknown, [""; 0]);
    }
}
