//! Words the names that stand for nothing, and proposes what was meant.

use std::collections::{BTreeMap, BTreeSet};

use crate::finding::Severity;
use crate::rules::near_name::{self, Guess};
use crate::rules::undeclared::{self, Fault, Stray};
use crate::rules::{Context, FileDraft, FileMark, FilePatch, Lack, Surroundings};
use crate::terraform::module::{Declaration, Kind, Module};
use crate::terraform::program::{Program, providers};

/// Comparing two names costs about as much as this many steps.
const STEPS_TO_COMPARE: usize = 20;

pub fn check(cx: &Context, module: &Module, around: &Surroundings) -> Vec<FileDraft> {
    let mut strays = undeclared::strays(module);
    if strays.is_empty() {
        return Vec::new();
    }
    let before = (around.before)(&module.folder);
    let before = before.as_deref();
    keep_faults(&mut strays, module, before, around);
    let mut idle_providers = BTreeSet::new();
    for in_block in strays.chunk_by_mut(|one, next| std::ptr::eq(one.holder, next.holder)) {
        let holder = in_block[0].holder;
        if holder.kind != Kind::Provider || is_used(cx.program, holder) {
            continue;
        }
        for stray in in_block {
            stray.may_go_unchecked = true;
        }
        cx.program.budget.spend(module.declarations.len());
        if !may_reach_a_call(module, holder) {
            idle_providers.insert(&*holder.address);
        }
    }

    // A name is one fault wherever it is used, but `each` and its like depend on the block.
    let mut by_name = BTreeMap::<(&str, &str), Vec<&Stray>>::new();
    for stray in &strays {
        let holder = match stray.fault {
            Fault::OutOfPlace => &*stray.holder.address,
            _ => "",
        };
        let name = match stray.fault {
            Fault::OutOfPlace => stray.name.split('.').next().unwrap_or_default(),
            _ => &stray.name,
        };
        by_name.entry((name, holder)).or_default().push(stray);
    }
    let mut drafts = Vec::new();
    for ((name, _), mut uses) in by_name {
        uses.sort_by_key(|stray| stray.may_go_unchecked);
        let comparisons = module.declarations.len();
        cx.program.budget.spend(comparisons * STEPS_TO_COMPARE);
        let mut draft = draft(module, name, &uses, meant(module, before, uses[0]));
        if uses
            .iter()
            .all(|stray| idle_providers.contains(&*stray.holder.address))
        {
            draft.severity = Severity::Note;
        }
        drafts.push(draft);
    }
    drafts
}

/// Terraform configures only the providers that something uses.
fn is_used(program: &Program, provider: &Declaration) -> bool {
    let mut used = program
        .resources()
        .filter_map(|user| providers::block_of(program, user));
    used.any(|node| std::ptr::eq(program.declaration(node), provider))
}

/// A module that we have not read may use a provider, but an alias only if it is passed.
fn may_reach_a_call(module: &Module, provider: &Declaration) -> bool {
    let name = provider.address.trim_start_matches("provider.");
    let may_get_it = |call: &Declaration| match call.body().value("providers") {
        Some(passed) => (passed.entries().iter())
            .any(|(_, outer)| outer.quoted_or_dotted().as_deref() == Some(name)),
        None => !name.contains('.'),
    };
    module.of_kind(Kind::ModuleCall).any(may_get_it)
}

