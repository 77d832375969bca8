//! A change that says how to move the state has an author who knows of the new addresses.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::rules::planned::{Loss, Sighting};
use crate::terraform::tree::{FileTree, ancestors, folder_of, is_terraform_file, with_ancestors};

/// So many of the changed files are read for this.
const MAX_FILES: usize = 200;
const PROSE: [&str; 3] = [".md", ".rst", ".txt"];
const SCRIPTS: [&str; 2] = [".sh", ".ps1"];
/// The path of a file that tells a library's callers how to upgrade has one of these words.
const GUIDES: [&str; 3] = ["upgrad", "migrat", "changelog"];

/// It captures the address that a `state mv` command or a `moved` block starts from.
static MOVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:state mv(?: +-\S+)*[ \\\n]+|from *= *)(\S+)").expect("it is tested")
});
static KEYS_AND_QUOTES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\[[^\]]*\]?|["'`]"#).expect("it is tested"));
static WARNING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)state mv|moved \{|`moved`|moved block|\bre-?creat").expect("it is tested")
});

/// What the lines that a change adds say about moves.
#[derive(Default)]
pub struct Announcements {
    /// The addresses, without keys, that prose or a script moves.
    moved_by_hand: Vec<String>,
    /// Each folder with an address that one of its `moved` blocks moves.
    moved_by_block: Vec<(String, String)>,
    /// The folders whose upgrade guide warns of a move. It speaks for those below them too.
    warned: FxHashSet<String>,
}

impl Announcements {
    pub fn of(base: &dyn FileTree, head: &dyn FileTree, changed: &[String]) -> Self {
        let has_ending = |path: &str, all: &[&str]| all.iter().any(|it| path.ends_with(it));
        let may_tell = |path: &&String| {
            has_ending(path, &PROSE) || has_ending(path, &SCRIPTS) || is_terraform_file(path)
        };
        let mut all = Self::default();
        for path in changed.iter().filter(may_tell).take(MAX_FILES) {
            let added = added_lines(base, head, path);
            let moved = MOVE.captures_iter(&added);
            let moved = moved.map(|it| KEYS_AND_QUOTES.replace_all(&it[1], "").into_owned());
            if is_terraform_file(path) {
                let in_folder = moved.map(|address| (folder_of(path).to_owned(), address));
                all.moved_by_block.extend(in_folder);
                continue;
            }
            all.moved_by_hand.extend(moved);
            let is_guide = GUIDES.iter().any(|it| path.to_lowercase().contains(it));
            if is_guide && WARNING.is_match(&added) {
                let module = ancestors(path).find(|folder| !head.list(folder).is_empty());
                all.warned.insert(module.unwrap_or_default().to_owned());
            }
        }
        all
    }

    /// A loss of data counts as known only if its very address is moved by hand.
    pub fn cover(&self, root: &str, sighting: &Sighting) -> bool {
        let is_library = sighting.draft.environments.is_empty();
        let is_warned_of = with_ancestors(root).any(|folder| self.warned.contains(folder));
        let is_known = |loss: &Loss| {
            let is_moved_by_a_caller = |(folder, from): &(String, String)| {
                folder != root && from.starts_with("module.") && takes_along(from, loss)
            };
            let is_left_to_callers = is_library
                && !loss.holds_data
                && (is_warned_of || self.moved_by_block.iter().any(is_moved_by_a_caller));
            is_left_to_callers || self.moved_by_hand.iter().any(|it| takes_along(it, loss))
        };
        !sighting.losses.is_empty() && sighting.losses.iter().all(is_known)
    }
}

fn added_lines(base: &dyn FileTree, head: &dyn FileTree, path: &str) -> String {
    let [old, new] = [base, head].map(|tree| tree.read(path).unwrap_or_default());
    let [old, new] = [&old, &new].map(|bytes| String::from_utf8_lossy(bytes));
    let known = FxHashSet::from_iter(old.lines());
    Vec::from_iter(new.lines().filter(|line| !known.contains(line))).join("\n")
}

