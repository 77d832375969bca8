//! Random configurations, each with one use that may or may not fail its first plan.

use fastrand::Rng;

use crate::pick;
use crate::workspace::Files;

pub const FLAGS: [&str; 3] = ["alpha", "beta", "gamma"];

fn condition(rng: &mut Rng, depth: u8) -> String {
    let flag = pick(rng, &FLAGS);
    match rng.u8(..if depth == 0 { 6 } else { 10 }) {
        0 => format!("!var.{flag}"),
        1 => format!("var.{flag} == {}", rng.bool()),
        2 => format!("local.flags[\"{flag}\"]"),
        3..6 => format!("var.{flag}"),
        6 => format!(
            "({} || {})",
            condition(rng, depth - 1),
            condition(rng, depth - 1)
        ),
        7 => format!("!({})", condition(rng, depth - 1)),
        _ => format!(
            "{} && {}",
            condition(rng, depth - 1),
            condition(rng, depth - 1)
        ),
    }
}

fn count(rng: &mut Rng, condition: &str) -> String {
    if rng.u8(..4) == 0 {
        format!("!({condition}) ? 0 : 1")
    } else {
        format!("{condition} ? 1 : 0")
    }
}

fn with_flags(rng: &mut Rng, blocks: impl IntoIterator<Item = String>) -> Files {
    let variable = |flag| {
        format!(
            "variable \"{flag}\" {{\n  type = bool\n  default = {}\n}}",
            rng.bool()
        )
    };
    let flags = FLAGS.map(|flag| format!("{flag} = var.{flag}")).join(", ");
    let locals = format!("locals {{\n  flags = {{ {flags} }}\n}}");
    Files::from([(
        "main.tf".into(),
        FLAGS
            .map(variable)
            .into_iter()
            .chain([locals])
            .chain(blocks)
            .collect(),
    )])
}

/// An optional resource, and a use of its first instance under some guard or none.
pub fn optional_index(seed: u64, prefix: &str) -> Files {
    let rng = &mut Rng::with_seed(seed);
    let exists = condition(rng, 2);
    let target = format!(
        "resource \"terraform_data\" \"{prefix}optional\" {{\n  count = {}\n}}",
        count(rng, &exists)
    );
    let read = pick(
        rng,
        &[
            "@[0].id",
            "@.0.id",
            "element(@[*].id, 0)",
            "@.*.id[0]",
            "\"x-${@[0].id}\"",
        ],
    );
    let read = read.replace('@', &format!("terraform_data.{prefix}optional"));
    let other = condition(rng, 1);
    let guard = pick(
        rng,
        &[&exists, &other, &other, &format!("{exists} || {other}")],
    )
    .clone();
    let user = match rng.u8(..6) {
        0 | 1 => format!("output \"{prefix}user\" {{\n  value = {read}\n}}"),
        2 => format!("output \"{prefix}user\" {{\n  value = {guard} ? {read} : null\n}}"),
        3 => format!("locals {{\n  {prefix}user = {guard} ? \"none\" : {read}\n}}"),
        _ => {
            let count = count(rng, &guard);
            format!(
                "resource \"terraform_data\" \"{prefix}user\" {{\n  count = {count}\n  input = {read}\n}}"
            )
        }
    };
    with_flags(rng, [target, user])
}

/// A `count` or `for_each` made from values that the first plan may not know.
pub fn computed_repetition(seed: u64, prefix: &str) -> Files {
    const TEXTS: [&str; 7] = [
        "@.id",
        "@.id",
        "@.output",
        "@.input",
        "\"x-${@.id}\"",
        "upper(@.id)",
        "(? ? @.output : \"fixed\")",
    ];
    const LISTS: [&str; 9] = [
        "[$1, $2]",
        "[$1]",
        "concat([$1], [$2])",
        "flatten([[$1], [$2]])",
        "compact([$1, $2])",
        "distinct([$1, $2])",
        "split(\",\", $1)",
        "[for text in [$1, $2] : text]",
        "[for text in [$1, $2] : text if text != \"\"]",
    ];
    const REPETITIONS: [&str; 11] = [
        "count = try(length(#), 0)",
        "for_each = try({ a = $1, b = $2 }, {})",
        "count = length(#)",
        "count = ? ? length(#) : 0",
        "count = $1 != \"\" ? 1 : 0",
        "count = $1 == null ? 0 : 1",
        "for_each = toset(#)",
        "for_each = toset(#)",
        "for_each = { for text in # : text => text... }",
        "for_each = { for n, text in # : n => text }",
        "for_each = merge({ a = $1 }, { b = $2 })",
    ];
    let rng = &mut Rng::with_seed(seed);
    let repetition = pick(rng, &REPETITIONS).replace('#', pick(rng, &LISTS));
    let [first, second] = ["first", "second"]
        .map(|name| pick(rng, &TEXTS).replace('@', &format!("terraform_data.{prefix}{name}")));
    let repetition = repetition.replace("$1", &first).replace("$2", &second);
    let repetition = repetition.replace("? ?", &format!("{} ?", condition(rng, 1)));
    let sources = ["first", "second"].map(|name| {
        format!("resource \"terraform_data\" \"{prefix}{name}\" {{\n  input = \"{name}\"\n}}")
    });
    let input = if repetition.starts_with("count") {
        "count.index"
    } else {
        "each.value"
    };
    let user = format!(
        "resource \"terraform_data\" \"{prefix}user\" {{\n  {repetition}\n  input = {input}\n}}"
    );
    with_flags(rng, sources.into_iter().chain([user]))
}
