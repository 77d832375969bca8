use super::{Declared, Kind, Survey};
use crate::terraform::loader::{Loader, ParseCache};
use crate::terraform::tree::Overlay;
use crate::terraform::values::Val;

type Files<'a> = &'a [(&'a str, &'a str)];

const BACKEND: &str =
    "terraform {\n  backend \"s3\" {\n    bucket = \"state\"\n    key = \"app\"\n  }\n}\n";
const CODE: &str = "variable \"size\" { default = 1 }\nvariable \"zone\" { default = \"a\" }\n\
                    output \"size\" { value = var.size }\n";
const SIZE: &str = "size = 2\n";
const BOTH: &str = "size = 2\nzone = \"b\"\n";

/// Surveys `app`, which has a backend and two variables, among some more files.
fn survey<T>(more: Files, declared: &[Declared], ask: impl Fn(&Survey, &Loader) -> T) -> T {
    let tree = Overlay::of(&[&[("app/backend.tf", BACKEND), ("app/main.tf", CODE)], more].concat());
    let parsed = ParseCache::default();
    ask(
        &Survey::new(declared, None),
        &Loader::new(&tree, None, None, &parsed),
    )
}

/// Each environment of `app` as its name and its files.
fn found(more: Files) -> Vec<String> {
    survey(more, &[], |survey, loader| {
        let root = survey.root(loader, "app");
        let shown = root
            .environments
            .iter()
            .map(|it| format!("{} {}", it.name, it.var_files.join(" ")));
        shown.map(|line| line.trim_end().to_owned()).collect()
    })
}

fn kind_of(folder: &str, more: Files) -> Kind {
    survey(more, &[], |survey, loader| survey.root(loader, folder).kind)
}

/// What the first environment of `app` gives `size`: a value, `default` or `(unknown)`.
fn size(more: Files) -> String {
    survey(more, &[], |survey, loader| {
        let inputs = &survey.root(loader, "app").environments[0].inputs;
        match inputs.given.get("size") {
            Some(given) => given.value.shown(),
            None if inputs.surely_lacks("size") => "default".into(),
            None => "(unknown)".into(),
        }
    })
}

#[test]
fn files_that_set_the_same_variables_are_alternatives() {
    assert_eq!(
        found(&[
            ("app/env/prod.tfvars", SIZE),
            ("app/env/blue.tfvars", SIZE),
            ("app/terraform.tfvars", BOTH)
        ]),
        [
            "app:blue app/env/blue.tfvars",
            "app:prod app/env/prod.tfvars"
        ]
    );
}

#[test]
fn shared_files_lie_under_each_environment() {
    assert_eq!(
        found(&[
            ("app/common.tfvars", BOTH),
            ("app/env/prod.tfvars", SIZE),
            ("app/env/prod.secrets.tfvars", BOTH)
        ]),
        ["app:prod app/common.tfvars app/env/prod.secrets.tfvars app/env/prod.tfvars"]
    );
    let by_folder = [
        ("app/prod/disk.tfvars", SIZE),
        ("app/prod/net.tfvars", "zone = \"b\""),
        ("app/qa/disk.tfvars", SIZE),
        ("app/qa/net.tfvars", "zone = \"c\""),
    ];
    assert_eq!(
        found(&by_folder),
        [
            "app:prod app/prod/disk.tfvars app/prod/net.tfvars",
            "app:qa app/qa/disk.tfvars app/qa/net.tfvars"
        ]
    );
}

#[test]
fn a_file_outside_counts_if_it_is_named_for_the_root_or_fits_it() {
    let beside = [
        ("variables/prod/app.tfvars", SIZE),
        ("variables/prod/common.tfvars", "zone = \"b\"\nother = 1"),
        ("variables/prod/db.tfvars", BOTH),
        ("variables/test/common.tfvars", BOTH),
        ("db/main.tf", CODE),
    ];
    assert_eq!(
        found(&beside),
        ["app:prod variables/prod/common.tfvars variables/prod/app.tfvars"]
    );
    assert_eq!(
        found(&[
            ("env/qa.tfvars", BOTH),
            ("env/variables.tf", "variable \"size\" {}")
        ]),
        ["app:qa env/qa.tfvars"]
    );
}

#[test]
fn samples_and_backend_settings_are_no_environments() {
    let files = [
        ("app/example.tfvars", SIZE),
        ("app/tests/a.tfvars", SIZE),
        (
            "app/state.tfvars",
            "bucket = \"a\"\nzone = \"b\"\nkey = \"c\"",
        ),
    ];
    assert_eq!(found(&files), ["app"]);
}

