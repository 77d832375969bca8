use crate::analysis::testing::{brief, findings_of, review_of};
use crate::analysis::{Options, check};
use crate::finding::{Severity, SkipKind};
use crate::settings::Settings;
use crate::terraform::tree::Overlay;

const BACKEND: &str =
    "terraform {\n  backend \"s3\" {\n    bucket = \"state\"\n    key = \"network\"\n  }\n}\n";
const SIZES: &str = "variable \"stage\" {}\nlocals {\n  sizes = yamldecode(file(\"../data/sizes.yaml\"))\n}\n\
                     output \"size\" {\n  value = local.sizes[var.stage]\n}\n";
const APP: [(&str, &str); 5] = [
    ("app/main.tf", SIZES),
    ("app/prod.tfvars", "stage = \"prod\"\n"),
    ("app/qa.tfvars", "stage = \"qa\"\n"),
    ("data/sizes.yaml", "prod: 3\nqa: 1\n"),
    (
        "other/main.tf",
        "output \"a\" {\n  value = file(\"a.txt\")\n}\n",
    ),
];
const VPC_ID: &str = "output \"vpc_id\" {\n  value = \"vpc-1\"\n}\n";

fn reader_of_network(expression: &str) -> String {
    format!(
        "data \"terraform_remote_state\" \"n\" {{\n  backend = \"s3\"\n  config = {{ bucket = \"state\", key = \"network\" }}\n}}\n\
         output \"id\" {{\n  value = {}\n}}\n",
        expression.replace('@', "data.terraform_remote_state.n.outputs")
    )
}

#[test]
fn a_change_to_values_or_data_affects_what_reads_them() {
    for (change, expected) in [
        (
            ("app/qa.tfvars", "stage = \"uat\"\n"),
            "app/qa.tfvars:1 app:qa",
        ),
        (
            ("data/sizes.yaml", "prod: 3\nuat: 1\n"),
            "data/sizes.yaml:2 app:qa",
        ),
        (
            ("app/uat.tfvars", "stage = \"uat\"\n"),
            "app/uat.tfvars:1 app:uat",
        ),
    ] {
        let review = review_of(&APP, &[change]);
        assert_eq!(review.affected, ["app"]);
        assert_eq!(
            brief(&review.introduced.findings),
            [format!("error failing-expression {expected}")]
        );
    }
    for unread in ["data/other.yaml", "app/notes.txt", "app/README.md"] {
        assert_eq!(review_of(&APP, &[(unread, "a: 1")]).affected, [""; 0]);
    }
}

#[test]
fn an_old_failure_is_new_in_one_more_environment() {
    let base = [&APP[..], &[("app/uat.tfvars", "stage = \"uat\"\n")]].concat();
    assert_eq!(
        review_of(&base, &[("app/prod.tfvars", "stage = \"qa\"\n")])
            .introduced
            .findings,
        []
    );
    let review = review_of(&base, &[("app/prod.tfvars", "stage = \"live\"\n")]);
    assert_eq!(
        brief(&review.introduced.findings),
        ["error failing-expression app/prod.tfvars:1 app:prod app:uat"]
    );
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_its_line() {
    let bomb: String = (1..30)
        .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1))
        .collect();
    for (text, line, reason) in [
        (
            "prod: 3\nqa: [1\nuat: 2\n".to_owned(),
            3,
            "does not parse as YAML",
        ),
        (
            format!("a0: &a0 1\n{bomb}"),
            21,
            "limit of 4 million values",
        ),
    ] {
        let report = review_of(&APP, &[("data/sizes.yaml", &text)]).introduced;
        let [skipped] = &report.skipped[..] else {
            panic!("{:?}", report.skipped)
        };
        assert_eq!(
            (&*skipped.file, skipped.line, skipped.kind),
            ("data/sizes.yaml", Some(line), SkipKind::UnknownValues)
        );
        assert!(
            skipped.reason.contains(reason) && report.findings.is_empty(),
            "{report:?}"
        );
    }
}

#[test]
fn one_bad_entry_among_thousands_is_found() {
    let mut teams: String = (0..5000)
        .map(|n| format!("team{n}: {{owner: o{n}}}\n"))
        .collect();
    teams += "zebra: {onwer: z}\n";
    let main = "resource \"terraform_data\" \"team\" {\n  for_each = yamldecode(file(\"${path.module}/teams.yaml\"))\n  \
                input = each.value.owner\n}\n";
    let findings = findings_of(&[("main.tf", main), ("teams.yaml", &teams)]);
    assert_eq!(brief(&findings), ["error failing-expression main.tf:3"]);
}

