//! Which findings a list holds, and how that is put to the search index.

use std::fmt::Display;

/// A search names up to this many repositories to the index. More are checked row by row.
const MOST_NAMED_REPOSITORIES: usize = 32;
const MOST_WORDS: usize = 12;
/// As in `search_terms`.
const LONGEST_WORD: usize = 40;

/// Where a row of `findings` stands in its fault's life. The database works it out.
#[derive(Clone, Copy, Debug, PartialEq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Standing {
    OpenPull,
    ClosedPull,
    /// Mended or withdrawn before the merge, or merged as ignored into a branch that is not
    /// scanned.
    MergedPull,
    /// Merged while open into a branch that is not scanned.
    ElsewhereMergedOpen,
    /// Merged as ignored into the default branch, where no scan has seen it.
    Unscanned,
    /// The same, but merged while open.
    UnscannedMergedOpen,
    DefaultBranch,
    DefaultBranchMergedOpen,
    /// A merged pull request's copy of a fault that the default branch's row now stands for.
    Landed,
    /// The same, but merged while open.
    LandedMergedOpen,
    /// A pull request's copy of a fault that its base has.
    Older,
}

impl Standing {
    /// All but the copies, so each fault once.
    pub const COUNTED: &[Self] = &[
        Self::OpenPull,
        Self::ClosedPull,
        Self::MergedPull,
        Self::ElsewhereMergedOpen,
        Self::Unscanned,
        Self::UnscannedMergedOpen,
        Self::DefaultBranch,
        Self::DefaultBranchMergedOpen,
    ];
    pub const COPIES: &[Self] = &[Self::Landed, Self::LandedMergedOpen, Self::Older];

    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::OpenPull => "open_pull",
            Self::ClosedPull => "closed_pull",
            Self::MergedPull => "merged_pull",
            Self::ElsewhereMergedOpen => "elsewhere_merged_open",
            Self::Unscanned => "unscanned",
            Self::UnscannedMergedOpen => "unscanned_merged_open",
            Self::DefaultBranch => "default_branch",
            Self::DefaultBranchMergedOpen => "default_branch_merged_open",
            Self::Landed => "landed",
            Self::LandedMergedOpen => "landed_merged_open",
            Self::Older => "older",
        }
    }
}

/// A finding must have one of the values of each list.
#[derive(Clone)]
pub struct Filter {
    pub repositories: Vec<i64>,
    pub severities: Vec<&'static str>,
    pub statuses: Vec<&'static str>,
    pub standings: Vec<Standing>,
    pub withdrawn: Option<bool>,
    pub rule: Option<&'static str>,
    pub pull: Option<i32>,
    pub search: Option<Search>,
}

#[derive(Clone)]
pub struct Search {
    pub words: String,
    /// The end of a file's path, and a line in that file.
    pub place: Option<(String, u32)>,
}

impl Filter {
    pub const SEVERITIES: [&str; 3] = ["error", "warning", "note"];
    pub const STATUSES: [&str; 3] = ["open", "fixed", "ignored"];

    pub(super) fn matches_nothing(&self) -> bool {
        self.repositories.is_empty()
            || self.severities.is_empty()
            || self.statuses.is_empty()
            || self.standings.is_empty()
    }

    /// A `tsquery` with `#` for the number of the block. Words hold no punctuation, so quoting them
    /// is safe. None if the search has nothing to look for.
    pub(super) fn terms(&self, search: &Search) -> Option<String> {
        let pieces = search.words.split_inclusive(is_separator);
        let mut terms: Vec<String> = pieces.filter_map(word_term).take(MOST_WORDS).collect();
        terms.extend(
            search
                .place
                .iter()
                .map(|(_, line)| any_of([format!("l{line}")])),
        );
        if terms.is_empty() {
            return None;
        }
        // The index is told only of conditions that narrow the search much. The query checks all of
        // them anyway.
        terms.extend(self.rule.map(|rule| any_of([rule])));
        terms.extend(self.pull.map(|number| any_of([format!("p{number}")])));
        if self.severities.len() < Self::SEVERITIES.len() {
            terms.push(any_of(&self.severities));
        }
        if self.statuses.len() < Self::STATUSES.len() {
            terms.push(any_of(&self.statuses));
        }
        if self.standings.len() < Standing::COUNTED.len() {
            terms.push(any_of(self.standings.iter().map(|each| each.as_str())));
        }
        if self.withdrawn == Some(true) {
            terms.push(any_of(["withdrawn"]));
        }
        if self.repositories.len() <= MOST_NAMED_REPOSITORIES {
            terms.push(any_of(self.repositories.iter().map(|id| format!("r{id}"))));
        }
        Some(terms.join(" & "))
    }
}

fn is_separator(c: char) -> bool {
    c.is_ascii() && !c.is_ascii_alphanumeric()
}

/// Only a `*` asks for every word that starts so: the index can skip through a whole word's
/// findings, but must read all of a prefix's.
fn word_term(piece: &str) -> Option<String> {
    let word: String = piece
        .trim_end_matches(is_separator)
        .chars()
        .take(LONGEST_WORD)
        .collect();
    let prefix = if piece.ends_with('*') { ":*" } else { "" };
    (!word.is_empty()).then(|| format!("'#:{}'{prefix}", word.to_ascii_lowercase()))
}

fn any_of(facets: impl IntoIterator<Item = impl Display>) -> String {
    format!(
        "({})",
        facets
            .into_iter()
            .map(|facet| format!("'#={facet}'"))
            .collect::<Vec<_>>()
            .join(" | ")
    )
}
