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
