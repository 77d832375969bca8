use serde_json::{Value, json};

use super::testing::{change, environment, many};
use super::*;
use crate::analysis::Planned;
use crate::finding::plan::Action::*;
use crate::finding::plan::{Change, EnvironmentPlan, Line, Plan};

const ROOMY: Limits = Limits {
    tables: 10,
    rows: 100,
    minor_rows: 2,
};

fn digest(environments: Vec<EnvironmentPlan>, limits: Limits) -> Digest {
    Digest::new(Plan { environments }, limits)
}

fn plain_text(digest: &Digest) -> String {
    anstream::adapter::strip_str(&text::render(digest)).to_string()
}

fn addresses(table: &Table) -> Vec<&str> {
    let rows = table.changes.shown.iter();
    rows.map(|change| change.address.as_str()).collect()
}

fn sample() -> Digest {
    let moved = Change {
        previous_address: Some("aws_vpc.old".into()),
        cause: String::new(),
        line: None,
        ..change(Move, "aws_vpc.new")
    };
    let mut changes = vec![
        change(Replace, "aws_alb.a"),
        change(Replace, "aws_db_instance.a"),
        change(Update, "aws_db_instance.b"),
        moved,
    ];
    changes.extend(many(3, Create, "aws_eip.a"));
    let library = EnvironmentPlan {
        is_library: true,
        with_other_inputs: vec![change(Destroy, "aws_eip.nat")],
        ..environment("lib", Vec::new())
    };
    let broken = EnvironmentPlan {
        problem: Some("`main.tf` does not parse.".into()),
        ..environment("broken", Vec::new())
    };
    let unchanged = |name| environment(name, Vec::new());
    let prod = environment("prod", changes);
    let all = vec![broken, unchanged("dev"), library, prod, unchanged("qa")];
    digest(all, ROOMY)
}

