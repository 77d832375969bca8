//! What people mean by the names that they give to files and folders.

use std::collections::BTreeSet;

use crate::terraform::tree::{below, file_name, with_ancestors};

/// Each row has the spellings of one stage.
const STAGES: [&str; 21] = [
    "prod production prd",
    "dev development develop devel",
    "staging stage stg stag",
    "test testing tst",
    "preprod preproduction",
    "nonprod nonproduction nprd",
    "integration int",
    "sandbox sbx sbox",
    "acceptance acc",
    "perf performance perftest",
    "live",
    "qa",
    "uat",
    "sit",
    "demo",
    "preview",
    "review",
    "beta",
    "alpha",
    "training",
    "local",
];
const STAGES_FOR_TRYING_OUT: &str = "dev test sandbox";
const SHARED: &str = "common commons global globals shared base all secret secrets tags";
const RETIRED: &str = "archived attic deprecated obsolete old retired unused";
const EXAMPLE_FILES: &str = "example examples sample samples template tpl tmpl dist skeleton";
const EXAMPLE_FOLDERS: &str = "example examples sample samples tests fixture fixtures testdata \
                               testfixtures e2e";
const FRAGMENT_FOLDERS: &str = "mixin mixins snippet snippets fragment fragments skeleton \
                                boilerplate testdata invalid";
/// These say what a file or a folder holds, and not for which environment.
const CONTAINERS: &str = "env envs environment environments var vars variable variables tfvars \
                          config configs configuration conf params parameters values inputs \
                          terraform tf main workspace workspaces stages settings auto backend \
                          backends tfbackend";
const STAGE_VARIABLES: &str = "env environment stage env_name environment_name stage_name";
const SECRETS: &str = "password passwd secret secrets token key credentials pat apikey";

/// The list has spaces between its words.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

/// The words of a name or a path, in lower case.
pub fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let parts = text.split(|letter: char| !letter.is_alphanumeric());
    for word in parts.filter(|word| !word.is_empty()).map(str::to_lowercase) {
        match words.last_mut() {
            Some(last) if is_among("non pre", last) && word.starts_with("prod") => *last += &word,
            _ => words.push(word),
        }
    }
    words
}

/// The stages that a name speaks of, each in one spelling. `dev1` is not `dev2`.
pub fn stages(text: &str) -> BTreeSet<String> {
    let stage = |word: String| {
        let bare = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let row = STAGES.iter().find(|row| is_among(row, bare))?;
        Some(format!("{}{}", row.split(' ').next()?, &word[bare.len()..]))
    };
    words(text).into_iter().filter_map(stage).collect()
}

/// Whether an environment is one in which people try things out. A whole part of its name must say
/// so, since `dev-portal` may be a service, and no part may name another stage.
pub fn is_for_trying_out(name: &str) -> bool {
    let is_trial = |stage: String| {
        let bare = stage.trim_end_matches(|letter: char| letter.is_ascii_digit());
        is_among(STAGES_FOR_TRYING_OUT, bare)
    };
    let is_only_a_stage = |part: &str| words(part).len() == 1 && !stages(part).is_empty();
    name.split(['/', ':']).any(is_only_a_stage) && stages(name).into_iter().all(is_trial)
}

/// Whether two labels surely or probably name one environment, as `prod` and `production` do.
pub fn is_same_label(one: &str, other: &str) -> bool {
    let spelled_alike = |label: &str| -> BTreeSet<String> {
        let words = words(label).into_iter();
        words
            .map(|word| stages(&word).pop_first().unwrap_or(word))
            .collect()
    };
    spelled_alike(one) == spelled_alike(other)
}

pub fn is_shared_word(word: &str) -> bool {
    is_among(SHARED, word)
}

pub fn is_container_word(word: &str) -> bool {
    is_among(CONTAINERS, word)
}

/// Whether a variable says which deployment it is.
pub fn names_a_stage(variable: &str) -> bool {
    is_among(STAGE_VARIABLES, &variable.to_lowercase())
}

pub fn sounds_secret(name: &str) -> bool {
    words(name).iter().any(|word| is_among(SECRETS, word))
}