#[test]
fn a_renamed_output_is_one_finding_that_names_its_readers() {
    let readers: Vec<(String, String)> = (0..12)
        .map(|n| {
            (
                format!("prod/app{n:02}/main.tf"),
                BACKEND.replace("network", &format!("app{n}")) + &reader_of_network("@.vpc_id"),
            )
        })
        .collect();
    let mut base = vec![("network/main.tf", BACKEND), ("network/outputs.tf", VPC_ID)];
    base.extend(readers.iter().map(|(path, text)| (&**path, &**text)));
    let review = review_of(
        &base,
        &[("network/outputs.tf", &VPC_ID.replace("vpc_id", "id"))],
    );
    let [finding] = &review.introduced.findings[..] else {
        panic!("{review:?}")
    };
    assert_eq!(
        finding.message,
        "`prod/app00` and 11 other roots read `vpc_id`, which `network` no longer has after this change."
    );
    assert_eq!(
        (
            &*finding.place.file,
            finding.place.line,
            finding.environments.len()
        ),
        ("network/outputs.tf", 1, 12)
    );

    // What leaves the outputs alone costs nothing in the readers.
    let review = review_of(&base, &[("network/more.tf", "locals {\n  a = 1\n}\n")]);
    assert_eq!(review.affected, ["network"]);
}

#[test]
fn values_flow_from_one_root_into_another() {
    let reader = reader_of_network("{ vpc-1 = 1 }[@.vpc_id]");
    let base = [
        ("network/main.tf", BACKEND),
        ("network/outputs.tf", VPC_ID),
        ("app/main.tf", &reader),
    ];
    assert_eq!(findings_of(&base), []);
    let review = review_of(
        &base,
        &[("network/outputs.tf", &VPC_ID.replace("vpc-1", "vpc-2"))],
    );
    assert_eq!(
        brief(&review.introduced.findings),
        ["error failing-expression app/main.tf:6"]
    );
}

#[test]
fn a_fault_is_a_note_until_an_environment_gives_its_inputs() {
    let main = "variable \"on\" { default = true }\nresource \"terraform_data\" \"a\" {\n  count = var.on ? 1 : 0\n}\n\
                output \"id\" {\n  value = terraform_data.a[0].id\n}\n";
    let base = [
        ("main.tf", main),
        ("prod.tfvars", "on = true\n"),
        ("qa.tfvars", "on = true\n"),
    ];
    assert_eq!(
        brief(&findings_of(&base)),
        ["note unguarded-index main.tf:6"]
    );
    let findings = review_of(&base, &[("qa.tfvars", "on = false\n")])
        .introduced
        .findings;
    assert_eq!(brief(&findings), ["error unguarded-index main.tf:6 qa"]);
    assert_eq!(findings[0].related[0].file, "qa.tfvars");
    assert!(findings[0].fix.is_some() && !findings[0].why.contains("No environment"));
}

#[test]
fn no_finding_shows_a_sensitive_value() {
    let main = "variable \"token\" {\n  sensitive = true\n}\nvariable \"size\" {}\n\
                output \"a\" {\n  value = tonumber(nonsensitive(upper(var.token))) + { a = 1 }[var.token]\n  sensitive = true\n}\n";
    let base = [("main.tf", main), ("terraform.tfvars", "size = 1\n")];
    for values in [
        "size = 1\ntoken = \"hunter2\"\n",
        "size = 1\ntoken = \"hunter2\" 3\n",
        "token = \"hunter2\"\n",
    ] {
        let report = review_of(&base, &[("terraform.tfvars", values)]).introduced;
        assert!(!report.findings.is_empty(), "{values}");
        assert!(
            !format!("{report:?}").to_lowercase().contains("hunter2"),
            "{report:?}"
        );
    }
}

#[test]
fn a_library_lists_what_it_breaks_for_strangers() {
    let old = "variable \"a\" { default = 1 }\nvariable \"b\" {}\nvariable \"c\" { type = list(string) }\n\
               variable \"e\" { type = object({ x = string }) }\noutput \"o\" { value = 1 }\n";
    let new = "variable \"a\" {}\nvariable \"c\" { type = map(string) }\nvariable \"d\" { default = 1 }\n\
               variable \"e\" { type = object({ x = string, y = optional(bool) }) }\n";
    let texts = |base| {
        Vec::from_iter(
            review_of(base, &[("m/main.tf", new)])
                .breaking
                .into_iter()
                .map(|it| it.text),
        )
    };
    let alone = [("m/main.tf", old)];
    assert_eq!(
        texts(&alone),
        [
            "The input `b` is gone.",
            "The output `o` is gone.",
            "The input `a` is now required.",
            "The input `c` has a type that refuses former values."
        ]
    );
    let called = [
        ("m/main.tf", old),
        ("app/main.tf", "module \"m\" { source = \"../m\" }"),
    ];
    assert_eq!(texts(&called), [""; 0]);
}