#[test]
fn text_has_the_gravest_first() {
    insta::assert_snapshot!(plain_text(&sample()), @r"
    prod: 2 to replace (1 holds data), 3 to create, 1 to update, 1 to move
      replace  aws_db_instance.a  [holds data]  `name` changes  app/main.tf:7
      replace  aws_alb.a          `name` changes  app/main.tf:7
      create   aws_eip.a[0]       `name` changes  app/main.tf:7
      create   aws_eip.a[1]       `name` changes  app/main.tf:7
      update   aws_db_instance.b  `name` changes  app/main.tf:7
      move     aws_vpc.new        (was aws_vpc.old)
      Not listed: 1 to create.

    lib: no change with the defaults
      This is a library. Its plan is that of a user who keeps the defaults and changes no input.
      In blocks that other inputs turn on: 1 to destroy.
      destroy  aws_eip.nat  `name` changes  app/main.tf:7

    broken: no plan
      `main.tf` does not parse.

    No change in `dev` and `qa`.
    `firstapply plan --format json` lists every change.
    This plan comes from the files alone. It takes the base for what is deployed, and cannot see drift.
    ");
}

#[test]
fn markdown_says_the_same() {
    insta::assert_snapshot!(markdown::render(&sample()), @r"
    #### `prod`: 2 to replace (1 holds data), 3 to create, 1 to update, 1 to move

    | Action | Instance | Cause | Line |
    |---|---|---|---|
    | **replace: holds data** | `aws_db_instance.a` | `name` changes | `app/main.tf:7` |
    | replace | `aws_alb.a` | `name` changes | `app/main.tf:7` |
    | create | `aws_eip.a[0]` | `name` changes | `app/main.tf:7` |
    | create | `aws_eip.a[1]` | `name` changes | `app/main.tf:7` |
    | update | `aws_db_instance.b` | `name` changes | `app/main.tf:7` |
    | move | `aws_vpc.new`, was `aws_vpc.old` |  |  |

    Not listed: 1 to create.

    #### `lib`: no change with the defaults

    This is a library. Its plan is that of a user who keeps the defaults and changes no input.

    In blocks that other inputs turn on: 1 to destroy.

    | Action | Instance | Cause | Line |
    |---|---|---|---|
    | destroy | `aws_eip.nat` | `name` changes | `app/main.tf:7` |

    #### `broken`: no plan

    `main.tf` does not parse.

    No change in `dev` and `qa`.

    `firstapply plan --format json` lists every change.

    This plan comes from the files alone. It takes the base for what is deployed, and cannot see drift.
    ");
}

#[test]
fn json_lists_every_change_with_every_field() {
    let environments = vec![environment("app:prod", many(500, Create, "aws_eip.a"))];
    let planned = Planned {
        plan: Plan { environments },
        skipped: Vec::new(),
    };
    let mut document: Value = serde_json::from_str(&json::render(&planned)).unwrap();
    let changes = &mut document["environments"][0]["changes"];
    assert_eq!(changes.as_array_mut().unwrap().drain(1..).len(), 499);
    let first = json!({
        "address": "aws_eip.a[0]", "action": "create", "previous_address": null,
        "holds_data": false, "cause": "`name` changes", "file": "app/main.tf", "line": 7,
    });
    let environment = json!({
        "name": "app:prod", "root": "app", "var_files": [], "is_library": false, "problem": null,
        "changes": [first], "with_other_inputs": [],
    });
    assert_eq!(
        document,
        json!({ "version": 1, "caveat": words::CAVEAT, "environments": [environment], "skipped": [] })
    );
}

#[test]
fn a_loss_of_data_outlasts_other_rows_and_every_cut_is_counted() {
    let mut changes = many(1000, Destroy, "aws_eip.a");
    changes.push(change(Replace, "aws_db_instance.a"));
    changes.extend(many(1000, Create, "aws_eip.b"));
    let small = vec![change(Destroy, "aws_eip.c"), change(Update, "aws_eip.d")];
    let mut digest = digest(
        vec![environment("a", small), environment("b", changes)],
        ROOMY,
    );
    digest.cut(Limits { rows: 3, ..ROOMY });
    let large = &digest.tables[0];
    assert_eq!(addresses(large), ["aws_eip.a[0]", "aws_db_instance.a"]);
    assert_eq!(addresses(&digest.tables[1]), ["aws_eip.c"]);
    assert_eq!(
        words::headline(large),
        "1000 to destroy, 1 to replace (1 holds data), 1000 to create"
    );
    assert_eq!(
        words::omitted_rows(&large.changes).unwrap(),
        "Not listed: 999 to destroy, 1000 to create."
    );

    digest.cut(Limits { tables: 0, ..ROOMY });
    assert_eq!(
        words::closing(&digest)[0],
        "Not listed: 2 environments, with 1001 to destroy, 1 to replace (1 holds data), \
             1000 to create, 1 to update."
    );
}

#[test]
fn unchanged_environments_take_one_line() {
    let all = (1..=40).map(|n| environment(&format!("e{n}"), Vec::new()));
    assert_eq!(
        words::closing(&digest(all.collect(), ROOMY)),
        ["No change in `e1`, `e2`, `e3`, `e4`, `e5` and 35 other environments."]
    );
    assert!(plain_text(&Digest::default()).starts_with("The change affects no environment.\n"));
}

/// An environment in which every text is `text`.
fn filled_with(text: &str, changes: usize) -> EnvironmentPlan {
    let change = Change {
        previous_address: Some(text.into()),
        cause: text.into(),
        line: Some(Line {
            file: text.into(),
            number: 1,
        }),
        ..change(Destroy, text)
    };
    EnvironmentPlan {
        problem: Some(text.into()),
        ..environment(text, vec![change; changes])
    }
}

#[test]
fn long_texts_do_not_make_it_large() {
    let long = "é@|`".repeat(2000);
    let digest = digest(vec![filled_with(&long, 20); 20], ROOMY);
    assert!(serde_json::to_string(&digest).unwrap().len() < 200_000);
    let markdown = markdown::render_within(&digest, ROOMY, 16_000);
    assert!(markdown.len() <= 16_000 && markdown.contains("| destroy |"));
}

#[test]
fn users_text_moves_no_cursor() {
    let hostile = "a\x1b[2J\r\n\u{202e}b";
    let all = vec![filled_with(hostile, 1), environment(hostile, Vec::new())];
    let text = text::render(&digest(all, ROOMY));
    assert!(!text.contains("\x1b[2J") && !text.contains(['\r', '\u{202e}']));
    assert_eq!(text.lines().count(), 6, "{text}");
}

/// The sample must never change: a field that is added later needs a default.
#[test]
fn a_stored_digest_is_still_read() {
    let stored = r#"{"tables": [{"name": "a", "is_library": false, "problem": null,
        "changes": {"shown": [{"address": "a.b", "action": "replace", "previous_address": null,
                               "holds_data": true, "cause": "c", "line": {"file": "f", "number": 1}}],
                    "omitted": {"create": {"instances": 2, "risking_data": 0}}},
        "with_other_inputs": {"shown": [], "omitted": {}}}],
        "omitted": {"tables": 0, "problems": 0, "changes": {}}, "unchanged": 1, "unchanged_names": ["b"]}"#;
    let digest: Digest = serde_json::from_str(stored).unwrap();
    assert_eq!(
        words::headline(&digest.tables[0]),
        "1 to replace (1 holds data), 2 to create"
    );
}