/// Whether `from` is the lost object or a module around it. A caller puts its own call first.
fn takes_along(from: &str, loss: &Loss) -> bool {
    loss.address.without_keys().prefixes().any(|address| {
        let start = from.strip_suffix(&address.to_string());
        start.is_some_and(|start| start.is_empty() || start.ends_with('.'))
    })
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::review_of;
    use crate::finding::Severity::{self, Error, Note, Warning};

    const ROLE: &str = "aws_iam_role";
    const BUCKET: &str = "aws_s3_bucket";
    const BACKEND: (&str, &str) = ("app/backend.tf", "terraform {\n  backend \"s3\" {}\n}\n");

    /// Of renaming a block in `app` from `old` to `new`, while `file` is written.
    fn severity(kind: &str, others: &[(&str, &str)], file: (&str, &str)) -> Severity {
        let argument = if kind == ROLE { "name" } else { "bucket" };
        let block =
            |name| format!("resource \"{kind}\" \"{name}\" {{\n  {argument} = \"logs\"\n}}\n");
        let (old, new) = (block("old"), block("new"));
        let base = [others, &[("app/main.tf", &old)]].concat();
        let findings = review_of(&base, &[("app/main.tf", &new), file])
            .introduced
            .findings;
        let moves = findings.iter().filter(|it| it.rule == "missing-moved");
        moves.map(|it| it.severity).max().unwrap()
    }

    #[test]
    fn an_object_that_the_change_moves_by_hand_gets_no_comment() {
        let moving = |from: &str| {
            let script = format!("terraform state mv -lock=false \\\r\n  '{from}' x.y\r\n");
            severity(BUCKET, &[BACKEND], ("move.sh", &script))
        };
        assert_eq!(moving("aws_s3_bucket.old"), Note);
        assert_eq!(moving("module.app[\"a\"].aws_s3_bucket.old"), Note);
        assert_eq!(moving("aws_s3_bucket.older"), Error);
        assert_eq!(moving("not_aws_s3_bucket.old"), Error);
    }

    #[test]
    fn an_upgrade_guide_speaks_for_what_holds_no_data_in_its_library() {
        let warning = "Add `moved` blocks, or the objects are recreated.\n";
        assert_eq!(severity(ROLE, &[], ("docs/UPGRADING.md", warning)), Note);
        assert_eq!(severity(BUCKET, &[], ("UPGRADING.md", warning)), Error);
        assert_eq!(
            severity(ROLE, &[BACKEND], ("UPGRADING.md", warning)),
            Warning
        );
        assert_eq!(severity(ROLE, &[], ("README.md", warning)), Warning);
        let neighbour = [("other/main.tf", "locals {}")];
        assert_eq!(
            severity(ROLE, &neighbour, ("other/UPGRADING.md", warning)),
            Warning
        );
        let longer = format!("{warning}An input is new.\n");
        let older = [("UPGRADING.md", warning)];
        assert_eq!(severity(ROLE, &older, ("UPGRADING.md", &longer)), Warning);
    }

    #[test]
    fn a_caller_may_hold_the_moved_block_of_a_published_module() {
        let library = [
            (
                "main.tf",
                "module \"app\" {\n  source = \"./modules/app\"\n}\n",
            ),
            ("README.md", "# Usage"),
            (
                "examples/a/main.tf",
                "module \"all\" {\n  source = \"../..\"\n}\n",
            ),
            ("modules/app/README.md", "# Usage"),
            (
                "modules/app/main.tf",
                "resource \"aws_iam_role\" \"old\" {\n  name = \"a\"\n}\n",
            ),
        ];
        let moving_to = |name: &str| {
            let renamed = library[4].1.replace("old", "new");
            let moved = format!(
                "moved {{\n  from = module.app.{ROLE}.old\n  to   = module.app.{ROLE}.{name}\n}}\n"
            );
            let changes = [(library[4].0, &*renamed), ("moved.tf", &moved)];
            let findings = review_of(&library, &changes).introduced.findings;
            findings.iter().map(|it| it.severity).max()
        };
        assert_eq!(moving_to("new"), Some(Note));
        assert_eq!(moving_to("other"), Some(Warning));
    }
}
