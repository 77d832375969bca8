//! The forms that change something: ignoring, reopening and trying again. Each needs write access.

use std::sync::Arc;

use axum::Form;
use axum::extract::State;
use axum::response::Redirect;
use serde::Deserialize;

use crate::bot::Bot;
use crate::store::Ignore;
use crate::web::extract::Path;
use crate::web::links;
use crate::web::problem::{Problem, Result};
use crate::web::sign_in::LONGEST_NEXT;
use crate::web::viewer::Viewer;

pub const LONGEST_REASON: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    token: String,
    reason: String,
}

pub async fn ignore(
    State(bot): State<Arc<Bot>>,
    viewer: Result<Viewer>,
    Path(id): Path<i64>,
    Form(form): Form<Fields>,
) -> Result<Redirect> {
    let viewer = viewer.map_err(|problem| problem.returning_to(unsaved(id, &form.reason)))?;
    let repository = authorise_for_finding(&bot, &viewer, id, &form).await?;
    let reason = form.reason.trim().to_owned();
    if reason.chars().count() > LONGEST_REASON {
        return Err(Problem::bad_request(format!(
            "A reason may have at most {LONGEST_REASON} characters."
        )));
    }
    if reason.is_empty() && bot.store.strictness(repository).await?.ignore_needs_reason {
        return Err(Problem::bad_request(
            "This repository's settings have `ignore_needs_reason`. Go back and give a reason.",
        ));
    }
    let actor = viewer.access.login;
    bot.ignore(repository, id, &Ignore { actor, reason })
        .await?;
    Ok(Redirect::to(&links::finding(id)))
}

pub async fn reopen(
    State(bot): State<Arc<Bot>>,
    viewer: Result<Viewer>,
    Path(id): Path<i64>,
    Form(form): Form<Fields>,
) -> Result<Redirect> {
    let viewer = viewer.map_err(|problem| problem.returning_to(unsaved(id, "")))?;
    let repository = authorise_for_finding(&bot, &viewer, id, &form).await?;
    bot.reopen(repository, id, &viewer.access.login).await?;
    Ok(Redirect::to(&links::finding(id)))
}

pub async fn review_again(
    State(bot): State<Arc<Bot>>,
    viewer: Result<Viewer>,
    Path((id, number)): Path<(i64, i32)>,
    Form(form): Form<Fields>,
) -> Result<Redirect> {
    let viewer = viewer.map_err(|problem| problem.returning_to(links::pull(id, number)))?;
    authorise(&bot, &viewer, id, &form).await?;
    let pull = bot.store.pull_of(viewer.repository(id)?, number).await?;
    pull.ok_or_else(Problem::not_found)?;
    bot.review_again(id, number).await?;
    Ok(Redirect::to(&links::pull(id, number)))
}

pub async fn scan_again(
    State(bot): State<Arc<Bot>>,
    viewer: Result<Viewer>,
    Path(id): Path<i64>,
    Form(form): Form<Fields>,
) -> Result<Redirect> {
    let viewer = viewer.map_err(|problem| problem.returning_to(links::repository(id)))?;
    authorise(&bot, &viewer, id, &form).await?;
    bot.scan_again(id).await?;
    Ok(Redirect::to(&links::repository(id)))
}

/// The finding's page, saying that a form was not saved. It has the reason back in its field, if a
/// sign-in can carry it.
fn unsaved(finding: i64, reason: &str) -> String {
    let page = links::with(&links::finding(finding), "unsaved", Some("true"));
    let with_reason = links::with(&page, "reason", Some(reason));
    if with_reason.len() <= LONGEST_NEXT {
        with_reason
    } else {
        page
    }
}

/// Returns the finding's repository.
async fn authorise_for_finding(bot: &Bot, viewer: &Viewer, id: i64, form: &Fields) -> Result<i64> {
    let entry = bot
        .store
        .finding_among(&viewer.repository_ids(), id)
        .await?;
    let repository = entry.ok_or_else(Problem::not_found)?.repository_id;
    authorise(bot, viewer, repository, form).await?;
    Ok(repository)
}

/// The session's word on write access may be minutes old, so GitHub is asked now.
async fn authorise(bot: &Bot, viewer: &Viewer, repository: i64, form: &Fields) -> Result<()> {
    viewer.credential.check_form(&form.token)?;
    let installation = viewer.repository(repository)?.installation_id;
    let app = bot.app().ok_or_else(Problem::not_set_up)?;
    let on_github = app
        .installation(installation)
        .repository(repository)
        .await?;
    if !on_github.may_write(&viewer.access.login).await? {
        return Err(Problem::forbidden(
            "That needs write access to the repository.",
        ));
    }
    Ok(())
}