/// Whether some code names a secret. The `key` of `each` or of an iterator is none.
pub fn names_a_secret(code: &str) -> bool {
    let mut paths = code.split(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter));
    paths.any(|path| match path.strip_suffix(".key") {
        Some(owner) if !owner.contains('.') && !is_among("var local", owner) => {
            sounds_secret(owner)
        }
        _ => sounds_secret(path),
    })
}

pub fn is_example_file(name: &str) -> bool {
    words(name).iter().any(|word| is_among(EXAMPLE_FILES, word))
}

/// `test` is not among these, since it is also a stage.
pub fn is_example_folder(name: &str) -> bool {
    let words = words(name);
    let mut ends = words.first().into_iter().chain(words.last());
    ends.any(|word| is_among(EXAMPLE_FOLDERS, word))
}

/// Whether a folder is, or is within, one of examples or tests.
pub fn is_example_path(folder: &str) -> bool {
    let parts: Vec<&str> = folder.split('/').collect();
    // `envs/test` is a stage, and `test/setup` a test.
    parts.iter().any(|part| is_example_folder(part))
        || parts[0] == "test"
        || is_only_validated(folder)
}

/// Whether a root is one of a collection of examples or tests, whose objects are thrown away.
pub fn is_among_examples(folder: &str) -> bool {
    folder
        .split('/')
        .any(|part| matches!(part, "examples" | "tests"))
}

/// Whether a root with a backend is neither an example nor put aside. One in `test/` is a stage.
pub fn may_be_applied(folder: &str) -> bool {
    let is_idle = |part: &str| {
        is_example_folder(part)
            || part == "archive"
            || words(part).iter().any(|it| is_among(RETIRED, it))
    };
    !folder.split('/').any(is_idle) && !is_only_validated(folder)
}

/// Whether a folder is there for `terraform validate`, with values that nobody plans.
pub fn is_only_validated(folder: &str) -> bool {
    matches!(folder.split('/').next(), Some("validate" | "validation"))
}

/// Whether a folder holds pieces that are copied elsewhere, or that are broken on purpose.
pub fn is_fragment_path(folder: &str) -> bool {
    file_name(folder) == "fixtures"
        || folder
            .split('/')
            .any(|part| is_among(FRAGMENT_FOLDERS, part))
}

/// A path without the ending of its file's name. `prod.eu.tfvars.json` gives `prod.eu`.
pub fn without_ending(path: &str) -> &str {
    let path = path.strip_suffix(".json").unwrap_or(path);
    match file_name(path).rsplit_once('.') {
        Some((_, ending)) => &path[..path.len() - ending.len() - 1],
        None => path,
    }
}

/// What a file's path says of its environment: `env/prod/terraform.tfvars` gives `prod`.
pub fn label(path: &str, root: &str) -> String {
    let stem = without_ending(from_shared_folder(path, root));
    let is_telling = |part: &&str| {
        *part != file_name(root) && !words(part).iter().all(|word| is_container_word(word))
    };
    let parts = stem.split('/').filter(is_telling).map(|part| {
        let pieces: Vec<&str> = part.split('.').filter(is_telling).collect();
        pieces.join(".")
    });
    let mut parts: Vec<String> = parts.collect();
    parts.dedup();
    parts.join("/")
}

/// A path from the innermost folder that holds both it and a root.
pub fn from_shared_folder<'p>(path: &'p str, root: &str) -> &'p str {
    let rest = with_ancestors(root).find_map(|folder| below(folder, path));
    rest.unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_what_tells_a_file_from_its_like() {
        for (path, root, expected) in [
            ("app/env/prod.tfvars", "app", "prod"),
            ("prod.tfvars.json", "", "prod"),
            ("app/environments/prod/terraform.tfvars", "app", "prod"),
            ("app/terraform.prod.tfvars", "app", "prod"),
            ("app/config/prod/eu-west-1.tfvars", "app", "prod/eu-west-1"),
            ("tf/variables/prod/rds.tfvars", "tf/deployments/rds", "prod"),
            ("app/backend.hcl", "app", ""),
            ("environments/dev/dev.tfvars", "app", "dev"),
        ] {
            assert_eq!(label(path, root), expected);
        }
    }

    #[test]
    fn a_stage_has_many_spellings() {
        assert!(is_same_label("Production/eu", "eu-prd"));
        assert!(!is_same_label("non-prod", "prod") && !is_same_label("dev1", "dev2"));
        assert!(stages("product").is_empty());
    }
}