#[test]
fn atlantis_names_the_files_and_the_workspace() {
    let atlantis = "projects:\n- dir: app\n  workspace: live\n  workflow: w\n- {dir: app, workspace: qa}\n\
                    workflows:\n  w:\n    plan:\n      steps:\n      - plan:\n          extra_args: [-var-file, ../x/$WORKSPACE.tfvars]\n";
    let files = [
        ("atlantis.yaml", atlantis),
        ("x/live.tfvars", SIZE),
        ("app/env/qa.tfvars", SIZE),
    ];
    assert_eq!(
        found(&files),
        ["app:live x/live.tfvars", "app:qa app/env/qa.tfvars"]
    );
    let owners = survey(&files, &[], |survey, loader| {
        survey.roots_configured_by(loader, "x/live.tfvars")
    });
    assert_eq!(Vec::from_iter(owners), ["app"]);
}

#[test]
fn the_code_names_workspaces() {
    let compares = "locals {\n  stage = terraform.workspace\n  big = local.stage == \"live\"\n}\n";
    assert_eq!(found(&[("app/a.tf", compares)]), ["app:live", "app:*"]);
    let indexes =
        "locals {\n  sizes = { live = 1, qa = 2 }\n  size = local.sizes[terraform.workspace]\n}\n";
    assert_eq!(found(&[("app/a.tf", indexes)]), ["app:live", "app:qa"]);
}

#[test]
fn the_settings_take_the_place_of_what_is_found() {
    let declared = [Declared {
        name: "production".into(),
        root: "app".into(),
        var_files: vec!["far/away.tfvars".into()],
        workspace: Some("p".into()),
    }];
    survey(
        &[("app/qa.tfvars", BOTH), ("far/away.tfvars", "size = 7")],
        &declared,
        |survey, loader| {
            let [only] = &survey.root(loader, "app").environments[..] else {
                panic!("not one")
            };
            assert_eq!(
                (&*only.name, only.workspace.as_deref()),
                ("production", Some("p"))
            );
            assert_eq!(only.inputs.given["size"].value, Val::number(7.0));
        },
    );
}

#[test]
fn later_files_win_in_terraforms_order() {
    let files = [
        ("app/terraform.tfvars", "size = 2"),
        ("app/a.auto.tfvars", "size = 3"),
        ("app/b.auto.tfvars.json", "{\"size\": 4}"),
        ("app/qa.tfvars", "size = 5"),
    ];
    for count in 1..=4 {
        assert_eq!(size(&files[..count]), (count + 1).to_string());
    }
}

#[test]
fn what_we_cannot_see_makes_a_value_unknown() {
    let given = ("app/terraform.tfvars", SIZE);
    assert_eq!(size(&[]), "default");
    assert_eq!(size(&[given, ("ci/run.sh", "export TF_VAR_size=3")]), "2");
    for files in [
        &[("ci/run.sh", "export TF_VAR_size=3")][..],
        &[given, ("Makefile", "plan:\n\tterraform plan -var size=3")],
        &[("Makefile", "plan:\n\ttofu plan -var-file=secret.tfvars")],
        &[("app/more.tf", "variable \"region\" {}")],
        &[given, ("app/z.auto.tfvars", "size = = 3")],
        &[("app/terraform.tfvars", "size = \"#{Size}#\"")],
        &[(".gitignore", "secrets.auto.tfvars")],
        &[("app/backend.tf", "terraform {\n  backend \"s3\" {}\n}")],
        &[("app/backend.tf", "terraform {\n  cloud {}\n}")],
    ] {
        assert_eq!(size(files), "(unknown)", "{files:?}");
    }
    assert_eq!(
        size(&[("app/more.tf", "variable \"db_password\" {}")]),
        "default"
    );
}

#[test]
fn each_kind_is_told_apart() {
    let call = ("app/call.tf", "module \"m\" { source = \"../m\" }");
    let module = ("m/main.tf", CODE);
    assert_eq!(kind_of("app", &[]), Kind::Once);
    assert_eq!(
        kind_of("app", &[("app/a.tf", "variable \"office_ips\" {}")]),
        Kind::Once
    );
    assert_eq!(
        kind_of("app", &[("app/a.tf", "variable \"environment\" {}")]),
        Kind::Many
    );
    assert_eq!(
        kind_of("app", &[("app/a.tfvars", SIZE), ("app/b.tfvars", SIZE)]),
        Kind::Many
    );
    assert_eq!(kind_of("m", &[module, call]), Kind::Called);
    assert_eq!(
        kind_of("m", &[module, call, ("main.tf", CODE), ("README.md", "")]),
        Kind::Library
    );
    assert_eq!(
        kind_of("m", &[module, ("examples/main.tf", call.1)]),
        Kind::Library
    );
    assert_eq!(
        kind_of("examples/a", &[("examples/a/main.tf", CODE)]),
        Kind::Example
    );
    assert_eq!(
        kind_of("examples/a", &[("examples/a/main.tf", BACKEND)]),
        Kind::Once
    );
}

