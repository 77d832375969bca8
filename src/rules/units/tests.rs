use crate::analysis::testing::{brief, findings_of, review_of};

const MODULE: (&str, &str) = (
    "modules/app/main.tf",
    "variable \"stage\" {}\noutput \"size\" {\n  value = { prod = 3, qa = 1 }[var.stage]\n}\n",
);
const UNIT: &str = "terraform {\n  source = \"../../modules/app\"\n}\n\
                    locals {\n  shared = read_terragrunt_config(find_in_parent_folders(\"stage.hcl\"))\n}\n\
                    inputs = {\n  stage = local.shared.locals.stage\n}\n";
const ESTATE: [(&str, &str); 5] = [
    MODULE,
    ("prod/app/terragrunt.hcl", UNIT),
    ("prod/stage.hcl", "locals {\n  stage = \"prod\"\n}\n"),
    ("qa/app/terragrunt.hcl", UNIT),
    ("qa/stage.hcl", "locals {\n  stage = \"qa\"\n}\n"),
];

#[test]
fn a_change_to_a_shared_file_reaches_only_the_units_that_read_it() {
    assert_eq!(findings_of(&ESTATE), []);
    let review = review_of(
        &ESTATE,
        &[("qa/stage.hcl", "locals {\n  stage = \"uat\"\n}\n")],
    );
    assert_eq!(review.affected, ["qa/app"]);
    assert_eq!(
        brief(&review.introduced.findings),
        ["error failing-expression qa/stage.hcl:2 qa/app"]
    );
}

#[test]
fn a_failure_in_terragrunts_own_files_stands_at_its_cause() {
    let review = review_of(
        &ESTATE,
        &[("qa/stage.hcl", "locals {\n  name = \"qa\"\n}\n")],
    );
    assert_eq!(
        brief(&review.introduced.findings),
        ["error failing-expression qa/stage.hcl:2 qa/app"]
    );
}

#[test]
fn a_deleted_source_is_one_finding_for_all_its_units() {
    let findings = review_of(&ESTATE, &[(MODULE.0, "")]).introduced.findings;
    assert_eq!(
        brief(&findings),
        ["error broken-contract prod/app/terragrunt.hcl:2 prod/app qa/app"]
    );
}

#[test]
fn a_source_that_is_local_or_a_release_is_the_local_one() {
    let either = "get_env(\"RELEASE\", \"\") == \"\" ? \"../../modules/app\" : \"git::https://example.com/a.git\"";
    let unit = UNIT.replace("\"../../modules/app\"", either);
    let files = [
        MODULE,
        ("qa/app/terragrunt.hcl", &unit),
        ("qa/stage.hcl", "locals {\n  stage = \"uat\"\n}\n"),
    ];
    assert_eq!(
        brief(&findings_of(&files)),
        ["error failing-expression modules/app/main.tf:3 qa/app"]
    );
}

#[test]
fn a_unit_that_does_not_parse_is_a_syntax_error() {
    let review = review_of(
        &ESTATE,
        &[("qa/stage.hcl", "locals {\n  stage = = \"qa\"\n}\n")],
    );
    assert_eq!(
        brief(&review.introduced.findings),
        ["error syntax-error qa/stage.hcl:2"]
    );
}

#[test]
fn a_moved_unit_keeps_its_old_faults() {
    let base = [
        &ESTATE[..],
        &[("qa/stage.hcl", "locals {\n  stage = \"uat\"\n}\n")],
    ]
    .concat();
    let review = review_of(
        &base,
        &[
            ("qa/app/terragrunt.hcl", ""),
            ("qa/shop/terragrunt.hcl", UNIT),
        ],
    );
    assert_eq!(review.introduced.findings, []);
}

#[test]
fn a_failure_shows_nothing_of_a_sensitive_input() {
    let unit =
        "terraform {\n  source = \"../m\"\n}\ninputs = {\n  pw = base64decode(\"hunter2\")\n}\n";
    let findings = findings_of(&[
        ("live/terragrunt.hcl", unit),
        ("m/main.tf", "variable \"pw\" {\n  sensitive = true\n}\n"),
    ]);
    assert_eq!(findings.len(), 1);
    assert!(!format!("{findings:?}").contains("hunter2"), "{findings:?}");
}

