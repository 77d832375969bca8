//! One fault, with its history and the forms to ignore or reopen it.

use std::sync::Arc;

use axum::extract::{Query, State};
use maud::{Markup, html};
use serde::Deserialize;

use super::actions::LONGEST_REASON;
use super::{Section, form_token, heading, page};
use crate::bot::Bot;
use crate::github::Host;
use crate::report::environments_of;
use crate::rules::{self, Rule};
use crate::store::dashboard::{Entry, Event, Standing};
use crate::web::extract::Path;
use crate::web::links;
use crate::web::problem::{Problem, Result};
use crate::web::view::parts::{self, card};
use crate::web::view::text::{ago, prose, short_commit};
use crate::web::view::{chain, source};
use crate::web::viewer::Viewer;

/// What was sent after the session had ended.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Draft {
    unsaved: bool,
    reason: String,
}

async fn visible(bot: &Bot, viewer: &Viewer, id: i64) -> Result<Entry> {
    bot.store
        .finding_among(&viewer.repository_ids(), id)
        .await?
        .ok_or_else(Problem::not_found)
}

pub async fn show(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    Path(id): Path<i64>,
    Query(draft): Query<Draft>,
) -> Result<Markup> {
    let mut entry = visible(&bot, &viewer, id).await?;
    if let Some(fault) = entry.fault_id {
        entry = visible(&bot, &viewer, fault).await?;
    }
    let needs_reason = bot
        .store
        .strictness(entry.repository_id)
        .await?
        .ignore_needs_reason;
    let history = bot.store.history(&entry).await?;
    let (finding, github) = (&entry.finding, &bot.config.github);

    let context = html! {
        (parts::severity(finding.severity)) (parts::status(&entry))
        a href=(links::rule(&finding.rule)) { (finding.rule) }
        span {
            "in " a href=(links::repository(entry.repository_id)) { (entry.repository) }
            @if let Some(number) = entry.pull_number {
                ", " a href=(links::pull(entry.repository_id, number)) { "pull request #" (number) }
            } @else if let Some(number) = entry.raised_in {
                ", from " a href=(links::pull(entry.repository_id, number)) { "pull request #" (number) }
            }
        }
    };
    let ways_out = html! {
        @if let Some(thread) = links::thread(github, &entry) { a.button href=(thread) { "View thread" } }
        a.button href=(links::lines(github, &entry, &finding.place)) { "View line" }
    };
    let body = html! {
        (heading(prose(&finding.message), context, ways_out))
        @if draft.unsaved {
            p.notice role="alert" { "Your session had ended, so your change was not saved. Send it again below." }
        }
        (standing(&entry))
        .split {
            .stack { (cause(github, &entry)) (remedy(&entry)) }
            .stack {
                @if !finding.chain.is_empty() {
                    (card("The chain", None, html! { .pad { (chain::picture(&finding.chain)) } }))
                }
                (card("History", None, html! {
                    ol.list {
                        @for event in &history { li { (happened(github, &entry, event)) } }
                        (decision(&viewer, &entry, &draft.reason, needs_reason))
                    }
                }))
            }
        }
    };
    Ok(page(
        &viewer,
        Section::Findings,
        &format!("{} in {}", finding.rule, finding.place.file),
        body,
    ))
}

/// What its status does not say.
fn standing(entry: &Entry) -> Markup {
    let rule = rules::find(&entry.finding.rule);
    let needs_a_base = rule.is_some_and(Rule::needs_a_base);
    let words = match (entry.status.as_str(), entry.standing) {
        ("open", Standing::Unscanned | Standing::UnscannedMergedOpen) if needs_a_base => {
            "It was merged, so the next apply will meet it. No scan can tell when it has been dealt with: ignore it then."
        }
        ("open", Standing::ElsewhereMergedOpen) => {
            "It was merged into a branch that is not scanned, so it may have been mended since."
        }
        (_, Standing::Older) => {
            "The base of this pull request has it too, so it is not counted here."
        }
        _ if entry.withdrawn => {
            "It is no longer reported, but nobody mended it. That happens when its module is deleted or excluded, \
             its rule is switched off, or another finding takes its place."
        }
        _ => return html! {},
    };
    html! { p.notice.calm { (words) } }
}

