//! What `terraform.source` names. Its spelling differs from that of a module call.

use super::unit::Source;
use crate::terraform::module::is_local_source;
use crate::terraform::syntax::{Expr, ExprKind};

/// `in_tree` gives the folder that a local path leads to, if that is in the repository.
pub fn parse(source: &str, in_tree: impl Fn(&str) -> Option<String>) -> Source {
    let (address, query) = source.split_once('?').unwrap_or((source, ""));
    if let Some(address) = address.strip_prefix("tfr://") {
        // `tfr:///` leaves out the host, and so means the public registry.
        let version = url::form_urlencoded::parse(query.as_bytes())
            .find(|(key, _)| key == "version")
            .map(|(_, version)| version.into_owned());
        return Source::Remote {
            source: address.trim_start_matches('/').to_owned(),
            version,
        };
    }
    // Unlike in Terraform, `modules/vpc` is a local path.
    let first = address.split('/').next().unwrap_or_default();
    let names_a_host = first.contains(':') || (first.contains('.') && !first.starts_with('.'));
    if names_a_host {
        return Source::Remote {
            source: source.to_owned(),
            version: None,
        };
    }
    in_tree(address).map_or(Source::Unsure, Source::Local)
}

/// The one local path in `is_released ? "git::…" : "../modules/app"`. A release is made of that.
pub fn local_branch(source: &Expr) -> Option<&str> {
    let ExprKind::Conditional(parts) = &source.unwrapped().kind else {
        return None;
    };
    let local = |branch: usize| parts[branch].as_str().filter(|path| is_local_source(path));
    local(1).xor(local(2))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terraform::tree::join;

    #[test]
    fn each_spelling_names_its_module() {
        let local = |folder: &str| Source::Local(folder.to_owned());
        let remote = |source: &str, version: Option<&str>| Source::Remote {
            source: source.to_owned(),
            version: version.map(str::to_owned),
        };
        let git = "git::git@example.com:acme/modules.git//vpc?ref=v1";
        for (source, expected) in [
            ("../../modules//vpc", local("modules/vpc")),
            ("../..//modules/vpc///", local("modules/vpc")),
            ("../../modules/vpc?ref=v1", local("modules/vpc")),
            ("code", local("live/app/code")),
            (".", local("live/app")),
            (git, remote(git, None)),
            ("github.com/acme/vpc", remote("github.com/acme/vpc", None)),
            (
                "tfr:///acme/vpc/aws//modules/flow?version=5.1.0",
                remote("acme/vpc/aws//modules/flow", Some("5.1.0")),
            ),
            (
                "tfr://example.com/acme/vpc/aws?version=1.0.0",
                remote("example.com/acme/vpc/aws", Some("1.0.0")),
            ),
        ] {
            let parsed = parse(source, |path| Some(join("live/app", path)));
            assert_eq!(parsed, expected, "{source}");
        }
    }
}
