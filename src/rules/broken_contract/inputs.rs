//! An argument that the called module does not take, and a variable that the call does not set.

use rustc_hash::FxHashSet;

use super::call::Call;
use crate::rules::near_name::Guess;
use crate::rules::{FileDraft, FilePatch};
use crate::terraform::module::{Declaration, Kind, MetaArgument};
use crate::terraform::syntax::{Argument, Span};

/// Newer versions of Terraform read these themselves.
const NEWER_META_ARGUMENTS: &[&str] = &["lifecycle", "ignore_nested_deprecations"];

pub fn check(call: &Call) -> Vec<FileDraft> {
    let body = call.declaration.body();
    // Terraform 0.11 takes a block for a map, and `_` holds arguments with reserved names.
    let escaped = body.blocks_of("_").flat_map(|block| &block.body.arguments);
    let arguments = body.arguments.iter().chain(escaped).map(|it| &*it.name);
    let blocks = body.blocks.iter().map(|block| block.generated_kind());
    let mut given: FxHashSet<String> = arguments.chain(blocks).map(str::to_owned).collect();

    let mut drafts = Vec::new();
    for argument in &body.arguments {
        let name = &*argument.name;
        let is_meta = MetaArgument::named(name).is_some() || NEWER_META_ARGUMENTS.contains(&name);
        let address = format!("var.{name}");
        if is_meta || call.called.find(&address).is_some() {
            continue;
        }
        // The variable that was meant is not missing as well: that would be two comments.
        let guess = call.meant_by(&address);
        let guess = guess.filter(|guess| given.insert(guess.name.clone()));
        if !call.may_declare_more(&address) {
            drafts.push(unknown(call, argument, &address, guess));
        }
    }
    call.program.budget.spend(call.called.declarations.len());
    for variable in call.called.of_kind(Kind::Variable) {
        if variable.body().argument("default").is_none() && given.insert(variable.name().into()) {
            drafts.push(missing(call, variable));
        }
    }
    drafts
}

fn unknown(call: &Call, argument: &Argument, address: &str, guess: Option<Guess>) -> FileDraft {
    let name = &*argument.name;
    let name_span = Span {
        end: argument.span.start + name.len() as u32,
        ..argument.span
    };
    let message = format!(
        "Nothing can be planned: {} sets `{name}`, which is no input of {}.",
        call.name(),
        call.called_name()
    );
    // A finding quotes its line, and so does a fix.
    let is_secret =
        call.is_sensitive(name) || guess.as_ref().is_some_and(|it| call.is_sensitive(&it.name));
    let span = if is_secret {
        call.declaration.block.header
    } else {
        name_span
    };
    let mut draft = call.draft(address, call.mark(span, "no such input"), message);
    draft.why = "Terraform refuses an argument for which the module has no `variable`.".into();
    draft.advice = "Remove the argument, or declare the variable.".into();
    call.lacks(&mut draft, address, guess.as_ref());
    // Another name can move the `=` of the other arguments, and the fix then quotes them too.
    let spells_a_secret =
        |it: &Argument| call.is_sensitive(&it.name) && it.value.as_path().is_none();
    let is_near_secret = call
        .declaration
        .body()
        .arguments
        .iter()
        .any(spells_a_secret);
    if let Some(guess) = guess.filter(|guess| guess.is_plain && !is_secret && !is_near_secret) {
        draft.patches.extend(renamed(call, argument, &guess.name));
    }
    draft
}

/// Keeps the `=` in its column where the new name leaves room for that.
fn renamed(call: &Call, argument: &Argument, name: &str) -> Option<FilePatch> {
    let file = call.caller.file(argument.span);
    let (old, _) = file.slice(argument.span).split_once('=')?;
    let is_padded = old.len() > argument.name.len() + 1;
    let width = if is_padded { old.len() - 1 } else { 0 };
    Some(FilePatch {
        title: format!("Set `{name}`"),
        file: file.clone(),
        span: Span {
            end: argument.span.start + old.len() as u32,
            ..argument.span
        },
        text: format!("{name:width$} "),
    })
}

fn missing(call: &Call, variable: &Declaration) -> FileDraft {
    let name = variable.name();
    let message = format!(
        "Nothing can be planned: {} does not set `{name}`, which {} requires.",
        call.name(),
        call.called_name()
    );
    let block = &call.declaration.block;
    let place = call.mark(block.header, &format!("does not set `{name}`"));
    let mut draft = call.draft(&variable.address, place, message);
    draft.cause = Some(format!("the inputs that {} lacks", call.name()));
    draft.why = "Every call must set a variable that has no `default`.".into();
    draft.advice = format!("Set `{name}` in the call, or give the variable a default.");
    let required = |span| call.mark_inside(span, "required, since it has no default");
    draft.related.extend(required(variable.block.header));
    draft.causes.extend(required(variable.block.span));
    draft.causes.push(call.mark(block.span, "changed here"));
    draft
}