fn cause(github: &Host, entry: &Entry) -> Markup {
    let excerpt =
        |place, faulty| source::excerpt(place, &links::lines(github, entry, place), faulty);
    let body = html! {
        p.pad { (prose(&entry.finding.why)) }
        @if environments_of(&entry.finding).is_some() {
            p.pad {
                "It holds in "
                @for (position, name) in entry.finding.environments.iter().enumerate() {
                    @if position > 0 { ", " }
                    code { (name) }
                }
                "."
            }
        }
        (excerpt(&entry.finding.place, true))
        @for place in &entry.finding.related { (excerpt(place, false)) }
    };
    card("Why", None, body)
}

fn remedy(entry: &Entry) -> Markup {
    match &entry.finding.fix {
        Some(fix) => card(
            "The fix",
            None,
            html! { p.pad { (prose(&fix.title)) } @for edit in &fix.edits { (source::diff(edit)) } },
        ),
        None => card(
            "What to do",
            None,
            html! { p.pad { (prose(&entry.finding.advice)) } },
        ),
    }
}

fn happened(github: &Host, entry: &Entry, event: &Event) -> Markup {
    let what = match event.kind.as_str() {
        "opened" => "Found",
        "fixed" => "Fixed",
        "withdrawn" => "Withdrawn, not mended,",
        "returned" => "Came back",
        "ignored" if event.actor.is_none() => "Ignored by a comment in the code",
        "ignored" => "Ignored",
        "unignored" => "Reopened",
        // What happened to its pull request.
        other => other,
    };
    let pull = event
        .pull_request
        .filter(|_| matches!(what, "merged" | "closed" | "reopened"));
    html! {
        .heading {
            p {
                @if let Some(number) = pull { "Pull request #" (number) " " }
                (what)
                @if let Some(actor) = &event.actor { " by " strong { (actor) } }
                @if let Some(commit) = &event.commit {
                    @let url = links::on_github(github, &entry.repository, &format!("commit/{commit}"));
                    " in " a.mono href=(url) { (short_commit(commit)) }
                }
            }
            span.soft { (ago(event.at)) }
        }
        @if let Some(reason) = event.reason.as_deref().filter(|reason| !reason.is_empty()) {
            @if event.kind == "withdrawn" {
                p.soft {
                    "The object is still destroyed, or its change is refused. "
                    a href=(links::rule(reason)) { (reason) } " now reports it."
                }
            } @else {
                p.soft { q { (reason) } }
            }
        }
    }
}

fn decision(viewer: &Viewer, entry: &Entry, draft: &str, needs_reason: bool) -> Markup {
    let action = |verb: &str| format!("{}/{verb}", links::finding(entry.id));
    let reason_form = |label: &str, button: &str, required: bool| {
        html! {
            form.one-field method="post" action=(action("ignore")) {
                (form_token(viewer))
                .field {
                    label for="reason" { (label) }
                    input #reason type="text" name="reason" value=(draft) maxlength=(LONGEST_REASON)
                        required[required] placeholder=[(!required).then_some("Optional")];
                }
                button { (button) }
            }
        }
    };
    html! {
        @if entry.status == "fixed" {
        } @else if entry.finding.ignored.is_some() {
            li.soft { "To reopen it, remove its " code { "firstapply:ignore" } " comment." }
        } @else if !viewer.access.writable.contains(&entry.repository_id) {
            li.soft { "People with write access can ignore and reopen findings." }
        } @else if entry.status == "ignored" {
            li { (reason_form("New reason", "Change", true)) }
            li { form method="post" action=(action("reopen")) { (form_token(viewer)) button { "Reopen" } } }
            li.soft { (reach(entry)) }
        } @else {
            li { (reason_form("Reason to ignore it", "Ignore", needs_reason)) }
            li.soft { (reach(entry)) }
        }
    }
}

fn reach(entry: &Entry) -> &'static str {
    match entry.source.as_str() {
        "open_pull" | "closed_pull" => {
            "A decision applies to this pull request. A merge extends it to the repository."
        }
        _ => "A decision applies to this fault in the whole repository.",
    }
}