#[test]
fn a_failure_that_moves_to_another_environment_is_new() {
    let base = [&APP[..], &[("app/qa.tfvars", "stage = \"uat\"\n")]].concat();
    let review = review_of(&base, &[APP[2], ("app/prod.tfvars", "stage = \"uat\"\n")]);
    assert_eq!(
        brief(&review.introduced.findings),
        ["error failing-expression app/prod.tfvars:1 app:prod"]
    );
    let renamed = [
        ("app/qa.tfvars", ""),
        ("app/uat.tfvars", "stage = \"uat\"\n"),
    ];
    assert_eq!(review_of(&base, &renamed).introduced.findings, []);
}

#[test]
fn environments_of_one_name_keep_their_own_outputs() {
    let declared = |root| format!("[[environment]]\nname = \"production\"\nroot = \"{root}\"\n");
    let (settings, _) = Settings::load(&[(
        "settings",
        (declared("network") + &declared("dns")).as_bytes(),
    )]);
    let (dns, dns_reader) = (
        BACKEND.replace("network", "dns"),
        reader_of_network("@.zone").replace("network", "dns"),
    );
    let tree = Overlay::of(&[
        ("network/main.tf", BACKEND),
        ("network/outputs.tf", VPC_ID),
        ("dns/main.tf", &dns),
        ("dns/outputs.tf", &VPC_ID.replace("vpc_id", "zone")),
        ("a/main.tf", &reader_of_network("@.vpc_id")),
        ("b/main.tf", &dns_reader),
    ]);
    assert_eq!(check(&tree, Options::new(&settings)).findings, []);
}

#[test]
fn nothing_is_shown_of_a_file_or_a_value_that_may_be_a_secret() {
    for (value, path, before, after) in [
        (
            "base64decode(sensitive(file(\"a.txt\")))",
            "a.txt",
            "YQ==",
            "hunter2!",
        ),
        (
            "jsondecode(sensitive(file(\"a.key\")))",
            "a.key",
            "{}",
            "{\"a\": \"hunter2\",}",
        ),
        (
            "sensitive(templatefile(\"a.tpl\", {}))",
            "a.tpl",
            "a",
            "a:hunter2@${host}",
        ),
        (
            "yamldecode(file(\"a.yaml\")).password.b",
            "a.yaml",
            "password: {b: 1}",
            "password: hunter2",
        ),
    ] {
        let code = format!("{BACKEND}locals {{\n  a = {value}\n}}\n");
        let review = review_of(&[("main.tf", &code), (path, before)], &[(path, after)]);
        let findings = review.introduced.findings;
        assert_eq!(findings.len(), 1, "{value}");
        assert!(!format!("{findings:?}").contains("hunter2"), "{findings:?}");
    }
}

fn rules_that_report(main: &str) -> Vec<String> {
    let main = format!("{BACKEND}{main}");
    let findings = findings_of(&[("main.tf", &main)]).into_iter();
    findings.map(|finding| finding.rule).collect()
}

#[test]
fn a_sensitive_value_stays_so_through_a_resource() {
    let main = "resource \"aws_sqs_queue\" \"a\" {\n  name = sensitive(\"a\")\n}\n\
                output \"name\" {\n  value = aws_sqs_queue.a.name\n}\n";
    assert_eq!(rules_that_report(main), ["failing-expression"]);
}

#[test]
fn no_failure_rests_on_what_only_an_inventory_assumes() {
    let reading = |attribute: &str| {
        rules_that_report(&format!(
            "resource \"aws_sqs_queue\" \"a\" {{\n  name = \"a\"\n  tags = {{ b = 1 }}\n}}\n\
             output \"it\" {{\n  value = aws_sqs_queue.a.{attribute}\n}}\n"
        ))
    };
    assert_eq!(reading("name.c"), ["failing-expression"]);
    // A provider may add tags of its own.
    assert_eq!(reading("tags.c"), [""; 0]);
}

#[test]
fn what_fails_only_in_an_inventory_hides_no_other_failure() {
    let main = r#"
resource "aws_sqs_queue" "a" {
  tags = { b = 1 }
}
locals {
  all = { team = aws_sqs_queue.a.tags["team"], size = 1 }
}
output "it" {
  value = local.all[var.key]
}
variable "key" {}
"#;
    let main = format!("{BACKEND}{main}");
    let findings = findings_of(&[("main.tf", &main), ("terraform.tfvars", "key = \"sise\"\n")]);
    let rules = Vec::from_iter(findings.iter().map(|it| &*it.rule));
    assert_eq!(rules, ["failing-expression"]);
}

