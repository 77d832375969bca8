//! What a pull request does in each environment.

use maud::{Markup, html};

use super::parts::card;
use super::text::{prose, short_commit};
use crate::finding::plan::{Action, Change, Line};
use crate::github::Host;
use crate::report::plan::{Digest, Rows, Table, words};
use crate::report::printable;
use crate::web::links;

/// Gives the address of a line on GitHub.
type LinkTo<'a> = &'a dyn Fn(&Line) -> String;

/// Nothing for a change that affects no environment.
pub fn details(github: &Host, repository: &str, commit: &str, digest: &Digest) -> Markup {
    if digest.is_empty() {
        return html! {};
    }
    let link_to = |line: &Line| {
        let file = links::file(github, repository, commit, &line.file);
        format!("{file}#L{}", line.number)
    };
    let body = html! {
        @for table in &digest.tables { (environment(table, &link_to)) }
        div.pad.plan {
            @for sentence in words::closing(digest) { div { (prose(&printable(&sentence))) } }
            div.soft { (words::CAVEAT) }
        }
    };
    card(&format!("Plan of {}", short_commit(commit)), None, body)
}

fn environment(table: &Table, link_to: LinkTo) -> Markup {
    html! {
        section.plan {
            header.row { h3 { code { (printable(&table.name)) } } span { (words::headline(table)) } }
            @if let Some(problem) = &table.problem { p { (prose(&printable(problem))) } }
            @if table.is_library { p.soft { (words::LIBRARY) } }
            (list(&table.changes, link_to))
            @if !table.with_other_inputs.is_empty() {
                p { (words::other_inputs(&table.with_other_inputs)) }
                (list(&table.with_other_inputs, link_to))
            }
        }
    }
}

fn list(rows: &Rows, link_to: LinkTo) -> Markup {
    html! {
        @if !rows.shown.is_empty() {
            table {
                thead { tr { @for heading in ["Action", "Instance", "Cause"] { th scope="col" { (heading) } } } }
                tbody { @for change in &rows.shown { (row(change, link_to)) } }
            }
        }
        @if let Some(sentence) = words::omitted_rows(rows) { p.soft { (sentence) } }
    }
}

fn row(change: &Change, link_to: LinkTo) -> Markup {
    let tone = match change.action {
        Action::Destroy | Action::Replace => "error",
        Action::Forget | Action::Unsure => "warning",
        Action::Create => "good",
        Action::Update | Action::Move => "note",
    };
    html! {
        tr {
            td { span class={ "badge " (tone) } { (change.action.as_str()) } }
            th scope="row" {
                span.mono { (printable(&change.address)) }
                @if words::risks_data(change) { " " span class={ "badge " (tone) } { (words::HOLDS_DATA) } }
                @if let Some(previous) = &change.previous_address { p { "was " span.mono { (printable(previous)) } } }
            }
            td {
                (prose(&printable(&change.cause)))
                @if let Some(line) = &change.line { " " a.mono href=(link_to(line)) { (printable(&words::place(line))) } }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::analyse::PLAN_LIMITS;
    use crate::finding::plan::Plan;
    use crate::report::plan::testing::{change, environment};

    #[test]
    fn a_key_stays_text_and_a_line_leads_to_github() {
        let changes = vec![change(Action::Destroy, "aws_db_instance.a[\"<img>\"]")];
        let environments = vec![environment("<b>", changes)];
        let digest = Digest::new(Plan { environments }, PLAN_LIMITS);
        let github = "https://github.com".parse().unwrap();
        let page = details(&github, "acme/infra", "1f", &digest).into_string();
        assert!(page.contains("&lt;img&gt;") && !page.contains("<img") && !page.contains("<b>"));
        assert!(page.contains("https://github.com/acme/infra/blob/1f/app/main.tf#L7"));
    }
}