/// Drops the undeclared names that files which we do not see may declare.
fn keep_faults(
    strays: &mut Vec<Stray>,
    module: &Module,
    before: Option<&Module>,
    around: &Surroundings,
) {
    let root = (around.root)(&module.folder);
    let is_added = |name: &str| {
        root.as_ref()
            .is_none_or(|root| root.has_code_template || root.generated.contains(name))
    };
    strays.retain(|stray| stray.fault != Fault::Undeclared || !is_added(&stray.name));
    let undeclared = undeclared::undeclared_names(strays);
    let mut old = before.map(|before| undeclared::undeclared_names(&undeclared::strays(before)));
    old.iter_mut()
        .for_each(|old| old.retain(|name| !is_added(name)));
    // A module that was whole before the change does not rely on other files.
    let was_whole = old.as_ref().is_some_and(|old| old.is_empty());
    let is_completed = !was_whole
        && (undeclared::looks_incomplete(module, &undeclared)
            || root.as_ref().is_some_and(|root| root.gets_unseen_code));
    strays.retain(|stray| {
        let is_beside_old_ones = old
            .as_ref()
            .is_some_and(|old| !was_whole && !old.contains(&stray.name));
        stray.fault != Fault::Undeclared || !(is_completed || is_beside_old_ones)
    });
}

fn draft(module: &Module, name: &str, uses: &[&Stray], guess: Option<Guess>) -> FileDraft {
    let first = uses[0];
    let holder = &*first.holder.address;
    let mark = |span, label| FileMark::in_module(module, span, label);
    let (label, problem, why, advice) = wording(first);
    let (severity, opening) = if first.may_go_unchecked {
        (Severity::Warning, "Once this is used, the plan fails")
    } else {
        (Severity::Error, "Nothing can be planned")
    };
    let message = format!(
        "{opening}: `{holder}` refers to `{}`, {problem}.",
        first.name
    );
    let place = mark(first.span, label);
    let mut draft = FileDraft::new(severity, &module.folder, place, message);
    draft.addresses = vec![name.to_owned()];
    draft.why = why.to_owned();
    draft.advice = advice.to_owned();
    draft.related = Vec::from_iter(uses[1..].iter().map(|it| mark(it.span, "and here")));
    draft.causes = Vec::from_iter(uses[1..].iter().map(|it| mark(it.span, label)));
    match first.fault {
        Fault::Undeclared => draft.lacks = Some(Lack::new(&module.folder, name)),
        Fault::OutOfPlace => {
            draft.addresses = vec![holder.to_owned()];
            draft.detail = name.to_owned();
            let block = mark(first.holder.block.span, "changed here");
            draft.causes.push(block);
        }
        Fault::Bare | Fault::NoSuchAttribute => {}
    }

    let Some(Guess { name, is_plain }) = guess else {
        return draft;
    };
    draft.advice = format!("If you mean `{name}`, write that. {}", draft.advice);
    if let Some(meant) = module.declaration(&name) {
        let declared = mark(meant.block.header, "declared under this name");
        draft.related.insert(0, declared.clone());
        draft.causes.push(declared);
    }
    if is_plain {
        let patch = |it: &&Stray| FilePatch {
            title: format!("Refer to `{name}`"),
            file: module.file(it.span).clone(),
            span: it.span,
            text: name.clone(),
        };
        draft.patches = uses.iter().map(patch).collect();
    }
    draft
}

/// A label, the end of the message, the cause and the advice.
fn wording(stray: &Stray) -> (&'static str, &'static str, &'static str, &'static str) {
    match (stray.fault, stray.name.split('.').next()) {
        (Fault::Undeclared, _) => (
            "not declared",
            "which is not declared",
            "A module sees only what its own files declare, and `try` or a condition around a \
             reference does not help.",
            "Declare it, or remove the reference.",
        ),
        (Fault::Bare, _) => (
            "names nothing",
            "which names nothing",
            "Outside a `for` or a `dynamic` block that binds it, a word on its own is no value.",
            "A variable needs `var.` before it, a local value `local.`, and a text needs quotes.",
        ),
        (Fault::NoSuchAttribute, _) => (
            "no such attribute",
            "which does not exist",
            "`each` has `key` and `value`, `count` has `index`, and `path` has `module`, `root` \
             and `cwd`.",
            "An attribute of the current element is written `each.value.NAME`.",
        ),
        (Fault::OutOfPlace, Some("each")) => (
            "no `for_each` gives this",
            "but no `for_each` gives it",
            "`each` exists only in the other arguments of a block that has `for_each`.",
            "Give the block a `for_each`. Inside a `dynamic` block, use that block's name instead.",
        ),
        (Fault::OutOfPlace, Some("count")) => (
            "no `count` gives this",
            "but no `count` gives it",
            "`count.index` exists only in the other arguments of a block that has `count`.",
            "Give the block a `count`, or write the index out.",
        ),
        (Fault::OutOfPlace, _) => (
            "not available here",
            "which is not available there",
            "`self` exists only in a `provisioner`, a `connection` and a `postcondition`.",
            "Put the value in a local, and refer to that.",
        ),
    }
}

