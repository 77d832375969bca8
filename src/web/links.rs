//! The addresses of our own pages, and of a finding's places on GitHub.

use axum::http::Uri;
use url::Url;

use crate::finding::Place;
use crate::github::Host;
use crate::store::dashboard::Entry;

pub const CURRENT_FINDINGS: &str = "/findings?status=open&source=current";

pub fn is_api(uri: &Uri) -> bool {
    uri.path().starts_with("/api/")
}

/// Sets a parameter of the query, or with None drops it.
pub fn with(path: &str, name: &str, value: Option<&str>) -> String {
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let kept = url::form_urlencoded::parse(query.as_bytes())
        .filter(|(other, value)| other != name && !value.is_empty());
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    match query
        .extend_pairs(kept)
        .extend_pairs(value.map(|value| (name, value)))
        .finish()
    {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

pub fn with_next(path: &str, next: Option<&str>) -> String {
    with(path, "next", next.filter(|next| *next != "/"))
}

/// The same list at another place.
pub fn at_cursor(uri: &Uri, cursor: Option<i64>) -> String {
    let here = format!("{}?{}", uri.path(), uri.query().unwrap_or_default());
    with(
        &here,
        "cursor",
        cursor.map(|cursor| cursor.to_string()).as_deref(),
    )
}

pub fn finding(id: i64) -> String {
    format!("/findings/{id}")
}

pub fn repository(id: i64) -> String {
    format!("/repositories/{id}")
}

pub fn pull(repository: i64, number: i32) -> String {
    format!("/repositories/{repository}/pulls/{number}")
}

pub fn rule(id: &str) -> String {
    format!("/rules/{id}")
}

/// `path` may hold any character.
pub fn on_github(github: &Host, repository: &str, path: &str) -> String {
    let mut url = Url::parse(&github.web("/")).expect("a host is a URL");
    let segments = repository.split('/').chain(path.split_terminator('/'));
    url.path_segments_mut()
        .expect("it is an HTTP URL")
        .clear()
        .extend(segments);
    url.into()
}

pub fn file(github: &Host, repository: &str, commit: &str, path: &str) -> String {
    on_github(github, repository, &format!("blob/{commit}/{path}"))
}

pub fn lines(github: &Host, entry: &Entry, place: &Place) -> String {
    let file = file(github, &entry.repository, &entry.commit_sha, &place.file);
    let end = if place.end_line > place.line {
        format!("-L{}", place.end_line)
    } else {
        String::new()
    };
    format!("{file}#L{}{end}", place.line)
}

pub fn thread(github: &Host, entry: &Entry) -> Option<String> {
    let pull = on_github(
        github,
        &entry.repository,
        &format!("pull/{}", entry.pull_number.or(entry.raised_in)?),
    );
    Some(format!("{pull}#discussion_r{}", entry.comment_id?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_stays_in_the_path() {
        let url = on_github(
            &"https://github.com".parse().unwrap(),
            "acme/infra",
            "blob/1f/a b/#?%.tf",
        );
        assert_eq!(
            url,
            "https://github.com/acme/infra/blob/1f/a%20b/%23%3F%25.tf"
        );
    }

    #[test]
    fn a_parameter_is_replaced_and_empty_ones_are_dropped() {
        assert_eq!(
            with("/f?q=a%26b&rule=&cursor=1", "cursor", Some("2")),
            "/f?q=a%26b&cursor=2"
        );
        assert_eq!(with("/f?cursor=1", "cursor", None), "/f");
    }
}
