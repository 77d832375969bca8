//! What a script, a CI file or a README says of the values and files that Terraform is given.
//!
//! No shell is parsed. What is found here makes values unsure, so a word too many does no harm.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::patterns::patterns;
use super::stages::stages_in;
use crate::environments::inputs::Outside;
use crate::environments::naming::{is_among, words};
use crate::environments::value_files::is_value_file;
use crate::terraform::tree::{FileTree, file_name, folder_of};

/// A script that names more files of values may give any variable.
const MAX_MENTIONS: usize = 200;
const SCRIPT_ENDINGS: [&str; 12] = [
    "sh", "bash", "zsh", "ps1", "psm1", "bat", "cmd", "mk", "just", "groovy", "env", "envrc",
];
const SCRIPT_NAMES: [&str; 9] = [
    "makefile",
    "gnumakefile",
    "justfile",
    "jenkinsfile",
    "dockerfile",
    "earthfile",
    "rakefile",
    "env",
    "envrc",
];
/// These files count only where their path has one of the words below, or at the top.
const AUTOMATION_ENDINGS: [&str; 5] = ["yml", "yaml", "toml", "py", "rb"];
const AUTOMATION_WORDS: &str = "github gitlab circleci buildkite ci cd cicd pipeline pipelines \
                                workflow workflows buildspec cloudbuild azdo devops ado taskfile \
                                compose script scripts bin hack spacelift env0 terrateam porter";

