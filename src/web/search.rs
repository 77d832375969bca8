//! Reads a search, which may hold a place as a list shows it: `acme/infra #12 app/main.tf:40`.

use super::viewer::Viewer;
use crate::store::dashboard::Search;

#[derive(Default)]
pub struct Wanted {
    /// Any of these.
    pub repositories: Vec<i64>,
    pub pull: Option<i32>,
    /// None if nothing is left to look for in the findings' text.
    pub text: Option<Search>,
}

pub fn read(search: &str, viewer: &Viewer) -> Wanted {
    let (mut wanted, mut words, mut place) = (Wanted::default(), Vec::new(), None);
    for mut piece in search.split_whitespace() {
        if let Some((name, number)) = ending_in_number(piece, '#') {
            (piece, wanted.pull) = (name, Some(number));
        } else if let Some((path, number)) = ending_in_number(piece, ':') {
            // The command line prints `path:line:column`.
            let (path, number) = ending_in_number(path, ':').unwrap_or((path, number));
            (piece, place) = (path, Some((path.to_owned(), number)));
        }
        if let Some(repository) = viewer.repository_named(piece) {
            wanted.repositories.push(repository.id);
        } else if !piece.is_empty() {
            words.push(piece);
        }
    }
    if !words.is_empty() || place.is_some() {
        let words = words.join(" ");
        wanted.text = Some(Search { words, place });
    }
    wanted
}

fn ending_in_number<T: std::str::FromStr>(piece: &str, sign: char) -> Option<(&str, T)> {
    let (before, number) = piece.rsplit_once(sign)?;
    Some((before, number.parse().ok()?))
}
