//! A change that says how to move the state has an author who knows of the new addresses.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::rules::planned::{Loss, Sighting};
use crate::terraform::tree::{FileTree, ancestors, is_terraform_file, with_ancestors};

/// So many of the changed files are read for this.
const MAX_FILES: usize = 200;
const PROSE_AND_SCRIPTS: [&str; 5] = [".md", ".rst", ".txt", ".sh", ".ps1"];
/// The path of a file that tells a library's callers how to upgrade has one of these words.
const GUIDES: [&str; 3] = ["upgrad", "migrat", "changelog"];

static STATE_MV: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"state mv(?: +-\S+)*[ \\\n]+(\S+)[ \\\n]+(\S+)").expect("it is tested")
});
static MOVED_FROM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"from *= *(\S+)").expect("it is tested"));
static KEYS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[[^\]]*\]?").expect("it is tested"));
static WARNING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)state mv|moved \{|`moved`|moved block|\bre-?creat").expect("it is tested")
});

/// What the lines that a change adds say about moves.
#[derive(Default)]
pub struct Announcements {
    commands: Vec<StateMove>,
    /// What callers move or are told to move, without keys. Their own calls come first in each.
    moved_by_callers: Vec<String>,
    /// The folders whose upgrade guide warns of a move. It speaks for those below them too.
    warned: FxHashSet<String>,
}

/// A `terraform state mv`. Its addresses have no quotes.
struct StateMove {
    /// The module around its file, if there is one.
    module: String,
    from: String,
    to: String,
}

impl Announcements {
    pub fn of(base: &dyn FileTree, head: &dyn FileTree, changed: &[String]) -> Self {
        let may_tell = |path: &&String| {
            PROSE_AND_SCRIPTS.iter().any(|it| path.ends_with(it)) || is_terraform_file(path)
        };
        let mut all = Self::default();
        for path in changed.iter().filter(may_tell).take(MAX_FILES) {
            let added = added_lines(base, head, path);
            let module = ancestors(path).find(|folder| !head.list(folder).is_empty());
            let module = module.unwrap_or_default();
            let commands = Vec::from_iter(STATE_MV.captures_iter(&added));
            let blocks = Vec::from_iter(MOVED_FROM.captures_iter(&added));
            for found in blocks.iter().chain(&commands) {
                let from = without_quotes(&KEYS.replace_all(&found[1], ""));
                all.moved_by_callers.push(from);
            }
            if is_terraform_file(path) {
                continue;
            }
            all.commands.extend(commands.iter().map(|it| StateMove {
                module: module.to_owned(),
                from: without_quotes(&it[1]),
                to: without_quotes(&it[2]),
            }));
            let is_guide = GUIDES.iter().any(|it| path.to_lowercase().contains(it));
            if is_guide && WARNING.is_match(&added) {
                all.warned.insert(module.to_owned());
            }
        }
        all
    }

    pub fn cover(&self, root: &str, sighting: &Sighting) -> bool {
        let is_known = |loss: &Loss| match sighting.draft.environments.is_empty() {
            true => self.tell_callers_of(root, loss),
            false => self.move_by_hand(root, loss),
        };
        !sighting.losses.is_empty() && sighting.losses.iter().all(is_known)
    }

    fn move_by_hand(&self, root: &str, loss: &Loss) -> bool {
        let Some(new) = &loss.new_address else {
            return false;
        };
        let [old, new] = [&loss.address, new].map(|it| without_quotes(&it.to_string()));
        let in_root = |it: &&StateMove| it.module.is_empty() || it.module == root;
        let mut commands = self.commands.iter().filter(in_root);
        commands.any(|it| it.takes(&old, &new))
    }

    /// A library's author can do no more than that, except where a `moved` block would save data.
    fn tell_callers_of(&self, library: &str, loss: &Loss) -> bool {
        let address = loss.address.without_keys();
        let is_named = address.prefixes().any(|prefix| {
            let ending = format!(".{prefix}");
            let mut calls = self
                .moved_by_callers
                .iter()
                .filter_map(|it| it.strip_suffix(&ending));
            calls.any(|call| call.starts_with("module."))
        });
        let is_warned_of = with_ancestors(library).any(|folder| self.warned.contains(folder));
        (is_named && !loss.holds_data()) || (is_warned_of && !loss.may_be_irreplaceable())
    }
}

impl StateMove {
    /// Whether it takes an object, or a module around it, from one address to another.
    fn takes(&self, old: &str, new: &str) -> bool {
        old.strip_prefix(&self.from).is_some_and(|rest| {
            (rest.is_empty() || rest.starts_with(['.', '[']))
                && new.strip_prefix(&self.to) == Some(rest)
        })
    }
}

fn without_quotes(address: &str) -> String {
    address.replace(['"', '\'', '`', '\\'], "")
}

fn added_lines(base: &dyn FileTree, head: &dyn FileTree, path: &str) -> String {
    let [old, new] = [base, head].map(|tree| tree.read(path).unwrap_or_default());
    let [old, new] = [&old, &new].map(|bytes| String::from_utf8_lossy(bytes));
    let known = FxHashSet::from_iter(old.lines());
    Vec::from_iter(new.lines().filter(|line| !known.contains(line))).join("\n")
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
        let argument = if kind == BUCKET { "bucket" } else { "name" };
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
        let moving = |path: &str, from: &str, to: &str| {
            let script = format!("terraform state mv -lock=false \\\r\n  '{from}' {to}\r\n");
            severity(
                BUCKET,
                &[BACKEND, ("other/main.tf", "locals {}")],
                (path, &script),
            )
        };
        let (old, new) = ("aws_s3_bucket.old", "aws_s3_bucket.new");
        assert_eq!(moving("scripts/move.sh", old, new), Note);
        assert_eq!(moving("app/README.md", old, new), Note);
        assert_eq!(moving("other/move.sh", old, new), Error);
        assert_eq!(moving("move.sh", old, "aws_s3_bucket.nwe"), Error);
        for other in [
            "module.a.aws_s3_bucket.old",
            "aws_s3_bucket.ol",
            "aws_s3_bucket.old[0]",
        ] {
            assert_eq!(moving("move.sh", other, new), Error, "{other}");
        }
        let only_words = format!("moved {{\n  from = {old}\n  to = {new}\n}}\n");
        assert_eq!(
            severity(BUCKET, &[BACKEND], ("plan.md", &only_words)),
            Error
        );
    }

    #[test]
    fn an_upgrade_guide_speaks_for_what_holds_no_data_in_its_library() {
        let warning = "Add `moved` blocks, or the objects are recreated.\n";
        assert_eq!(severity(ROLE, &[], ("docs/UPGRADING.md", warning)), Note);
        assert_eq!(severity(BUCKET, &[], ("UPGRADING.md", warning)), Error);
        assert_eq!(
            severity("google_compute_address", &[], ("UPGRADING.md", warning)),
            Error
        );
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