#[test]
fn a_name_is_a_string_whatever_it_is_given() {
    let main = "variable \"name\" {}\nresource \"aws_iam_role\" \"a\" {\n  name = var.name\n}\n\
                output \"it\" {\n  value = toset(aws_iam_role.a.name)\n}\n";
    let findings = findings_of(&[("main.tf", main)]);
    let rules = Vec::from_iter(findings.iter().map(|it| &*it.rule));
    assert_eq!(rules, ["failing-expression"]);
}

#[test]
fn no_verdict_rests_on_what_only_an_inventory_assumes() {
    let main = r#"
resource "aws_sqs_queue" "a" {
  name = "a"
}
resource "aws_sqs_queue" "b" {
  count = aws_sqs_queue.a.fifo_queue ? 1 : 0
  name  = "b"
}
output "it" {
  value = aws_sqs_queue.b[0].id
}
"#;
    let findings = findings_of(&[("main.tf", &format!("{BACKEND}{main}"))]);
    let found = Vec::from_iter(findings.iter().map(|it| (&*it.rule, it.severity)));
    assert_eq!(found, [("unguarded-index", Severity::Error)]);
}

#[test]
fn copies_of_a_file_read_the_declarations_of_their_own_folders() {
    let copied = "output \"size\" {\n  value = local.sizes[\"large\"]\n}\n";
    let files = [
        ("a/locals.tf", "locals {\n  sizes = { large = 3 }\n}\n"),
        ("a/outputs.tf", copied),
        (
            "b/locals.tf",
            "locals {\n  other = { large = 3 }\n  sizes = { small = 1 }\n}\n",
        ),
        ("b/outputs.tf", copied),
    ];
    let findings = findings_of(&files);
    let places = Vec::from_iter(findings.iter().map(|it| (&*it.place.file, &*it.rule)));
    assert_eq!(places, [("b/outputs.tf", "failing-expression")]);
}

#[test]
fn a_file_is_read_by_a_module_that_may_have_no_instance() {
    let root = format!(
        "{BACKEND}data \"aws_regions\" \"all\" {{}}\n\
         module \"m\" {{\n  source = \"../m\"\n  for_each = data.aws_regions.all.names\n\
         \x20 text = file(\"../data/a.txt\")\n}}\n"
    );
    let module = "variable \"text\" {}\nlocals {\n  more = file(\"../data/b.txt\")\n}\n\
                  resource \"terraform_data\" \"a\" {\n  input = [var.text, local.more]\n}\n";
    let files = [
        ("app/main.tf", &*root),
        ("m/main.tf", module),
        ("data/a.txt", "a"),
        ("data/b.txt", "b"),
    ];
    for changed in ["data/a.txt", "data/b.txt"] {
        assert_eq!(review_of(&files, &[(changed, "c")]).affected, ["app"]);
    }
}

#[test]
fn a_renamed_output_is_found_in_a_module_that_may_have_no_instance() {
    let network = BACKEND.to_owned() + VPC_ID;
    let root = BACKEND.replace("network", "app")
        + "variable \"on\" {}\nmodule \"m\" {\n  source = \"../m\"\n  count = var.on ? 1 : 0\n  key = \"network\"\n}\n";
    let module =
        reader_of_network("@.vpc_id").replace("\"network\"", "var.key") + "variable \"key\" {}\n";
    let files = [
        ("network/main.tf", &*network),
        ("app/main.tf", &root),
        ("m/main.tf", &module),
    ];
    let renamed = network.replace("vpc_id", "id");
    let findings = review_of(&files, &[("network/main.tf", &renamed)])
        .introduced
        .findings;
    assert_eq!(
        Vec::from_iter(findings.iter().map(|it| &*it.rule)),
        ["broken-contract"]
    );
}

#[test]
fn a_default_is_held_against_a_block_that_it_does_not_reach() {
    let with_default = |default: &str| {
        let main = format!(
            "variable \"name\" {{\n  default = \"{default}\"\n}}\n\
             resource \"aws_iam_role\" \"a\" {{\n  name = var.name\n}}\n\
             resource \"aws_iam_role\" \"b\" {{\n  name = \"worker\"\n}}\n"
        );
        let findings = findings_of(&[("main.tf", &main)]);
        Vec::from_iter(findings.into_iter().map(|it| it.rule))
    };
    assert_eq!(with_default("worker"), ["competing-owners"]);
    assert_eq!(with_default("other"), [""; 0]);
}
