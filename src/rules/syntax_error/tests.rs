use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::analysis::testing::{brief, review_of};
use crate::terraform::loader::{Loader, ParseCache};
use crate::terraform::tree::Overlay;

#[test]
fn a_file_that_terraform_never_sees_as_it_is_gets_no_finding() {
    let base = [
        (
            "app/main.tf",
            "variable \"a\" {}\noutput \"a\" { value = 1 }\n",
        ),
        ("app/prod.tfvars", "a = 1\n"),
    ];
    let found = |change: (&str, &str)| brief(&review_of(&base, &[change]).introduced.findings);
    assert_eq!(
        found(("app/prod.tfvars", "a = [1\n")),
        ["error syntax-error app/prod.tfvars:1"]
    );
    let deep = format!(
        "locals {{\n  a = {}{}\n}}\n",
        "[".repeat(100),
        "]".repeat(100)
    );
    let long = format!("locals {{\n  a = 1{}\n}}\n", " + 1".repeat(1000));
    for change in [
        ("app/deep.tf", &*deep),
        ("app/long.tf", &*long),
        ("app/prod.tfvars", "a = #{Size}#\n"),
        ("app/prod.tfvars", "a = ${SIZE}\n"),
        ("app/example.tfvars", "a = [1\n"),
        ("app/more.tf", "locals {\n  a = {{ name }}\n}\n"),
        ("testdata/main.tf", "locals {\n"),
        ("packer/build.pkr.hcl", "source {\n"),
    ] {
        assert_eq!(found(change), [""; 0], "{change:?}");
    }
}

/// Each rule's fixtures, with a few characters put in or taken out.
fn damaged_files(count: usize) -> Vec<String> {
    let fixtures =
        ignore::WalkBuilder::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/rules/fixtures"))
            .sort_by_file_path(Path::cmp)
            .build();
    let paths = fixtures.map(|entry| entry.unwrap().into_path());
    let paths: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|it| it == "tf"))
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let pieces = [
        "", "", "\n", "\n", " ", ",", "(", ")", "{", "}", "[", "]", "\"", "=", ".", "-", "/*a*/",
        "#", "$", "\\", "é", ":", "1", "\t",
    ];
    let damage = |_| {
        let mut text = fs::read_to_string(&paths[random.usize(..paths.len())]).unwrap();
        let at = text.floor_char_boundary(random.usize(..text.len()));
        let piece = pieces[random.usize(..pieces.len())];
        let end = text.floor_char_boundary(
            at + if piece.is_empty() {
                random.usize(1..4)
            } else {
                0
            },
        );
        text.replace_range(at..end, piece);
        text
    };
    (0..count).map(damage).collect()
}

#[test]
fn what_we_report_does_not_parse_in_real_terraform() {
    let seeds: usize = env::var("ORACLE_SEEDS").map_or(6, |count| count.parse().unwrap());
    let (scratch, parsed, empty) = (
        tempfile::tempdir().unwrap(),
        ParseCache::default(),
        Overlay::default(),
    );
    let mut reported = Vec::new();
    for (number, text) in damaged_files(seeds * 200).into_iter().enumerate() {
        let name = format!("f{number}.tf");
        let tree = Overlay::of(&[(&name, &text)]);
        let [head, base] = [&tree, &empty].map(|tree| Loader::new(tree, None, None, &parsed));
        if let Some(draft) = super::check(&head, &name, &base, &name) {
            fs::write(scratch.path().join(&name), &text).unwrap();
            reported.push((
                name,
                format!(
                    "{}\n  {}",
                    draft.message,
                    draft.place.file.slice(draft.place.span)
                ),
            ));
        }
    }
    let output = Command::new(env::var("TERRAFORM").unwrap_or("terraform".into()))
        .args(["fmt", "-check", "-no-color"])
        .env("CHECKPOINT_DISABLE", "1")
        .current_dir(&scratch)
        .output()
        .expect("this test needs Terraform: put it on the path, or name it in TERRAFORM");
    let errors = String::from_utf8_lossy(&output.stderr);
    println!("{} files were reported", reported.len());
    assert!(reported.len() > seeds * 20);
    reported.retain(|(name, _)| !errors.contains(&format!("on {name} line")));
    let wrong: Vec<&str> = reported.iter().map(|(_, words)| &**words).collect();
    assert!(
        wrong.is_empty(),
        "Terraform parses these:\n{}",
        wrong.join("\n")
    );
}