patterns! {
    OF_INTEREST = r"TF_VAR_|-var\b|\.tfvars|\.tf\b";
    RUNS_TERRAFORM = r"(?i-u)terraform|tofu|terragrunt|\btf_|\btf\b";
    SUBSTITUTION = r"(?x) \$?\{\{ [^}]* \}\} | \$\{ [^}]* \} | \$\( [^)]* \)
        | (?-u: \$(env:)?[[:word:]@*]+ | %[[:word:]]+% | <[[:word:]-]+> | \{[[:word:]]*\} | %s )";
    ENVIRONMENT_VARIABLE = r"TF_VAR_([\w-]*)(\*?)";
    VARIABLE = r#"(?:^|[\s"'\[=,(])--?var[\s=,"'\\]+([\w-]*)(\*|\s*=)"#;
    FILE_FLAG = r#"--?var-file[\s=,"'\\]*([^\s"',;)\]`]*)"#;
    BACKEND_FLAG = r#"--?backend-config[\s=,"'\\]+([^\s"',;)\]`]*)"#;
    PATH = r"[\w.*/-]+";
    REDIRECTION = r#"(?:>|\btee(?:\s+-a)?\s|-out(?:put)?[\s=])\s*["']?([\w.*/"'-]+)"#;
    COPY = r"(?:^|[\s;&|@])(?:cp|mv|ln|rsync|Copy-Item|sed\s+-i)([\s.'\x22][^;&]*)";
    LOOKS = r"^\s*#|\b(?:find|grep|ls)\s|\bpaths:|^\s*-\s+\S*\*";
    ALSO_WRITES = r">|\|\||&&|-exec|xargs|tee\s";
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Script {
    /// What `TF_VAR_` sets.
    pub environment: Outside,
    /// What `-var` sets.
    pub flags: Outside,
    pub files: BTreeSet<Mention>,
    /// The folders into which it copies or writes Terraform files, as patterns.
    pub code_folders: BTreeSet<String>,
    /// It names a path above some folder, so it may work on any root.
    pub climbs: bool,
    /// The targets of each command that applies only some blocks.
    pub stages: Vec<Vec<String>>,
}

/// A file of values that a script names.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mention {
    /// A `*` stands where the script puts something in.
    pub pattern: String,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Usage {
    Named,
    /// It is the only `-var-file` of its line.
    Passed,
    /// Another `-var-file` follows it.
    PassedUnder,
    /// It is the last of several.
    PassedOver,
    Written,
}

pub fn is_readme(path: &str) -> bool {
    file_name(path).eq_ignore_ascii_case("readme.md")
}

/// Whether a pipeline may download or write a file of this name.
pub fn is_named_by_a_script(tree: &dyn FileTree, name: &str) -> bool {
    has_script_line(tree, name, |_| true)
}

/// The same for a file that a unit reads, which scripts often name only to find or to watch it.
pub fn may_be_made_by_a_script(tree: &dyn FileTree, name: &str) -> bool {
    has_script_line(tree, name, |line| {
        !LOOKS.is_match(line) || ALSO_WRITES.is_match(line)
    })
}

/// The name of each setting that a line gives with `-backend-config`. `None` stands for a file.
pub fn backend_settings(line: &str) -> impl Iterator<Item = Option<&str>> {
    let given = BACKEND_FLAG.captures_iter(line).filter_map(|it| it.get(1));
    given.map(|it| Some(it.as_str().split_once('=')?.0))
}

pub fn has_script_line(tree: &dyn FileTree, name: &str, counts: impl Fn(&str) -> bool) -> bool {
    let files = tree.files();
    let mut scripts =
        (files.iter()).filter(|file| is_script(&file.path) && !file.path.ends_with(".md"));
    scripts.any(|script| {
        let bytes = tree.read(&script.path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        text.contains(name) && text.lines().any(|line| line.contains(name) && counts(line))
    })
}

/// Whether a file may tell how Terraform is run.
pub fn is_script(path: &str) -> bool {
    let name = file_name(path).trim_start_matches('.').to_lowercase();
    let (start, ending) = (
        name.split('.').next(),
        name.rsplit_once('.').map(|parts| parts.1),
    );
    if is_readme(path) || ending.is_some_and(|ending| SCRIPT_ENDINGS.contains(&ending)) {
        return true;
    }
    if start.is_some_and(|start| SCRIPT_NAMES.contains(&start)) && !name.contains(".tf") {
        return true;
    }
    let is_automation = || {
        words(path)
            .iter()
            .any(|word| is_among(AUTOMATION_WORDS, word))
    };
    ending.is_some_and(|ending| AUTOMATION_ENDINGS.contains(&ending))
        && !name.starts_with("atlantis.")
        && (folder_of(path).is_empty() || is_automation())
}

impl Script {
    pub fn scan(bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes);
        let mut script = Self {
            stages: stages_in(&text),
            ..Self::default()
        };
        if !OF_INTEREST.is_match(&text) {
            return script;
        }
        let text = text.replace('\r', "").replace("\\\n", " ");
        for line in text.lines().filter(|line| OF_INTEREST.is_match(line)) {
            // What a substitution holds can name a variable too.
            script.read_environment(line, false);
            let line = with_wildcards(line);
            script.read_environment(&line, true);
            if !line.trim_start().starts_with('#') {
                script.read_flags(&line);
                script.read_files(&line);
            }
        }
        if !RUNS_TERRAFORM.is_match(&text) {
            // Other programs have a `-var` too.
            script.flags.anything = false;
        }
        if script.files.len() > MAX_MENTIONS {
            script.files.clear();
            script.environment.anything = true;
        }
        script.climbs = script != Self::default() && text.contains("../");
        script
    }

    fn read_environment(&mut self, line: &str, has_wildcards: bool) {
        for found in ENVIRONMENT_VARIABLE.captures_iter(line) {
            let name = &found[1];
            if name.is_empty() || !found[2].is_empty() {
                self.environment.anything |= has_wildcards;
            } else {
                // Some CI systems turn every name into upper case.
                self.environment
                    .names
                    .extend([name.to_owned(), name.to_lowercase()]);
            }
        }
    }

    fn read_flags(&mut self, line: &str) {
        for found in VARIABLE.captures_iter(line) {
            if &found[2] == "*" {
                self.flags.anything = true;
            } else if !found[1].is_empty() {
                self.flags.names.insert(found[1].to_owned());
            }
        }
    }

    fn read_files(&mut self, line: &str) {
        let passed = var_files_in(line);
        for (position, path) in passed.iter().enumerate() {
            let usage = match passed.len() {
                1 => Usage::Passed,
                count if position + 1 < count => Usage::PassedUnder,
                _ => Usage::PassedOver,
            };
            self.mention(path, usage);
        }
        let rest = FILE_FLAG.replace_all(line, " ");
        let rest = BACKEND_FLAG.replace_all(&rest, " ");
        for path in PATH
            .find_iter(&rest)
            .map(|path| path.as_str().trim_end_matches('.'))
        {
            if is_value_file(path) {
                self.mention(path, Usage::Named);
            }
        }
        for found in REDIRECTION.captures_iter(line) {
            self.write(&found[1], &[]);
        }
        for found in COPY.captures_iter(line) {
            let paths: Vec<&str> = found[1].split_whitespace().collect();
            if let Some((target, sources)) = paths.split_last() {
                self.write(target, sources);
            }
        }
    }

    fn write(&mut self, target: &str, sources: &[&str]) {
        let unquoted = |path: &str| path.replace(['"', '\''], "");
        let target = unquoted(target);
        let mut sources = sources.iter().map(|source| unquoted(source));
        if is_value_file(&target) {
            self.mention(&target, Usage::Written);
        } else if target.ends_with(".tf") {
            if may_declare(&target) {
                self.code_folders.insert(trimmed(folder_of(&target)));
            }
        } else if sources.any(|source| source.ends_with(".tf") && may_declare(&source)) {
            self.code_folders.insert(trimmed(&target));
        }
    }

    fn mention(&mut self, path: &str, usage: Usage) {
        let pattern = Some(trimmed(path)).filter(|path| !path.is_empty());
        let pattern = pattern.unwrap_or_else(|| "*".to_owned());
        self.files.insert(Mention { pattern, usage });
    }
}

/// Puts a `*` wherever a shell or a CI system puts something in.
pub fn with_wildcards(command: &str) -> String {
    let command = SUBSTITUTION.replace_all(command, "*");
    command.replace("\"*\"", "*").replace("*\"/", "*/")
}

/// The paths after each `-var-file` of a command.
pub fn var_files_in(command: &str) -> Vec<String> {
    let flags = FILE_FLAG.captures_iter(command);
    flags.map(|found| found[1].to_owned()).collect()
}

/// A file of backend settings or of overrides declares nothing.
fn may_declare(path: &str) -> bool {
    let name = file_name(path);
    !["backend", "override", "version"]
        .iter()
        .any(|word| name.contains(word))
}

/// A pattern without the start that depends on where the script runs.
fn trimmed(path: &str) -> String {
    let parts = path
        .split('/')
        .filter(|part| !matches!(*part, "" | "." | ".."));
    let parts: Vec<&str> = parts.collect();
    let first_known = parts
        .iter()
        .position(|part| part.chars().any(|letter| letter != '*'));
    parts[first_known.unwrap_or(parts.len())..].join("/")
}

/// Whether a path ends in what a pattern describes.
pub fn matches(pattern: &str, path: &str) -> bool {
    let starts = [0]
        .into_iter()
        .chain(path.match_indices('/').map(|(at, _)| at + 1));
    starts.map(|start| &path[start..]).any(|path| {
        let Some((first, others)) = pattern.split_once('*') else {
            return pattern == path;
        };
        let (middle, last) = others.rsplit_once('*').unwrap_or(("", others));
        let rest = path
            .strip_prefix(first)
            .and_then(|rest| rest.strip_suffix(last));
        let found = middle
            .split('*')
            .fold(rest, |rest, piece| Some(rest?.split_once(piece)?.1));
        found.is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mentions(text: &str) -> Vec<(String, Usage)> {
        let files = Script::scan(text.as_bytes()).files.into_iter();
        files.map(|file| (file.pattern, file.usage)).collect()
    }

    #[test]
    fn variables_are_found_in_every_spelling() {
        let script = Script::scan(
            b"env:\r\n  TF_VAR_a: ${{ secrets.A }}\nexport TF_VAR_B=${TF_VAR_c:-1}\n\
              terraform plan -var d=1 -var='e=2' \\\n --var \"f=$F\" -var-file=x.tfvars\n\
              args: [\"-var\", \"g=1\"]",
        );
        assert_eq!(
            Vec::from_iter(&script.environment.names),
            ["B", "a", "b", "c"]
        );
        assert_eq!(Vec::from_iter(&script.flags.names), ["d", "e", "f", "g"]);
        assert!(!script.environment.anything && !script.flags.anything);
    }

    #[test]
    fn a_name_that_is_put_together_may_be_any() {
        assert!(
            Script::scan(b"export TF_VAR_${name}=1")
                .environment
                .anything
        );
        assert!(
            Script::scan(b"terraform plan -var \"$key=$value\"")
                .flags
                .anything
        );
        assert!(
            !Script::scan(b"packer build -var \"$key=$value\"")
                .flags
                .anything
        );
    }

    #[test]
    fn files_keep_their_order_and_their_gaps() {
        let command = "terraform plan -var-file=../all.tfvars \\\r\n\
                       -var-file=\"${{ env.DIR }}/env/${{ matrix.env }}.tfvars\"";
        let expected = [
            ("all.tfvars", Usage::PassedUnder),
            ("env/*.tfvars", Usage::PassedOver),
        ];
        assert_eq!(
            mentions(command),
            expected.map(|(path, usage)| (path.to_owned(), usage))
        );
        assert_eq!(
            mentions("plan -var-file \"$1\""),
            [("*".to_owned(), Usage::Passed)]
        );
        assert_eq!(
            mentions("init -backend-config=a.tfvars; cat b.tfvars.example"),
            []
        );
        assert_eq!(mentions("echo a >> ./x.auto.tfvars")[1].1, Usage::Written);
    }

    #[test]
    fn copied_code_is_found_with_its_folder() {
        let script = Script::scan(b"cp shared/*.tf \"stacks/$1/\"\necho x > app/backend.tf");
        assert_eq!(Vec::from_iter(&script.code_folders), ["stacks/*"]);
    }

    #[test]
    fn a_pattern_fits_the_end_of_a_path() {
        assert!(matches("env/*.tfvars", "app/env/prod.tfvars") && matches("*", "a"));
        assert!(matches("*/*.tfvars", "a/b.tfvars") && !matches("prod.tfvars", "preprod.tfvars"));
        assert!(!matches("a*a", "a") && !matches("env/*.tfvars", "vars/prod.tfvars"));
    }
}
