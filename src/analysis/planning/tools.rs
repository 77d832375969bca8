//! Whether Terraform or OpenTofu runs a root, as the files of version managers tell.

use std::sync::LazyLock;

use regex::Regex;

use crate::plan::Tool;
use crate::terraform::Dialect;
use crate::terraform::loader::Loader;
use crate::terraform::program::Program;
use crate::terraform::tree::{join, with_ancestors};

/// Each holds one tool's version and nothing else.
const OWN_FILES: [(&str, &str); 2] = [
    (".terraform-version", "terraform"),
    (".opentofu-version", "opentofu"),
];
const SHARED_FILES: [&str; 3] = [".tool-versions", "mise.toml", ".mise.toml"];

/// A tool's name, and the first two numbers of its version if it has those.
static PIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^\s*"?(?:[[:word:]/:-]*[/:])?(opentofu|terraform)"?[\s=][^0-9\n]*(?:([0-9]+)\.([0-9]+))?"#)
        .expect("the pattern is valid")
});

#[derive(Clone, Copy, Debug, PartialEq)]
struct Pin {
    is_opentofu: bool,
    release: Option<(u32, u32)>,
}

impl Pin {
    fn is_before(self, release: (u32, u32)) -> bool {
        self.release.is_some_and(|own| own < release)
    }
}

pub fn tool_of(loader: &Loader, root: &str, program: &Program) -> Tool {
    match nearest_pin(loader, root).filter(|pin| pin.is_opentofu) {
        _ if loader.dialect == Some(Dialect::Terraform) => Tool::Terraform,
        Some(pin) if pin.is_before((1, 11)) => Tool::EarlyOpenTofu,
        None if program.dialect == Dialect::Terraform => Tool::Terraform,
        _ => Tool::OpenTofu,
    }
}

/// OpenTofu's took `lifecycle` only later.
pub fn has_removed_blocks(loader: &Loader, root: &str) -> bool {
    nearest_pin(loader, root)
        .is_none_or(|pin| !pin.is_before(if pin.is_opentofu { (1, 10) } else { (1, 7) }))
}

fn nearest_pin(loader: &Loader, root: &str) -> Option<Pin> {
    with_ancestors(root).find_map(|folder| {
        let read = |name| {
            let bytes = loader.tree.read(&join(folder, name)).ok()?;
            Some(
                String::from_utf8_lossy(&bytes)
                    .trim_start_matches('\u{feff}')
                    .to_owned(),
            )
        };
        let own = OWN_FILES
            .iter()
            .filter_map(|(name, tool)| Some(format!("{tool} {}", read(name)?)));
        pinned(&Vec::from_iter(own.chain(SHARED_FILES.into_iter().filter_map(read))).join("\n"))
    })
}

/// Where both are pinned, it is Terraform.
fn pinned(text: &str) -> Option<Pin> {
    let pins = PIN.captures_iter(text).map(|pin| {
        let number = |group| pin.get(group)?.as_str().parse().ok();
        Pin {
            is_opentofu: &pin[1] == "opentofu",
            release: number(2).zip(number(3)),
        }
    });
    pins.min_by_key(|pin| pin.is_opentofu)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_names_the_tool_and_its_release() {
        for (text, pin) in [
            (
                "[tools]\r\nopentofu = \"1.11.2\"\r\n",
                Some((true, Some((1, 11)))),
            ),
            (
                "\"aqua:opentofu/opentofu\" = \"latest\"\n",
                Some((true, None)),
            ),
            (
                "opentofu 1.11.0\nterraform 1.5.7",
                Some((false, Some((1, 5)))),
            ),
            ("terraform-docs 0.20.0\n# opentofu 1.11.0\n", None),
        ] {
            assert_eq!(
                pinned(text).map(|it| (it.is_opentofu, it.release)),
                pin,
                "{text}"
            );
        }
    }
}
