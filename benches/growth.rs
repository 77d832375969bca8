//! How the time and memory of `firstapply check` grow when each shape of input grows tenfold.
//!
//!     cargo bench --bench growth [-- SHAPE...]
//!
//! `KEEP=FOLDER` leaves the inputs there, for a profiler.

mod measure;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::Result;
use serde_json::Value;

const GROWTH: usize = 10;
const MOST_ALLOWED: f64 = 15.0;

/// Each path is that of a file, or that of a module, which stands for its `main.tf`.
type Files = Vec<(String, String)>;
/// Its name, its smaller size, and its files at a size. Each plants faults, to show that the rules ran.
type Shape = (&'static str, usize, fn(usize) -> Files);

const SHAPES: [Shape; 12] = [
    ("resources", 1000, resources),
    ("resource-chain", 500, resource_chain),
    ("modules", 300, modules),
    ("call-depth", 20, call_depth),
    ("call-fan-out", 200, call_fan_out),
    ("calls-that-double", 4, calls_that_double),
    ("locals-that-double", 50, locals_that_double),
    ("flags", 20, flags),
    ("object-keys", 1500, object_keys),
    ("environments", 10, environments),
    ("readers-of-an-output", 100, readers_of_an_output),
    ("instances-from-yaml", 1000, instances_from_yaml),
];

fn main() -> Result<ExitCode> {
    let chosen = measure::arguments()?;
    let temporary = tempfile::tempdir()?;
    let inputs = env::var_os("KEEP").map_or(temporary.path().to_owned(), PathBuf::from);
    let mut all_within = true;
    println!(
        "| shape | size | seconds | time | MB | memory | findings |\n|---|---|---|---|---|---|---|"
    );
    for (name, size, files) in SHAPES {
        if !chosen.is_empty() && !chosen.iter().any(|chosen| chosen == name) {
            continue;
        }
        let input = |size| written(inputs.join(format!("{name}-{size}")), files(size));
        let (small, large) = (input(size)?, input(size * GROWTH)?);
        let small = measure::firstapply(&small, &["check"])?;
        let large = measure::firstapply(&large, &["check"])?;
        let (time, memory) = (
            large.seconds / small.seconds,
            large.megabytes / small.megabytes,
        );
        all_within &= time <= MOST_ALLOWED && memory <= MOST_ALLOWED;
        let cells = [
            format!("{size} to {}", size * GROWTH),
            format!("{:.3} to {:.3}", small.seconds, large.seconds),
            format!("×{time:.1}"),
            format!("{:.0} to {:.0}", small.megabytes, large.megabytes),
            format!("×{memory:.1}"),
            format!("{} to {}", outcome(&small)?, outcome(&large)?),
        ];
        println!("| {name} | {} |", cells.join(" | "));
    }
    Ok(u8::from(!all_within).into())
}

fn written(folder: PathBuf, files: Files) -> Result<PathBuf> {
    for (path, text) in files {
        let mut path = folder.join(path);
        if path.extension().is_none() {
            path.push("main.tf");
        }
        fs::create_dir_all(path.parent().unwrap_or(&folder))?;
        fs::write(path, text)?;
    }
    Ok(folder)
}

/// The number of findings, and any refusal: a quick refusal is no quick analysis.
fn outcome(run: &measure::Run) -> Result<String> {
    let report: Value = serde_json::from_str(&run.stdout)?;
    let count = |key: &str| report[key].as_array().map_or(0, Vec::len);
    let refusal = report["skipped"][0]["reason"]
        .as_str()
        .map(|reason| format!(" ({} skipped: {reason})", count("skipped")));
    Ok(format!(
        "{}{}",
        count("findings"),
        refusal.unwrap_or_default()
    ))
}

fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn alone(text: String) -> Files {
    vec![(String::new(), text)]
}

/// A role and its policy. A faulty policy repeats the role's name, and does not refer to it.
fn role(label: usize, name: &str, is_faulty: bool) -> String {
    let role = if is_faulty {
        name.to_owned()
    } else {
        format!("aws_iam_role.r{label}.name")
    };
    format!(
        "resource \"aws_iam_role\" \"r{label}\" {{\n  name = {name}\n}}\n\n\
         resource \"aws_iam_role_policy\" \"p{label}\" {{\n  role   = {role}\n  policy = \"{{}}\"\n}}\n\n"
    )
}

/// One in fifty is faulty, so the findings, and the proofs of their fixes, grow too.
fn roles(count: usize) -> String {
    let roles = repeated(count, |n| {
        role(n, &format!("\"${{var.name}}-{n}\""), n % 50 == 0)
    });
    format!("variable \"name\" {{}}\n\n{roles}")
}

fn call(label: usize, source: &str, name: &str) -> String {
    format!("module \"c{label}\" {{\n  source = \"{source}\"\n  name   = {name}\n}}\n\n")
}

fn resources(count: usize) -> Files {
    alone(roles(count / 2))
}

/// Each refers to the one before it, and waits for the first by `depends_on` as well, now and then.
fn resource_chain(length: usize) -> Files {
    let link = |n: usize| {
        let waits = if n % 100 == 99 {
            "  depends_on = [terraform_data.d0]\n"
        } else {
            ""
        };
        format!(
            "resource \"terraform_data\" \"d{}\" {{\n  input = terraform_data.d{n}.id\n{waits}}}\n\n",
            n + 1
        )
    };
    alone(format!(
        "resource \"terraform_data\" \"d0\" {{}}\n\n{}",
        repeated(length, link)
    ))
}

fn modules(count: usize) -> Files {
    let stack = |n| {
        (
            format!("stack{n}"),
            roles(5) + &call(0, "../common", &format!("\"common-{n}\"")),
        )
    };
    (0..count)
        .map(stack)
        .chain([("common".to_owned(), roles(5))])
        .collect()
}

fn nested(depth: usize, calls: usize) -> Files {
    let level = |n: usize| {
        let next = |label| {
            call(
                label,
                &format!("../level{}", n + 1),
                &format!("\"${{var.name}}-c{label}\""),
            )
        };
        (
            format!("level{n}"),
            roles(5) + &repeated(if n + 1 < depth { calls } else { 0 }, next),
        )
    };
    (0..depth).map(level).collect()
}

fn call_depth(depth: usize) -> Files {
    nested(depth, 1)
}

fn calls_that_double(depth: usize) -> Files {
    nested(depth, 2)
}

fn call_fan_out(count: usize) -> Files {
    vec![
        (
            String::new(),
            repeated(count, |n| call(n, "./child", &format!("\"child-{n}\""))),
        ),
        ("child".to_owned(), roles(5)),
    ]
}

/// As a string, and as a list.
fn locals_that_double(steps: usize) -> Files {
    let step = |n: usize| {
        let next = n + 1;
        format!(
            "  s{next} = \"${{local.s{n}}}${{local.s{n}}}\"\n  l{next} = concat(local.l{n}, local.l{n})\n"
        )
    };
    let locals = format!(
        "locals {{\n  s0 = \"${{var.name}}-\"\n  l0 = [var.name]\n{}}}\n\n",
        repeated(steps, step)
    );
    let counted = format!(
        "resource \"terraform_data\" \"each\" {{\n  count = length(local.l{steps})\n}}\n\n"
    );
    alone(locals + &counted + &roles(1) + &role(1, &format!("local.s{steps}"), true))
}

/// Pairs of flags that lie far apart, which is the hard order for a decision diagram.
fn flags(count: usize) -> Files {
    let variables = repeated(count, |n| {
        format!("variable \"f{n}\" {{\n  type = bool\n}}\n\n")
    });
    let pairs = count / 2;
    let steps = repeated(pairs, |n| {
        format!(
            "  on{} = local.on{n} || (var.f{n} && var.f{})\n",
            n + 1,
            n + pairs
        )
    });
    alone(format!(
        "{variables}locals {{\n  on0 = false\n{steps}}}\n\n\
         resource \"terraform_data\" \"a\" {{\n  count = local.on{pairs} ? 1 : 0\n}}\n\n\
         output \"guarded\" {{\n  value = local.on{pairs} ? terraform_data.a[0].id : null\n}}\n\n\
         output \"unguarded\" {{\n  value = terraform_data.a[0].id\n}}\n"
    ))
}

fn object_keys(count: usize) -> Files {
    let keys = repeated(count, |n| format!("    key{n} = \"value {n}\"\n"));
    alone(format!(
        "locals {{\n  roles = {{\n{keys}    key0 = \"again\"\n  }}\n}}\n\n\
         resource \"aws_iam_role\" \"each\" {{\n  for_each = local.roles\n  name     = each.key\n}}\n\n\
         resource \"aws_iam_role_policy\" \"each\" {{\n  for_each = local.roles\n  role     = each.key\n}}\n"
    ))
}

fn backend(key: &str) -> String {
    format!(
        "terraform {{\n  backend \"s3\" {{\n    bucket = \"state\"\n    key    = \"{key}\"\n  }}\n}}\n\n"
    )
}

/// One in ten has a name that makes those of the roles too long.
fn environments(count: usize) -> Files {
    let values = |n: usize| {
        let filling = "x".repeat(if n.is_multiple_of(10) { 64 } else { 0 });
        let text = format!("name = \"env{n}{filling}\"\n");
        (format!("env/env{n}.tfvars"), text)
    };
    let mut files = alone(backend("app") + &roles(50));
    files.extend((0..count).map(values));
    files
}

/// One in ten reads an output that is not there.
fn readers_of_an_output(count: usize) -> Files {
    let reader = |n: usize| {
        let output = if n.is_multiple_of(10) { "gone" } else { "name" };
        let state = "data \"terraform_remote_state\" \"shared\" {\n  backend = \"s3\"\n  \
                     config  = { bucket = \"state\", key = \"shared\" }\n}\n\n";
        let name = format!("\"${{data.terraform_remote_state.shared.outputs.{output}}}-{n}\"");
        let text = backend(&format!("reader{n}")) + state + &role(0, &name, false);
        (format!("reader{n}"), text)
    };
    let shared = backend("shared") + "output \"name\" {\n  value = \"shared\"\n}\n";
    let readers = (0..count).map(reader);
    readers.chain([("shared".to_owned(), shared)]).collect()
}

/// The last of them lacks the key that all need.
fn instances_from_yaml(count: usize) -> Files {
    let teams = repeated(count, |n| format!("team{n}:\n  path: /team{n}/\n"));
    let code = "locals {\n  teams = yamldecode(file(\"${path.module}/teams.yaml\"))\n}\n\n\
                resource \"aws_iam_role\" \"team\" {\n  for_each = local.teams\n  \
                name     = each.key\n  path     = each.value.path\n}\n\n\
                resource \"aws_iam_role_policy\" \"team\" {\n  for_each = local.teams\n  \
                role     = aws_iam_role.team[each.key].name\n}\n";
    let mut files = alone(backend("teams") + code);
    files.push(("teams.yaml".to_owned(), teams + "unfinished: {}\n"));
    files
}
