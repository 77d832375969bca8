//! A provider configuration that the called module needs, and the call does not pass.

use std::collections::BTreeSet;

use super::call::Call;
use crate::rules::{FileDraft, provider_aliases};

pub fn check(call: &Call) -> Vec<FileDraft> {
    call.program.budget.spend(call.called.declarations.len());
    let mut needed = provider_aliases::expected(call.called);
    let uses = provider_aliases::without_block(call.called).into_iter();
    needed.extend(uses.map(|used| (used.name, used.span)));

    let passed = provider_aliases::passed(call.declaration).iter();
    let passed: Option<BTreeSet<String>> =
        passed.map(|(name, _)| name.quoted_or_dotted()).collect();
    let Some(mut given) = passed.filter(|_| !call.caller.versions.is_legacy) else {
        return Vec::new();
    };
    let mut drafts = Vec::new();
    for (name, span) in needed {
        let address = format!("provider.{name}");
        // A configuration without an alias is inherited.
        if !name.contains('.')
            || !given.insert(name.clone())
            || call.called.find(&address).is_some()
            || call.may_declare_more(&address)
        {
            continue;
        }
        let message = format!(
            "Nothing can be planned: {} does not pass the provider `{name}`, which {} needs.",
            call.name(),
            call.called_name()
        );
        let block = &call.declaration.block;
        let place = call.mark(block.header, &format!("does not pass `{name}`"));
        let mut draft = call.draft(&address, place, message);
        draft.why = "A module does not inherit a provider configuration that has an alias.".into();
        draft.advice = format!("Add `{name}` to the call's `providers`.");
        draft.related.extend(call.mark_inside(span, "needed here"));
        draft.causes.extend(call.mark_inside(span, "needed here"));
        draft.causes.push(call.mark(block.span, "changed here"));
        drafts.push(draft);
    }
    drafts
}
