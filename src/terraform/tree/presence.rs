//! Whether a file is there when Terraform runs, as far as a repository can tell.

use std::io;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{FileTree, ancestors, entry_at, files_under, join, with_ancestors};
use crate::terraform::once_map::OnceMap;

/// A larger `.gitignore` is taken to cover everything.
const MAX_GITIGNORE_BYTES: usize = 128 << 10;

/// What stands at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    File,
    Folder,
    Absent,
    /// It is outside the repository or in a submodule, or git ignores it, so a build may make it.
    Unsure,
}

/// For a tree whose `files` are all that it has.
pub fn presence_in_commit(tree: &dyn FileTree, ignores: &GitIgnores, path: &str) -> Presence {
    if path.starts_with('/') || path.split('/').any(|part| matches!(part, ".." | ".git")) {
        return Presence::Unsure;
    }
    let files = tree.files();
    let find = |path: &str| match entry_at(&files, path) {
        Some(entry) => (!entry.is_unfollowed()).then_some(Presence::File),
        None => (!files_under(&files, path).is_empty()).then_some(Presence::Folder),
    };
    if let Some(presence) = find(path) {
        return presence;
    }
    let passes_entry = |path: &str| {
        let mut parts = with_ancestors(path);
        parts.any(|part| entry_at(&files, part).is_some())
    };
    let real = if passes_entry(path) {
        tree.real_path(path)
    } else {
        path.to_owned()
    };
    let read = |path: &str| entry_at(&files, path).map(|_| tree.read(path));
    match find(&real) {
        Some(presence) => presence,
        None if passes_entry(&real) || ignores.cover(&real, read) => Presence::Unsure,
        None => Presence::Absent,
    }
}

/// The `.gitignore` files of one tree, by folder. `None` is one that we cannot read.
#[derive(Default)]
pub struct GitIgnores(OnceMap<String, Option<Arc<Gitignore>>>);

impl GitIgnores {
    /// Whether git would ignore a file at this path. `read` gives a file, if it is there.
    pub fn cover(&self, path: &str, read: impl Fn(&str) -> Option<io::Result<Vec<u8>>>) -> bool {
        if path.split('/').any(|part| part == ".terraform") {
            return true;
        }
        for folder in ancestors(path) {
            let parse = || rules_in(read(&join(folder, ".gitignore")));
            let Some(rules) = self.0.get(folder.to_owned(), parse) else {
                return true;
            };
            let within = path[folder.len()..].trim_start_matches('/');
            let verdict = rules.matched_path_or_any_parents(within, false);
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        false
    }
}

fn rules_in(file: Option<io::Result<Vec<u8>>>) -> Option<Arc<Gitignore>> {
    let mut rules = GitignoreBuilder::new(".");
    if let Some(file) = file {
        let bytes = file.ok()?;
        if bytes.len() > MAX_GITIGNORE_BYTES {
            return None;
        }
        let text = String::from_utf8_lossy(&bytes);
        for line in text.trim_start_matches('\u{feff}').lines() {
            // Git too passes over a pattern that is not valid.
            rules.add_line(None, line).ok();
        }
    }
    rules.build().ok().map(Arc::new)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terraform::tree::Overlay;

    #[test]
    fn a_missing_file_is_absent_unless_a_build_may_make_it() {
        let tree = Overlay::of(&[
            (".gitignore", "\u{feff}*.zip\r\nbuild/\r\n/top.txt"),
            ("app/.gitignore", "!kept.zip\nlocal.yaml"),
            ("app/main.tf", ""),
            ("app/forced.zip", ""),
        ]);
        for (path, presence) in [
            ("", Presence::Folder),
            ("app", Presence::Folder),
            ("ap", Presence::Absent),
            ("app/main.tf", Presence::File),
            ("app/forced.zip", Presence::File),
            ("app/other.zip", Presence::Unsure),
            ("app/kept.zip", Presence::Absent),
            ("app/build/a/b.json", Presence::Unsure),
            ("app/local.yaml", Presence::Unsure),
            ("local.yaml", Presence::Absent),
            ("top.txt", Presence::Unsure),
            ("app/top.txt", Presence::Absent),
            ("app/.terraform/modules/a/b.tpl", Presence::Unsure),
            (".git/config", Presence::Unsure),
            ("../beside", Presence::Unsure),
            ("/etc/hosts", Presence::Unsure),
        ] {
            assert_eq!(tree.presence(path), presence, "{path}");
        }
    }
}
