//! Evaluates seeded random expressions here and in `terraform console`. Whatever we claim of one,
//! be it a value, a type, a mark or a failure, must be so there.
//!
//! `hide(x)` is `x` to Terraform and unsure to us, which tests that doubt is passed on. Terraform is
//! found on the path, or through `TERRAFORM`. `ORACLE_SEEDS=200` makes a longer run.

mod expressions;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::process::{Command, Stdio};
use std::{env, fs};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use expressions::{FILES, FUNCTIONS, Generator};
use serde_json::Value;

use super::{Files, Scope, TreeFiles, evaluate};
use crate::terraform::budget::Budget;
use crate::terraform::syntax::{Step, parse_expression};
use crate::terraform::tree::Overlay;
use crate::terraform::values::{Data, Failure, Marks, Outcome, Ty, Val};

const CASES_PER_SEED: usize = 600;

struct Hiding<'a> {
    files: TreeFiles<'a>,
    budget: Budget,
}

impl Scope for Hiding<'_> {
    fn lookup<'s>(&self, name: &str, _: &'s [Step]) -> Result<(Val, &'s [Step]), Box<Failure>> {
        panic!("the generator does not bind `{name}`")
    }

    fn call(&self, name: &str, arguments: &[Val]) -> Option<Outcome> {
        let [value] = arguments else { return None };
        let unsure = |ty| Some(Ok(Val::unsure_of(ty).marked(value.deep_marks().hiding())));
        match name {
            "hide" => unsure(Ty::Any),
            "hide_value" if !value.is_loose() && !value.is_null() => unsure(value.ty()),
            "hide_value" => unsure(Ty::Any),
            _ => None,
        }
    }

    fn files(&self) -> &dyn Files {
        &self.files
    }

    fn budget(&self) -> &Budget {
        &self.budget
    }
}

fn ours(tree: &Overlay, code: &str) -> Outcome {
    let scope = Hiding {
        files: TreeFiles::new(tree, ""),
        budget: Budget::default(),
    };
    evaluate(&parse_expression(code).expect(code), &scope)
}

/// What Terraform says of an expression that works.
struct Real {
    value: Value,
    is_sensitive: bool,
    /// Without white space and commas.
    ty: String,
}

