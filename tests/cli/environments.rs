use serde_json::{Value, json};

use crate::Project;

const APP: &str = "terraform {\n  backend \"s3\" {}\n}\nvariable \"stage\" {}\n\
                   output \"size\" {\n  value = yamldecode(file(\"sizes.yaml\"))[var.stage]\n}\n";
const FILES: [(&str, &str); 6] = [
    ("app/main.tf", APP),
    ("app/sizes.yaml", "prod: 3\nqa: 1\n"),
    ("app/env/prod.tfvars", "stage = \"prod\"\n"),
    ("app/env/uat.tfvars", "# Größe\nstage = \"uat\"\n"),
    (
        "live/logs/terragrunt.hcl",
        "terraform {\n  source = \"../../modules/logs\"\n}\n",
    ),
    ("modules/logs/main.tf", "output \"a\" {\n  value = 1\n}\n"),
];

fn json_of(project: &Project, arguments: &str) -> Value {
    serde_json::from_str(&project.run(arguments).stdout).unwrap()
}

#[test]
fn it_lists_what_was_found_and_why() {
    let project = Project::with(&FILES);
    let run = project.run("environments");
    assert_eq!(run.status, 0);
    assert_eq!(
        run.stdout,
        "app (deployed many times): it has 2 environments\n  \
           app:prod: `app/env/prod.tfvars` gives its values\n    values: app/env/prod.tfvars\n  \
           app:uat: `app/env/uat.tfvars` gives its values\n    values: app/env/uat.tfvars\n\
         live/logs (deployed once): it is a Terragrunt unit\n    module: modules/logs\n\
         modules/logs (called): 1 module or unit calls it\n\
         Found 3 environments in 3 folders.\n"
    );
    assert_eq!(
        json_of(&project, "environments live --format json")["environments"],
        json!([{ "name": "live/logs", "root": "live/logs", "kind": "once", "automatic_files": [],
                 "var_files": [], "workspace": null,
                 "module": "modules/logs", "why": "it is a Terragrunt unit" }])
    );
}

#[test]
fn the_settings_name_the_rest() {
    let settings = "[[environment]]\nname = \"production\"\nroot = \"./app/\"\nvar_files = [\"app/env/prod.tfvars\"]\n\n\
                    [[environment]]\nname = \"far\"\nroot = \"../other\"\n";
    let project = Project::with(&[&FILES[..4], &[(".firstapply.toml", settings)]].concat());
    let run = project.run("environments");
    assert!(
        run.stdout.contains("  production: the settings name it\n"),
        "{run:?}"
    );
    assert!(
        run.stderr
            .contains(".firstapply.toml:6: an environment's paths must be in"),
        "{run:?}"
    );
    assert_eq!(project.run("check").status, 0);
}

#[test]
fn a_finding_names_its_environments_however_the_files_are_saved() {
    let savings: [fn(&str) -> String; 4] = [
        str::to_owned,
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().to_owned(),
    ];
    for save in savings {
        let saved = FILES.map(|(path, text)| (path, save(text)));
        let project = Project::with(&saved.each_ref().map(|(path, text)| (*path, &**text)));
        let report = json_of(&project, "check --format json");
        let [finding] = &report["findings"].as_array().unwrap()[..] else {
            panic!("{report}")
        };
        assert_eq!(
            (&finding["line"], &finding["environments"]),
            (&json!(6), &json!(["app:uat"]))
        );
        assert_eq!(
            (&report["skipped"], &report["modules"]),
            (&json!([]), &json!(3))
        );
    }
}

#[test]
fn values_that_terraform_loads_by_itself_are_listed_unless_a_link_leads_out() {
    let elsewhere = Project::with(&[("a.tfvars", "stage = \"elsewhere\"\n")]);
    let project = Project::with(&[
        FILES[0],
        FILES[1],
        ("app/terraform.tfvars", "stage = \"qa\"\n"),
    ]);
    let run = project.run("environments");
    assert!(
        run.stdout.contains("    values: app/terraform.tfvars\n"),
        "{run:?}"
    );

    std::os::unix::fs::symlink(
        elsewhere.root().join("a.tfvars"),
        project.root().join("app/a.auto.tfvars"),
    )
    .unwrap();
    let report = json_of(&project, "check --format json");
    assert_eq!(report["findings"], json!([]));
    let reason = report["skipped"][0]["reason"].as_str().unwrap();
    assert!(reason.contains("a link that leads out"), "{report}");
}

#[test]
fn a_file_in_a_submodule_that_is_not_there_is_not_missing() {
    let code = "terraform {\n  backend \"s3\" {}\n}\nlocals {\n  a = file(\"tools/a.tpl\")\n  b = file(\"other/a.tpl\")\n}\n";
    let project = Project::with(&[
        ("main.tf", code),
        (".gitmodules", "[submodule \"tools\"]\n\tpath = tools\n"),
    ]);
    let report = json_of(&project, "check --format json");
    let lines = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["line"]);
    assert_eq!(Vec::from_iter(lines), [&json!(6)]);
}
