//! Whether Terraform or OpenTofu runs a root, as the files of version managers tell.

use std::sync::LazyLock;

use regex::Regex;

use crate::plan::Tool;
use crate::terraform::Dialect;
use crate::terraform::loader::Loader;
use crate::terraform::program::Program;
use crate::terraform::tree::{join, with_ancestors};

/// It holds a version and nothing else.
const OWN_FILE: &str = ".opentofu-version";
const SHARED_FILES: [&str; 3] = [".tool-versions", "mise.toml", ".mise.toml"];

/// A tool's name, and the first two numbers of its version if it has those.
static PIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^\s*"?(?:[\w/:-]*[/:])?(opentofu|terraform)"?[\s=][^\d\n]*(?:(\d+)\.(\d+))?"#)
        .expect("the pattern is valid")
});

pub fn tool_of(loader: &Loader, root: &str, program: &Program) -> Tool {
    let read = |folder: &str, name: &str| {
        let bytes = loader.tree.read(&join(folder, name)).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        pinned(&if name == OWN_FILE {
            format!("opentofu {text}")
        } else {
            text.into_owned()
        })
    };
    let names = || [OWN_FILE].into_iter().chain(SHARED_FILES);
    let pin = with_ancestors(root).find_map(|folder| names().find_map(|name| read(folder, name)));
    match (pin, program.dialect) {
        _ if loader.dialect == Some(Dialect::Terraform) => Tool::Terraform,
        (None | Some(Tool::Terraform), Dialect::OpenTofu) => Tool::OpenTofu,
        (pin, _) => pin.unwrap_or(Tool::Terraform),
    }
}

/// Where both are pinned, it is Terraform.
fn pinned(text: &str) -> Option<Tool> {
    let tools = PIN.captures_iter(text).map(|pin| {
        let number = |group| pin.get(group)?.as_str().parse::<u32>().ok();
        match number(2).zip(number(3)) {
            _ if &pin[1] == "terraform" => Tool::Terraform,
            Some(release) if release < (1, 11) => Tool::EarlyOpenTofu,
            _ => Tool::OpenTofu,
        }
    });
    tools.min_by_key(|tool| *tool != Tool::Terraform)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_names_the_tool_and_its_age() {
        for (text, tool) in [
            ("[tools]\r\nopentofu = \"1.11.2\"\r\n", Some(Tool::OpenTofu)),
            (
                "\"aqua:opentofu/opentofu\" = \"latest\"\n",
                Some(Tool::OpenTofu),
            ),
            ("nodejs 22.1.0\nopentofu 1.9.0", Some(Tool::EarlyOpenTofu)),
            ("opentofu 1.11.0\nterraform 1.5.7\n", Some(Tool::Terraform)),
            ("terraform-docs 0.20.0\n# opentofu 1.11.0\n", None),
        ] {
            assert_eq!(pinned(text), tool, "{text}");
        }
    }
}
