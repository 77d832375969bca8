//! The dashboard, one page a file.

pub mod actions;
pub mod finding;
pub mod findings;
mod gaps;
pub mod overview;
pub mod pull;
pub mod repositories;
pub mod repository;
pub mod rules;
mod worst;

use axum_extra::extract::CookieJar;
use maud::{Markup, html};

use super::cookies::LIST;
use super::links;
use super::secret::Secret;
use super::view::layout;
use super::viewer::Viewer;
use crate::bot::Config;

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Overview,
    Findings,
    Repositories,
    Rules,
}

fn page(viewer: &Viewer, section: Section, title: &str, body: Markup) -> Markup {
    let sections = [
        (Section::Overview, "Overview", "/"),
        (Section::Findings, "Findings", links::CURRENT_FINDINGS),
        (Section::Repositories, "Repositories", "/repositories"),
        (Section::Rules, "Rules", "/rules"),
    ];
    let navigation = html! {
        nav aria-label="Sections" {
            @for (each, label, url) in sections {
                a href=(url) aria-current=[(each == section).then_some("true")] { (label) }
            }
        }
        form method="post" action="/logout" {
            span.soft { (viewer.access.login) }
            (form_token(viewer))
            button.quiet { "Sign out" }
        }
    };
    layout::document(title, navigation, body)
}

/// For a list with filters. Back must not show it with the filters that were chosen for the next
/// list.
///
/// `autocomplete="off"` on the form stops a browser from filling them in again. Chromium also keeps
/// whole pages for Back, in spite of `no-store`, unless a cookie has changed since. So each list
/// changes one.
fn fresh_on_return(config: &Config, page: Markup) -> (CookieJar, Markup) {
    let cookie = LIST.holding(config, Secret::random().expose());
    (CookieJar::new().add(cookie), page)
}

fn form_token(viewer: &Viewer) -> Markup {
    html! { input type="hidden" name="token" value=(viewer.credential.form_token()); }
}

/// Nothing for someone who may not write to the repository.
fn retry_form(viewer: &Viewer, repository: i64, action: &str) -> Markup {
    html! {
        @if viewer.access.writable.contains(&repository) {
            form method="post" action=(action) { (form_token(viewer)) button { "Try again" } }
        }
    }
}

fn heading(title: Markup, below: Markup, beside: Markup) -> Markup {
    html! { .heading { div { h1 { (title) } .row.soft { (below) } } .row { (beside) } } }
}

fn no_repositories() -> Markup {
    html! {
        .card.empty {
            strong { "No repositories yet" }
            p { "firstapply is not installed on any repository that you can read. Install it, or ask an owner to." }
            a.button.primary href="/install" { "Install on GitHub" }
        }
    }
}
