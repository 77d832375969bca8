//! A variable that an environment's files were meant to set, and do not.
//!
//! A variable may be set where we cannot see, so its absence alone proves nothing.

use crate::environments::{Environment, Given, Root};
use crate::finding::Severity;
use crate::rules::{FileDraft, FileMark, near_name};
use crate::terraform::module::{Declaration, Module};

/// A file that lacks more than this is a layer, and no whole environment.
const MAX_LACKING: usize = 2;

/// `former` is the environment in the base of a review.
pub fn missing_inputs(
    module: &Module,
    root: &Root,
    environment: &Environment,
    former: Option<&Environment>,
) -> Vec<FileDraft> {
    let (lacking, given) = (&environment.lacking, &environment.inputs.given);

    // Its files gave all that the root required, so nothing else sets its variables.
    let was_whole =
        former.is_some_and(|old| old.lacking.is_empty() && !old.inputs.given.is_empty());
    if !was_whole && (lacking.len() > MAX_LACKING || given.len() < lacking.len()) {
        return Vec::new();
    }
    let draft = |name: &String| {
        let variable = module.declaration(&format!("var.{name}"))?;
        let mut siblings = root
            .environments
            .iter()
            .filter(|it| it.name != environment.name)
            .peekable();
        let sibling = siblings.peek().map(|it| &*it.name);
        let sibling = sibling.filter(|_| siblings.all(|it| it.inputs.given.contains_key(name)));
        (was_whole || sibling.is_some()).then(|| missing(module, variable, environment, sibling))
    };
    // If one comes from somewhere that we cannot see, so may the others.
    lacking
        .iter()
        .map(draft)
        .collect::<Option<_>>()
        .unwrap_or_default()
}

/// The change renames a variable that has a default, and a file still sets the old name.
pub fn renamed_inputs(old: &Module, module: &Module, environment: &Environment) -> Vec<FileDraft> {
    let inputs = &environment.inputs;
    let renamed = |(name, given): (&String, &Given)| {
        let address = format!("var.{name}");
        if old.find(&address).is_none() || module.find(&address).is_some() {
            return None;
        }
        let new = near_name::meant_in(module, Some(old), &address)?.name;
        let variable = module.declaration(&format!("var.{new}"))?;
        let (file, span) = given.at.as_ref()?;
        if inputs.given.contains_key(&new) || variable.body().argument("default").is_none() {
            return None;
        }
        let message = format!(
            "`{}` still sets `{name}`, so `var.{new}` gets its default there.",
            environment.name
        );
        let place = FileMark::new(file, *span, "no variable has this name");
        Some(FileDraft {
            addresses: vec![variable.address.to_string()],
            detail: "renamed".into(),
            why: "Terraform only warns of a value that no variable takes.".into(),
            advice: format!("Rename it to `{new}` in `{}`.", file.path),
            causes: vec![FileMark::in_module(
                module,
                variable.block.header,
                "it has this name now",
            )],
            environments: vec![environment.name.clone()],
            ..FileDraft::new(Severity::Warning, &module.folder, place, message)
        })
    };
    inputs.given.iter().filter_map(renamed).collect()
}

fn missing(
    module: &Module,
    variable: &Declaration,
    environment: &Environment,
    sibling: Option<&str>,
) -> FileDraft {
    let name = variable.name();
    let place = FileMark::in_module(
        module,
        variable.block.header,
        "required, since it has no default",
    );
    let message = format!(
        "The plan of `{}` fails: no file of values sets `{name}`.",
        environment.name
    );
    // With no sibling to show the custom, the change may come with a setting elsewhere.
    let severity = sibling.map_or(Severity::Warning, |_| Severity::Error);
    let mut draft = FileDraft::new(severity, &module.folder, place, message);
    draft.addresses = vec![variable.address.to_string()];
    draft.detail = "input".into();
    draft.environments = vec![environment.name.clone()];
    draft.why = match sibling {
        Some(sibling) => {
            format!("The variable has no default, and `{sibling}` gets it from a file.")
        }
        None => "The variable has no default, and files set every other one that needs it.".into(),
    };
    draft.advice = match environment.var_files.last() {
        Some(path) => format!("Set `{name}` in `{path}`, or give the variable a default."),
        None => format!("Set `{name}` in a file of values, or give the variable a default."),
    };
    let given = &environment.inputs.given;
    let strays = given
        .keys()
        .filter(|key| module.find(&format!("var.{key}")).is_none());
    if let Some(guess) = near_name::guess(name, strays.map(String::as_str)) {
        draft.advice = format!(
            "If `{}` is meant for it, rename that. {}",
            guess.name, draft.advice
        );
    }
    draft.causes.push(FileMark::in_module(
        module,
        variable.block.span,
        "this is now required",
    ));
    let mut files: Vec<_> = given
        .values()
        .filter_map(|given| Some(&given.at.as_ref()?.0))
        .collect();
    files.sort_by_key(|file| &file.path);
    files.dedup_by_key(|file| &file.path);
    let label = format!("this file does not set `{name}`");
    (draft.causes).extend(files.iter().map(|file| FileMark::whole(&file.path, &label)));
    draft
}