/// The whole reference that was meant.
fn meant(module: &Module, before: Option<&Module>, stray: &Stray) -> Option<Guess> {
    let (kind, name) = stray.name.rsplit_once('.').unwrap_or(("", &stray.name));
    let in_full = |guess: Guess| Guess {
        name: format!("{kind}.{}", guess.name),
        ..guess
    };
    match stray.fault {
        Fault::OutOfPlace => None,
        Fault::NoSuchAttribute => {
            near_name::guess(name, undeclared::attributes_of(kind).iter().copied()).map(in_full)
        }
        Fault::Bare => under_another_prefix(module, before, &stray.name),
        Fault::Undeclared => under_another_prefix(module, before, &stray.name).or_else(|| {
            let mut guess = in_full(near_name::meant_in(module, before, &stray.name)?);
            guess.is_plain |= is_spelled_two_ways(module, before, &stray.name, &guess.name);
            Some(guess)
        }),
    }
}

/// A variable that nothing reads, beside a read of a like name that nothing ever declared.
fn is_spelled_two_ways(module: &Module, before: Option<&Module>, typed: &str, meant: &str) -> bool {
    let Some(index) = module.find(meant) else {
        return false;
    };
    let mut references = module.declarations.iter().flat_map(|it| &it.references);
    module.declarations[index as usize].kind == Kind::Variable
        && typed.trim_end_matches('s') != meant.trim_end_matches('s')
        && before.is_none_or(|before| before.find(typed).is_none())
        && !references.any(|reference| reference.target == index)
}

/// As when `var.` is forgotten, or stands where `local.` should.
fn under_another_prefix(module: &Module, before: Option<&Module>, typed: &str) -> Option<Guess> {
    let (root, rest) = typed.split_once('.').unwrap_or((typed, ""));
    // Each is a declaration, and the reference to it that would replace what is typed.
    let whole = |address: String| (address.clone(), address);
    let prefixed = |prefix: &str| (format!("{prefix}.{root}"), format!("{prefix}.{typed}"));
    let mut options = match root {
        "var" | "locals" => vec![whole(format!("local.{rest}"))],
        "local" | "vars" | "variable" => vec![whole(format!("var.{rest}"))],
        "modules" => vec![whole(format!("module.{rest}"))],
        "data" => vec![whole(rest.to_owned())],
        _ => vec![prefixed("var"), prefixed("local"), prefixed("module")],
    };
    options.push(whole(format!("data.{typed}")));
    if let Some((prefix @ ("var" | "local" | "module"), name)) = root.split_once(['_', '-']) {
        let reference = typed.replacen(['_', '-'], ".", 1);
        options.push((format!("{prefix}.{name}"), reference));
    }
    // What stood beside a deleted declaration does not take its place.
    let with_it = before.filter(|before| before.find(typed).is_some());
    options.retain(|(address, _)| {
        module.find(address).is_some() && with_it.is_none_or(|it| it.find(address).is_none())
    });
    let [(_, name)] = <[_; 1]>::try_from(options).ok()?;
    // A data source and a resource of one type do not have the same attributes.
    let is_plain = root != "data" && !name.starts_with("data.");
    Some(Guess { name, is_plain })
}