fn console(folder: &std::path::Path, input: &str) -> String {
    let mut child = Command::new(env::var("TERRAFORM").unwrap_or("terraform".into()))
        .args(["console", "-no-color"])
        .env("CHECKPOINT_DISABLE", "1")
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("this test needs Terraform: put it on the path, or name it in TERRAFORM");
    writeln!(child.stdin.take().unwrap(), "{input}").unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// By the position of each case. One that fails is `None`, and one that is unknown is left out.
fn terraforms(cases: &[String]) -> BTreeMap<usize, Option<Real>> {
    let scratch = tempfile::tempdir().unwrap();
    for (path, text) in FILES {
        fs::create_dir_all(scratch.path().join(path).parent().unwrap()).unwrap();
        fs::write(scratch.path().join(path), text).unwrap();
    }
    let mut main = String::from("locals {\n  all = {\n");
    for (position, code) in cases.iter().enumerate() {
        let code = code.replace("hide_value(", "(").replace("hide(", "(");
        main += &format!("    case_{position} = try([{code}\n], [])\n");
    }
    fs::write(scratch.path().join("main.tf"), main + "  }\n}\n").unwrap();
    let told = "try(jsonencode([for it in v : [it, issensitive(it)]]), \"null\")";
    let question = format!("{{ for k, v in local.all : k => base64encode(nonsensitive({told})) }}");
    let types: String = console(scratch.path(), "type(local.all)")
        .split_whitespace()
        .collect();
    let type_of = |position: usize| {
        let (_, rest) = types
            .split_once(&format!("case_{position}:tuple(["))
            .unwrap();
        let own = rest.split("case_").next().unwrap();
        own[..own.rfind(",]),").unwrap()].replace(',', "")
    };
    let answer = |line: &str| {
        let (position, encoded) = line.trim().strip_prefix("\"case_")?.split_once("\" = \"")?;
        let json = STANDARD.decode(encoded.trim_end_matches('"')).unwrap();
        let told: Option<Vec<(Value, bool)>> = serde_json::from_slice(&json).ok()?;
        let position = position.parse().unwrap();
        let real = told?.pop().map(|(value, is_sensitive)| Real {
            value,
            is_sensitive,
            ty: type_of(position),
        });
        Some((position, real))
    };
    console(scratch.path(), &question)
        .lines()
        .filter_map(answer)
        .collect()
}

/// As the console writes it, without white space and commas.
fn spelled(ty: &Ty) -> String {
    match ty {
        Ty::Any => "dynamic".into(),
        Ty::Bool => "bool".into(),
        Ty::Number => "number".into(),
        Ty::String => "string".into(),
        Ty::List(element) => format!("list({})", spelled(element)),
        Ty::Set(element) => format!("set({})", spelled(element)),
        Ty::Map(element) => format!("map({})", spelled(element)),
        Ty::Tuple(all) => format!("tuple([{}])", String::from_iter(all.iter().map(spelled))),
        Ty::Object(all) => {
            let attributes = all
                .iter()
                .map(|(name, it)| format!("{}:{}", name.replace(',', ""), spelled(it)));
            format!("object({{{}}})", String::from_iter(attributes))
                .split_whitespace()
                .collect()
        }
    }
}

fn fits(ours: &Val, real: &Value, is_loose: bool) -> bool {
    let is_loose = is_loose || ours.marks.contains(Marks::LOOSE);
    match (&ours.data, real) {
        (Data::Unsure(_), _) | (Data::Null(_), Value::Null) => true,
        (Data::Bool(ours), Value::Bool(real)) => ours == real,
        (Data::Number(ours), Value::Number(real)) => {
            (ours - real.as_f64().unwrap()).abs() <= ours.abs() * 1e-15
        }
        (Data::String(ours), Value::String(real)) => **ours == **real,
        (Data::Bool(_) | Data::Number(_), Value::String(real)) => {
            is_loose && ours.as_text().unwrap() == **real
        }
        (_, Value::Array(real)) => ours.as_elements().is_some_and(|ours| {
            ours.len() == real.len() && ours.iter().zip(real).all(|(a, b)| fits(a, b, is_loose))
        }),
        (_, Value::Object(real)) => ours.as_attributes().is_some_and(|ours| {
            let has = |(key, value): (&std::sync::Arc<str>, _)| {
                real.get(&**key).is_some_and(|it| fits(value, it, is_loose))
            };
            ours.len() == real.len() && ours.iter().all(has)
        }),
        _ => false,
    }
}

fn difference(tree: &Overlay, code: &str, real: Option<&Real>) -> Option<String> {
    match (ours(tree, code), real) {
        (Err(_), None) => None,
        (Err(failure), Some(real)) => {
            Some(format!("is {}, but we say: {}", real.value, failure.detail))
        }
        (Ok(value), None) => {
            let surely_works =
                ours(tree, &format!("can({code}\n)")).unwrap().as_bool() == Some(true);
            surely_works.then(|| format!("fails, but we say {}", value.shown()))
        }
        (Ok(value), Some(real)) if !fits(&value, &real.value, false) => {
            Some(format!("is {}, not {:?}", real.value, value.data))
        }
        (Ok(value), Some(real)) if !value.is_loose() && spelled(&value.ty()) != real.ty => Some(
            format!("has the type {}, not {}", real.ty, spelled(&value.ty())),
        ),
        (Ok(value), Some(real)) if real.is_sensitive => {
            (!value.is_secret() && value.as_bool().is_none()).then(|| "is sensitive".into())
        }
        (Ok(value), Some(_)) => {
            (value.marks.contains(Marks::SENSITIVE)).then(|| "is not sensitive".into())
        }
    }
}

#[test]
fn expressions_give_what_real_terraform_gives() {
    let tree = Overlay::of(FILES);
    let seeds = env::var("ORACLE_SEEDS").map_or(6, |count| count.parse().unwrap());
    let (mut differences, mut computed) = (Vec::new(), BTreeSet::new());
    let (mut compared, mut values, mut failures) = (0, 0, 0);
    for seed in 0..seeds {
        let mut generator = Generator::new(seed);
        let cases: Vec<String> = (0..CASES_PER_SEED)
            .map(|position| generator.case(position))
            .collect();
        for (position, real) in terraforms(&cases) {
            let code = &cases[position];
            differences.extend(
                difference(&tree, code, real.as_ref()).map(|how| format!("{code}\n    {how}")),
            );
            compared += 1;
            match ours(&tree, code) {
                Ok(value) if value.is_wholly_sure() => {
                    values += 1;
                    computed.extend(code.split_once('(').map(|(name, _)| name.to_owned()));
                }
                Ok(_) => {}
                Err(_) => failures += 1,
            }
        }
    }
    println!("{compared} expressions: {values} whole values and {failures} failures were claimed");
    differences.sort_by_key(String::len);
    let shortest = &differences[..differences.len().min(60)];
    assert!(
        differences.is_empty(),
        "{} differ:\n{}",
        differences.len(),
        shortest.join("\n")
    );
    for (name, _) in FUNCTIONS {
        assert!(computed.contains(*name), "`{name}` never gave a value");
    }
}

/// Corners where random expressions seldom come, such as those where our libraries and Go's differ.
#[test]
fn odd_texts_give_what_real_terraform_gives() {
    let cases = [
        r#"yamldecode("a: |\n  x")"#,
        r#"yamldecode("a: |\n  x\n")"#,
        r#"yamldecode("a: |\n  x ")"#,
        r#"yamldecode("a: |\n  x\r")"#,
        r#"yamldecode("a: |\n  x\n  ")"#,
        r#"true ? ["b", "a", "a"] : hide_value(toset(["c"]))"#,
        r#"{(hide(2)) = false}"#,
        r#"yamldecode("é: |\n  x\nb: 1")"#,
        r#"yamldecode("é: |+\n  é")"#,
        r#"yamldecode("a: |\n  x\n# b")"#,
        r#"yamldecode("a: >\n  x\n\n  y")"#,
        r#"yamldecode("a: &a {x: 1}\nb:\n  \"<<\": *a")"#,
        r#"yamldecode("a: \"x\u0085y\"")"#,
        r#"regexall("a{1, 2}", "aa")"#,
        r#"regexall("\\s", "\u000b")"#,
        r#"replace("a", "/(a)/", "$${a-b}")"#,
    ]
    .map(str::to_owned);
    let (tree, reals) = (Overlay::of(FILES), terraforms(&cases));
    assert_eq!(reals.len(), cases.len());
    for (position, real) in reals {
        let code = &cases[position];
        assert_eq!(difference(&tree, code, real.as_ref()), None, "{code}");
    }
}