const SOURCE: &str = "terraform {\n  source = \"../m\"\n}\n";

#[test]
fn no_value_of_a_unit_is_shown_on_its_way_to_a_variable() {
    for code in [
        "locals {\n  a = \"hunter2!\"\n  b = base64decode(local.a)\n}\n",
        "locals {\n  a = \"hunter2\"\n}\ninputs = {\n  b = local.a.value\n}\n",
        "locals {\n  a = \"hunter2\"\n}\ninputs = {\n  pw = {}[local.a]\n}\n",
        "locals {\n  region = 1\n}\ninputs = { pw = \"hunter2\", b = local.regoin }\n",
        "locals {}\ninputs = {\n  pw = \"${local.a}${get_env(\"A\", \"hunter2\")}\"\n}\n",
        "locals {\n  password = \"hunter2\"\n  b = file(local.password)\n}\n",
        "locals {\n  a = \"hunter2\"\n}\ninputs = {\n  pw = local.a\n  b = {}[local.a]\n}\n",
        "locals {\n  a = \"hunter2'\"\n}\ninputs = {\n  pw = local.a\n  b = {}[local.a]\n}\n",
        "locals {\n  a = \"hunter2\"\n}\ninputs = {\n  db = [{ token = local.a }]\n  b = {}[local.a]\n}\n",
        "locals {\n  token = \"hunter2\"\n  b = read_terragrunt_config(local.token)\n}\n",
        "locals {\n  token = \"hunter2\"\n  b = find_in_parent_folders(local.token)\n}\n",
        "inputs = {\n  port = \"a:hunter2\"\n}\n",
        "inputs = {\n  ports = [\"a:hunter2\"]\n}\n",
        "locals {}\ninputs = {\n  pw = <<E\nurl: a:hunter2@${local.a}\nE\n}\n",
    ] {
        let findings = findings_of(&[
            ("live/terragrunt.hcl", &format!("{SOURCE}{code}")),
            (
                "m/main.tf",
                "variable \"pw\" {\n  sensitive = true\n  default = 1\n}\n\
                 variable \"port\" {\n  default = 1\n}\nlocals {\n  a = tonumber(var.port)\n}\n\
                 variable \"ports\" {\n  default = []\n}\n\
                 locals {\n  b = [for it in var.ports : tonumber(it)]\n}\n",
            ),
        ]);
        assert_eq!(findings.len(), 1, "{code}");
        assert!(!format!("{findings:?}").contains("hunter2"), "{findings:?}");
    }
}

#[test]
fn a_shared_file_is_not_mended_to_suit_one_unit() {
    let unit = "include {\n  path = \"../root.hcl\"\n}\n";
    let fix_for = |value: &str| {
        let shared = format!(
            "{SOURCE}locals {{\n  stage = read_terragrunt_config(\"${{get_terragrunt_dir()}}/a.hcl\")\n}}\n\
             inputs = {{\n  stage = {value}\n}}\n"
        );
        let findings = findings_of(&[
            ("m/main.tf", "variable \"stage\" {}\n"),
            ("root.hcl", &shared),
            ("prod/terragrunt.hcl", unit),
            ("prod/a.hcl", "locals {\n  region = 1\n}\n"),
            ("qa/terragrunt.hcl", unit),
            ("qa/a.hcl", "locals {\n  regoin = 1\n}\n"),
        ]);
        assert_eq!(findings.len(), 1, "{findings:?}");
        findings[0].fix.as_ref().map(|fix| fix.title.clone())
    };
    assert_eq!(fix_for("local.stage.locals.region"), None);
    assert_eq!(fix_for("local.stgae").as_deref(), Some("Read `stage`"));
}

