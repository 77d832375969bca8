//! One finding, and ignoring or reopening it.

use std::sync::Arc;

use axum::Form;
use axum::extract::{Path, State};
use axum::response::Redirect;
use maud::{Markup, html};
use serde::Deserialize;

use super::{Section, form_token, heading, page};
use crate::bot::Bot;
use crate::github::Host;
use crate::store::dashboard::{Entry, Event};
use crate::web::links;
use crate::web::problem::{Problem, Result};
use crate::web::view::parts::{self, card};
use crate::web::view::text::{ago, prose, short_commit};
use crate::web::view::{chain, source};
use crate::web::viewer::Viewer;

const LONGEST_REASON: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Decision {
    token: String,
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
) -> Result<Markup> {
    let entry = visible(&bot, &viewer, id).await?;
    let history = bot.store.history(&entry).await?;
    let (finding, github) = (&entry.finding, &bot.config.github);

    let context = html! {
        (parts::severity(finding.severity)) (parts::status(&entry))
        a href=(links::rule(&finding.rule)) { (finding.rule) }
        span {
            "in " a href=(links::repository(entry.repository_id)) { (entry.repository) }
            @if let Some(number) = entry.pull_number {
                ", " a href=(links::pull(entry.repository_id, number)) { "pull request #" (number) }
            }
        }
    };
    let ways_out = html! {
        @if let Some(thread) = links::thread(github, &entry) { a.button href=(thread) { "View thread" } }
        a.button href=(links::lines(github, &entry, &finding.place)) { "View line" }
    };
    let body = html! {
        (heading(prose(&finding.message), context, ways_out))
        .split {
            .stack { (cause(github, &entry)) (remedy(&entry)) }
            .stack {
                @if !finding.chain.is_empty() {
                    (card("The chain", None, html! { .pad { (chain::picture(&finding.chain)) } }))
                }
                (card("History", None, html! {
                    ol.list {
                        @for event in &history { li { (happened(github, &entry, event)) } } (decision(&viewer, &entry))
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

fn cause(github: &Host, entry: &Entry) -> Markup {
    let excerpt =
        |place, faulty| source::excerpt(place, &links::lines(github, entry, place), faulty);
    let body = html! {
        p.pad { (prose(&entry.finding.why)) }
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
        "withdrawn" => "No longer reported",
        "returned" => "Came back",
        "ignored" if event.actor.is_none() => "Ignored by a comment in the code",
        "ignored" => "Ignored",
        "unignored" => "Reopened",
        "merged" => "Pull request merged",
        "closed" => "Pull request closed",
        "reopened" => "Pull request reopened",
        other => other,
    };
    html! {
        .heading {
            p {
                (what)
                @if let Some(actor) = &event.actor { " by " strong { (actor) } }
                @if let Some(commit) = &event.commit {
                    @let url = links::on_github(github, &entry.repository, &format!("commit/{commit}"));
                    " in " a.mono href=(url) { (short_commit(commit)) }
                }
            }
            span.soft { (ago(event.at)) }
        }
        @if let Some(reason) = event.reason.as_deref().filter(|reason| !reason.is_empty()) { p.soft { q { (reason) } } }
    }
}

fn decision(viewer: &Viewer, entry: &Entry) -> Markup {
    let action = |verb: &str| format!("{}/{verb}", links::finding(entry.id));
    html! {
        @if entry.status == "fixed" {
        } @else if entry.finding.ignored.is_some() {
            li.soft { "To reopen it, remove its " code { "firstapply:ignore" } " comment." }
        } @else if !viewer.access.writable.contains(&entry.repository_id) {
            li.soft { "People with write access can ignore and reopen findings." }
        } @else if entry.status == "ignored" {
            li { form method="post" action=(action("reopen")) { (form_token(viewer)) button { "Reopen" } } }
        } @else {
            li { form.one-field method="post" action=(action("ignore")) {
                (form_token(viewer))
                .field {
                    label for="reason" { "Reason to ignore it" }
                    input #reason type="text" name="reason" maxlength=(LONGEST_REASON) placeholder="Optional";
                }
                button { "Ignore" }
            } }
        }
    }
}

pub async fn ignore(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    Path(id): Path<i64>,
    Form(form): Form<Decision>,
) -> Result<Redirect> {
    authorise(&bot, &viewer, id, &form).await?;
    if form.reason.chars().count() > LONGEST_REASON {
        return Err(Problem::bad_request(format!(
            "A reason may have at most {LONGEST_REASON} characters."
        )));
    }
    bot.ignore(id, &viewer.access.login, form.reason.trim())
        .await?;
    Ok(Redirect::to(&links::finding(id)))
}

pub async fn reopen(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    Path(id): Path<i64>,
    Form(form): Form<Decision>,
) -> Result<Redirect> {
    authorise(&bot, &viewer, id, &form).await?;
    bot.reopen(id, &viewer.access.login).await?;
    Ok(Redirect::to(&links::finding(id)))
}

/// The session's word on write access may be minutes old, so GitHub is asked now.
async fn authorise(bot: &Bot, viewer: &Viewer, id: i64, form: &Decision) -> Result<()> {
    viewer.credential.check_form(&form.token)?;
    let repository = viewer.repository(visible(bot, viewer, id).await?.repository_id)?;
    let installation = bot
        .app()
        .ok_or_else(Problem::not_set_up)?
        .installation(repository.installation_id);
    let may_write = installation
        .repository(repository.id)
        .await?
        .may_write(&viewer.access.login)
        .await?;
    may_write.then_some(()).ok_or_else(|| {
        Problem::forbidden("Ignoring and reopening need write access to the repository.")
    })
}