#[test]
fn environments_past_the_limit_are_named() {
    let paths: Vec<String> = (0..101)
        .map(|number| format!("app/env/e{number}.tfvars"))
        .collect();
    let files: Vec<_> = paths.iter().map(|path| (&**path, SIZE)).collect();
    let root = survey(&files, &[], |survey, loader| survey.root(loader, "app"));
    assert_eq!((root.environments.len(), root.has_more), (100, true));
    assert_eq!(
        root.unreadable[0].error.reason,
        "it is past the limit of 100 environments"
    );
}

#[test]
fn a_state_is_tied_to_the_environment_that_writes_it() {
    let writer = |more: Files, bucket: Val, key: &str| {
        survey(more, &[], |survey, loader| {
            let config = Val::object([("bucket", bucket.clone()), ("key", Val::string(key))]);
            let reader = super::Environment::any("reader");
            Some(
                survey
                    .in_backend(loader, &reader, "s3", &config, &Val::null())?
                    .name
                    .clone(),
            )
        })
    };
    let state = || Val::string("state");
    assert_eq!(writer(&[], state(), "app").unwrap(), "app");
    assert_eq!(writer(&[], Val::unsure(), "app").unwrap(), "app");
    assert_eq!(writer(&[], Val::string("other"), "app"), None);
    assert_eq!(writer(&[("twin/main.tf", BACKEND)], state(), "app"), None);
    let by_file = [
        ("app/prod.tfvars", SIZE),
        ("app/qa.tfvars", SIZE),
        ("app/backends/qa.hcl", "key = \"qa/app\""),
    ];
    assert_eq!(writer(&by_file, state(), "qa/app").unwrap(), "app:qa");
    let by_workspace = [(
        "app/a.tf",
        "output \"a\" { value = terraform.workspace == \"live\" }",
    )];
    assert_eq!(
        writer(&by_workspace, state(), "env:/live/app").unwrap(),
        "app:live"
    );
}

#[test]
fn a_workspace_that_is_only_refused_is_no_environment() {
    let guards = "output \"a\" {\n  value = terraform.workspace == \"default\"\n  precondition {\n    \
                  condition = terraform.workspace != \"old\"\n  }\n}\n";
    assert_eq!(found(&[("app/a.tf", guards)]), ["app"]);
}

#[test]
fn a_file_with_a_slip_stays_with_those_that_are_laid_out_alike() {
    for prod in ["size = 1\nzoen = 1", "size = = 1"] {
        let files = [("env/dev/dev.tfvars", BOTH), ("env/prod/prod.tfvars", prod)];
        assert_eq!(
            found(&files),
            [
                "app:dev env/dev/dev.tfvars",
                "app:prod env/prod/prod.tfvars"
            ]
        );
    }
}

#[test]
fn a_dot_in_a_string_is_no_call() {
    assert_eq!(
        found(&[
            (
                "app/dots.tf",
                "locals {\n  parts = split(\".\", var.zone)\n}\n"
            ),
            ("environments/app/prod.tfvars", SIZE),
        ]),
        ["app:prod environments/app/prod.tfvars"]
    );
}

#[test]
fn a_file_of_values_may_name_the_workspaces() {
    let code = "variable \"accounts\" { default = { old = 0 } }\n\
                locals {\n  id = var.accounts[terraform.workspace]\n}\n";
    assert_eq!(
        found(&[
            ("app/accounts.tf", code),
            ("app/terraform.tfvars", "accounts = { dev = 1, prod = 2 }\n"),
        ]),
        ["app:dev", "app:prod"]
    );
}

#[test]
fn terragrunts_file_at_the_top_publishes_nothing() {
    let files = [
        ("README.md", "About"),
        ("terragrunt.hcl", "inputs = {}\n"),
        ("app/calls.tf", "module \"m\" {\n  source = \"../m\"\n}\n"),
        ("m/main.tf", CODE),
    ];
    assert_eq!(kind_of("m", &files), Kind::Called);
}