#[test]
fn a_module_has_the_files_that_terragrunt_adds() {
    let generate = |path: &str, contents: &str| {
        format!(
            "generate \"{path}\" {{\n  path = \"{path}\"\n  if_exists = \"overwrite\"\n  \
             contents = {contents:?}\n}}\n"
        )
    };
    let unit = [
        SOURCE,
        &generate("made.json", "{\"name\": 1}"),
        &generate("new.txt", "a"),
        &generate("inner/extra.tf", "locals { extra = 1 }"),
    ];
    let findings = findings_of(&[
        ("live/terragrunt.hcl", &unit.concat()),
        ("live/copied.yaml", "a: 1\n"),
        ("live/policy.hcl", "\n"),
        ("m/made.json", "{}"),
        (
            "m/main.tf",
            "module \"inner\" {\n  source = \"./inner\"\n}\n\
             locals {\n  a = file(\"${path.module}/copied.yaml\")\n  \
             b = jsondecode(file(\"${path.module}/made.json\")).name\n  \
             c = tolist(fileset(path.module, \"new*\"))[0]\n  \
             d = file(\"${path.module}/absent.yaml\")\n}\n",
        ),
        (
            "m/inner/main.tf",
            "locals {\n  a = file(\"${path.module}/../copied.yaml\")\n  b = local.extra\n  \
             c = file(\"${path.module}/../policy.hcl\")\n}\n",
        ),
    ]);
    assert_eq!(
        brief(&findings),
        ["error failing-expression m/main.tf:8 live"]
    );
}

#[test]
fn a_missing_include_stands_at_its_line_unless_a_pipeline_makes_it() {
    let unit = format!("include {{\n  path = find_in_parent_folders(\"root.hcl\")\n}}\n{UNIT}");
    let base = [
        &ESTATE[..],
        &[("qa/app/terragrunt.hcl", &unit), ("root.hcl", "\n")],
    ]
    .concat();
    let change = [
        ("root.hcl", ""),
        ("qa/stage.hcl", "locals {\n  stage = \"prod\"\n}\n"),
    ];
    assert_eq!(
        brief(&review_of(&base, &change).introduced.findings),
        ["error failing-expression qa/app/terragrunt.hcl:2 qa/app"]
    );
    let with_script = [&change[..], &[("deploy.sh", "mv root.aws.hcl root.hcl\n")]].concat();
    assert_eq!(review_of(&base, &with_script).introduced.findings, []);
}

#[test]
fn a_script_that_only_looks_for_a_file_does_not_make_it() {
    let unit = "include {\n  path = \"../root.hcl\"\n}\n";
    for (script, is_reported) in [
        ("find . -name root.hcl\n", true),
        ("# Every unit includes root.hcl.\n", true),
        ("paths: [root.hcl]\n", true),
        ("paths:\n  - '**/root.hcl'\n", true),
        ("grep -v a template >root.hcl\n", false),
        ("find /a -name root.hcl -exec cp {} . ';'\n", false),
        ("aws s3 cp \\\n  s3://a/root.hcl .\n", false),
        ("scp a:root.hcl .\n", false),
        ("az storage blob download --file root.hcl\n", false),
    ] {
        let findings = findings_of(&[("live/terragrunt.hcl", unit), ("ci.yml", script)]);
        assert_eq!(findings.len(), usize::from(is_reported), "{script}");
    }
}

#[test]
fn only_a_deep_merge_replaces_a_generate_block() {
    let generate =
        "generate \"a\" {\n  path = \"a.txt\"\n  if_exists = \"skip\"\n  contents = 1\n}\n";
    let with = |strategy: &str| {
        let include = format!(
            "include {{\n  path = \"../root.hcl\"\n  merge_strategy = \"{strategy}\"\n}}\n"
        );
        brief(&findings_of(&[
            ("root.hcl", generate),
            ("live/terragrunt.hcl", &format!("{include}{generate}")),
            ("live/main.tf", "locals {}\n"),
        ]))
    };
    assert_eq!(
        with("shallow"),
        ["error failing-expression live/terragrunt.hcl:5 live"]
    );
    assert!(with("deep").is_empty() && with("no_merge").is_empty());
}
