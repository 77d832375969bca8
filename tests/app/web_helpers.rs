//! Reading the dashboard's answers.

use serde_json::Value;

use crate::samples::{BASE, binding};
use crate::support::{Page, Server, Session, wait_for};

/// A whole module with one `missing-dependency`.
pub fn faulty(name: &str) -> String {
    format!("{BASE}{}", binding(name))
}

/// Follows `next` to the end.
pub fn findings(session: &Session, query: &str) -> Vec<Value> {
    let (mut all, mut next) = (Vec::new(), Some(format!("/api/v1/findings?{query}")));
    while let Some(url) = next {
        let page = session.get(&url).json();
        all.extend(
            page["findings"]
                .as_array()
                .unwrap_or_else(|| panic!("{url}: {page}"))
                .clone(),
        );
        next = page["next"].as_str().map(str::to_owned);
    }
    all
}

pub fn column(page: &Page, field: &str) -> Vec<String> {
    page.json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding[field].as_str().unwrap().to_owned())
        .collect()
}

/// The value of the first attribute that `lead` ends with the name of.
#[track_caller]
pub fn attribute(page: &Page, lead: &str) -> String {
    let (_, rest) = page
        .body
        .split_once(&format!("{lead}=\""))
        .unwrap_or_else(|| panic!("no {lead}: {page:?}"));
    rest.split('"')
        .next()
        .unwrap()
        .replace("&quot;", "\"")
        .replace("&amp;", "&")
}

pub fn form_token(session: &Session) -> String {
    attribute(&session.get("/rules"), "name=\"token\" value")
}

pub fn location(page: &Page) -> String {
    page.headers["location"].to_str().unwrap().to_owned()
}

/// The newest one in the log.
pub fn setup_link(server: &Server) -> String {
    wait_for("the link to /setup", || {
        server
            .log()
            .split(' ')
            .rfind(|word| word.contains("/setup?token="))
            .map(str::to_owned)
    })
}
