//! Fixes that would hurt, beside their harmless neighbours.

use crate::analysis::testing::{Files, findings_of, fixed_file, introduced};
use crate::analysis::{Options, check, fix};
use crate::finding::Finding;
use crate::settings::Settings;
use crate::terraform::tree::Overlay;

/// The lines that the fix of the only finding brings in, with no indent.
fn new_lines(findings: &[Finding]) -> Option<String> {
    let [finding] = findings else {
        panic!("{findings:#?}")
    };
    let mut lines = Vec::new();
    for edit in &finding.fix.as_ref()?.edits {
        let is_new = |line: &&String| !line.is_empty() && !edit.old.contains(line);
        lines.extend(edit.new.iter().filter(is_new).map(|line| line.trim()));
    }
    Some(lines.join("\n"))
}

fn fix_of(files: Files) -> Option<String> {
    new_lines(&findings_of(files))
}

fn fix_in(main: &str) -> Option<String> {
    fix_of(&[("main.tf", main)])
}

fn call(name: &str, source: &str, arguments: &str) -> String {
    format!("module \"{name}\" {{\nsource = \"{source}\"\n{arguments}\n}}\n")
}

const EARLY_READ: &str = r#"
resource "aws_sns_topic" "alerts" {
  name = "alerts"
}
data "aws_sns_topic" "alerts" {
  name = "alerts"
}
"#;
const REFERS_TO_TOPIC: &str = "name = aws_sns_topic.alerts.name";

#[test]
fn an_early_read_is_deferred_only_where_that_harms_nothing() {
    let used_by = |user: &str| {
        fix_in(&(EARLY_READ.to_owned() + &user.replace("TOPIC", "data.aws_sns_topic.alerts")))
    };
    let data =
        |name: &str, body: &str| format!("resource \"terraform_data\" \"{name}\" {{\n{body}\n}}\n");
    let updated = data("a", "input = TOPIC.arn");
    for harmless in [
        "output \"arn\" { value = TOPIC.arn }".to_owned(),
        data("a", "triggers_replace = TOPIC.name"),
        data("a", "depends_on = [TOPIC]"),
        updated.clone() + &data("b", "triggers_replace = terraform_data.a.id"),
    ] {
        assert_eq!(
            used_by(&harmless).as_deref(),
            Some(REFERS_TO_TOPIC),
            "{harmless}"
        );
    }
    for harmed in [
        "resource \"aws_sns_topic_subscription\" \"a\" { topic_arn = TOPIC.arn }".to_owned(),
        "resource \"unheard_of\" \"a\" { topic = TOPIC.arn }".to_owned(),
        "provider \"unheard\" { endpoint = TOPIC.arn }".to_owned(),
        "locals { all = TOPIC }\n".to_owned() + &data("a", "triggers_replace = local.all"),
        data("a", "for_each = toset([TOPIC.arn])"),
        call("remote", "acme/remote/aws", "topic = TOPIC.arn"),
        updated.clone() + &data("b", "triggers_replace = terraform_data.a.output"),
        updated.clone()
            + &data(
                "b",
                "lifecycle { replace_triggered_by = [terraform_data.a] }",
            ),
    ] {
        assert_eq!(used_by(&harmed), None, "{harmed}");
    }
}

#[test]
fn a_deferred_read_is_followed_into_the_callers() {
    let module =
        format!("{EARLY_READ}output \"arn\" {{ value = data.aws_sns_topic.alerts.arn }}\n");
    let passed_as = |argument: &str| {
        let user = format!(
            "variable \"arn\" {{}}\nresource \"terraform_data\" \"a\" {{ {argument} = var.arn }}\n"
        );
        let root =
            call("topic", "../topic", "") + &call("user", "../user", "arn = module.topic.arn");
        fix_of(&[
            ("topic/main.tf", &module),
            ("user/main.tf", &user),
            ("prod/main.tf", &root),
        ])
    };
    assert_eq!(passed_as("input").as_deref(), Some(REFERS_TO_TOPIC));
    assert_eq!(passed_as("triggers_replace"), None);
}

const ROLE: &str = "resource \"aws_iam_role\" \"app\" {\n  name = \"app\"\n}\n";
const POLICY: &str = "resource \"aws_iam_role_policy\" \"app\" {\n  role = \"app\"\n}\n";

#[test]
fn an_order_in_front_of_a_deferred_read_does_not_widen_its_harm() {
    let root = format!(
        "{ROLE}{POLICY}{}",
        call("m", "./m", "depends_on = [aws_iam_role_policy.app]")
    );
    let read_into = |argument: &str| {
        let module = format!(
            "data \"aws_region\" \"here\" {{}}\n\
             resource \"terraform_data\" \"a\" {{ {argument} = data.aws_region.here.description }}\n"
        );
        let mut findings = findings_of(&[("main.tf", &root), ("m/main.tf", &module)]);
        findings.retain(|finding| finding.rule == "missing-dependency");
        new_lines(&findings)
    };
    assert_eq!(
        read_into("input").as_deref(),
        Some("role = aws_iam_role.app.name")
    );
    assert_eq!(read_into("triggers_replace"), None);
}

const FLAG: &str = "variable \"on\" {\n  default = true\n}\n";

#[test]
fn a_value_that_is_partly_known_is_not_put_into_try() {
    let inner = "resource \"random_pet\" \"a\" {}\n\
                 output \"id\" { value = random_pet.a.id }\n\
                 output \"ids\" { value = { a = random_pet.a.id } }\n";
    let fixed = |source: &str, value: &str| {
        let main = format!(
            "terraform {{ required_version = \">= 0.13\" }}\n{FLAG}{}output \"o\" {{\nvalue = {value}\n}}\n",
            call("m", source, "count = var.on ? 1 : 0")
        );
        fix_of(&[("main.tf", &main), ("inner/main.tf", inner)]).unwrap()
    };
    assert_eq!(
        fixed("./inner", "module.m[0].id"),
        "value = try(module.m[0].id, null)"
    );
    assert_eq!(
        fixed("./inner", "module.m[0].ids"),
        "value = var.on ? module.m[0].ids : null"
    );
    assert_eq!(
        fixed("./inner", "module.m[0].ids == null"),
        "value = (var.on ? module.m[0].ids : null) == null"
    );
    assert_eq!(
        fixed("acme/remote/aws", "module.m[0].id"),
        "value = var.on ? module.m[0].id : null"
    );
}

#[test]
fn a_known_name_is_not_taken_from_an_unknown_output() {
    let root = call("role", "./role", "") + POLICY;
    let exported_as = |attribute: &str| {
        let module = format!("{ROLE}output \"name\" {{ value = aws_iam_role.app.{attribute} }}\n");
        fix_of(&[("main.tf", &root), ("role/main.tf", &module)]).unwrap()
    };
    assert_eq!(exported_as("name"), "role = module.role.name");
    assert_eq!(exported_as("id"), "depends_on = [module.role]");
}

#[test]
fn a_null_that_fails_a_caller_is_not_offered() {
    let module = format!(
        "{FLAG}resource \"random_pet\" \"a\" {{ count = var.on ? 1 : 0 }}\n\
         output \"id\" {{\nvalue = random_pet.a[0].id\n}}\n"
    );
    let used_as = |value: &str| {
        let root =
            call("m", "../m", "on = false") + &format!("output \"o\" {{ value = {value} }}\n");
        fix_of(&[("m/main.tf", &module), ("prod/main.tf", &root)])
    };
    assert_eq!(
        used_as("module.m.id").as_deref(),
        Some("value = one(random_pet.a[*].id)")
    );
    assert_eq!(used_as("upper(module.m.id)"), None);
}

#[test]
fn a_name_that_only_one_caller_repeats_is_not_replaced_for_all() {
    let module = "variable \"made\" {}\nvariable \"used\" {}\n\
                  resource \"aws_iam_role\" \"app\" {\n  name = var.made\n}\n\
                  resource \"aws_iam_role_policy\" \"app\" {\n  role = var.used\n}\n";
    let [same, other] =
        ["app", "old"].map(|used| call("m", "../m", &format!("made = \"app\"\nused = \"{used}\"")));
    let files = [
        ("m/main.tf", module),
        ("a/main.tf", &same),
        ("b/main.tf", &other),
    ];
    assert_eq!(fix_of(&files[..2]).unwrap(), "role = aws_iam_role.app.name");
    assert_eq!(fix_of(&files).unwrap(), "depends_on = [aws_iam_role.app]");
}

/// Its only fix is to give `local_file.b` a `count`.
const NEEDS_A_COUNT: &str = r#"variable "on" {
  default = true
}
resource "random_pet" "a" {
  count = var.on ? 1 : 0
}
resource "local_file" "b" {
  filename = random_pet.a[0].id
}
"#;
const COUNT: &str = "count = var.on ? 1 : 0";

#[test]
fn a_block_whose_address_is_in_use_gets_no_count() {
    let beside = |path: &str, text: &str| fix_of(&[("m/main.tf", NEEDS_A_COUNT), (path, text)]);
    let import = |to: &str| format!("import {{\nto = {to}\nid = \"x\"\n}}\n");
    let moved = |from: &str, to: &str| format!("moved {{\nfrom = {from}\nto = {to}\n}}\n");
    let caller = call("m", "../m", "");
    let test = "run \"r\" {\nassert {\ncondition = local_file.b.id != \"\"\n}\n}\n";
    for (path, text) in [
        ("m/imports.tf", import("local_file.b")),
        ("m/moved.tf", moved("local_file.old", "local_file.b")),
        ("m/moved.tf", moved("local_file.b[0]", "local_file.b")),
        ("m/tests/main.tftest.hcl", test.to_owned()),
        (
            "prod/main.tf",
            caller.clone() + &import("module.m.local_file.b"),
        ),
        (
            "prod/main.tf",
            caller.clone() + &moved("local_file.b", "module.m.local_file.b"),
        ),
    ] {
        assert_eq!(beside(path, &text), None, "{text}");
    }
    let of_another = caller + &import("module.m.random_pet.a[0]");
    assert_eq!(beside("prod/main.tf", &of_another).as_deref(), Some(COUNT));
}

#[test]
fn a_fix_adds_no_destroy_to_the_plan() {
    let backend = "terraform {\n  backend \"local\" {}\n}\n";
    let base = NEEDS_A_COUNT
        .replace("  count = var.on ? 1 : 0\n", "")
        .replace("[0]", "");
    let with_flag = |values: &str| {
        let tree = |main| {
            [
                ("main.tf", main),
                ("backend.tf", backend),
                ("terraform.tfvars", values),
            ]
        };
        let mut findings = introduced(&tree(&base), &tree(NEEDS_A_COUNT));
        findings.retain(|finding| finding.rule == "unguarded-index");
        new_lines(&findings)
    };
    assert_eq!(with_flag("on = true\n").as_deref(), Some(COUNT));
    assert_eq!(with_flag("on = false\n"), None);
}

#[test]
fn a_right_value_is_not_offered_where_it_replaces_what_exists() {
    let given_to = |argument: &str| {
        fix_in(&format!(
            "terraform {{\nbackend \"local\" {{}}\n}}\n\
             resource \"random_pet\" \"a\" {{\nfor_each = toset([\"x\"])\n}}\n\
             resource \"terraform_data\" \"b\" {{\n{argument} = try(random_pet.a[*].id, [])\n}}\n"
        ))
    };
    assert_eq!(
        given_to("input").as_deref(),
        Some("input = try(values(random_pet.a)[*].id, [])")
    );
    assert_eq!(given_to("triggers_replace"), None);
}

#[test]
fn no_count_goes_where_it_is_refused_or_would_destroy_data() {
    let (start, _) = NEEDS_A_COUNT.split_once("resource \"local_file\"").unwrap();
    for block in [
        "resource \"aws_s3_bucket\" \"b\" {\nbucket = random_pet.a[0].id\n}",
        "resource \"local_file\" \"b\" {\nfilename = random_pet.a[0].id\nlifecycle { prevent_destroy = true }\n}",
        "check \"c\" {\ndata \"local_file\" \"b\" {\nfilename = random_pet.a[0].id\n}\n}",
    ] {
        let findings = findings_of(&[("main.tf", &format!("{start}{block}\n"))]);
        assert!(
            !findings.is_empty() && findings.iter().all(|it| it.fix.is_none()),
            "{block}"
        );
    }
}

#[test]
fn a_name_is_not_taken_from_an_argument_whose_changes_are_ignored() {
    let ignoring = |ignored: &str| {
        let role = ROLE.replace(
            '}',
            &format!("lifecycle {{ ignore_changes = {ignored} }}\n}}"),
        );
        fix_in(&(role + POLICY)).unwrap()
    };
    assert_eq!(ignoring("[tags]"), "role = aws_iam_role.app.name");
    for ignored in ["[name]", "all"] {
        assert_eq!(ignoring(ignored), "depends_on = [aws_iam_role.app]");
    }
}

#[test]
fn a_value_keeps_its_type_when_its_gate_goes() {
    let passing = |value: &str| {
        fix_in(&format!(
            "variable \"text\" {{ type = string }}\nvariable \"size\" {{ type = number }}\n\
             resource \"random_pet\" \"a\" {{}}\n\
             data \"null_data_source\" \"gate\" {{\ninputs = {{ v = {value}, a = random_pet.a.id }}\n}}\n\
             resource \"terraform_data\" \"b\" {{\ninput = data.null_data_source.gate.outputs[\"v\"]\n}}\n"
        ))
    };
    assert_eq!(
        passing("\"${var.text}\"").as_deref(),
        Some("input = var.text\ndepends_on = [random_pet.a]")
    );
    assert_eq!(passing("5"), None);
    assert_eq!(passing("var.size"), None);
}

#[test]
fn only_a_module_with_one_call_gets_a_new_input() {
    let nodes = "variable \"role_arn\" {}\ndata \"aws_region\" \"here\" {}\n\
                 resource \"aws_eks_node_group\" \"this\" {\n  node_role_arn = var.role_arn\n}\n";
    let cluster = format!(
        "{ROLE}resource \"aws_iam_role_policy_attachment\" \"worker\" {{\nrole = aws_iam_role.app.name\n\
         policy_arn = \"arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy\"\n}}\n{}",
        call("nodes", "../nodes", "role_arn = aws_iam_role.app.arn")
    );
    let beside = |path: &str, text: &str| {
        findings_of(&[
            ("nodes/main.tf", nodes),
            ("prod/main.tf", &cluster),
            (path, text),
        ])
    };
    let alone = new_lines(&beside("prod/empty.tf", "")).unwrap();
    assert!(
        alone.contains("variable \"node_group_depends_on\""),
        "{alone}"
    );
    let second_call = call("more", "../nodes", "role_arn = \"other\"");
    for (path, text) in [
        ("test/main.tf", &*second_call),
        ("prod/more.tf", &second_call),
        ("nodes/README.md", "# Nodes\n"),
    ] {
        let findings = beside(path, text);
        assert_eq!(new_lines(&findings), None, "{path}");
        assert!(
            findings[0]
                .advice
                .contains("put the value of `role_arn` into")
        );
    }
}

#[test]
fn refused_fixes_take_no_other_with_them() {
    let mut main = String::new();
    for number in 0..40 {
        let harmed = "resource \"aws_sns_topic_subscription\" \"alerts\" {\n  topic_arn = data.aws_sns_topic.alerts.arn\n}\n";
        main += &format!("{EARLY_READ}{harmed}").replace("alerts", &format!("alerts{number}"));
        main += &format!("{ROLE}{POLICY}").replace("app", &format!("app{number}"));
    }
    let findings = findings_of(&[("main.tf", &main)]);
    let has_fix = Vec::from_iter(findings.iter().map(|finding| finding.fix.is_some()));
    assert_eq!(has_fix, [false, true].repeat(40));
}

/// Two faults whose fixes close a cycle together.
fn crossed_functions() -> String {
    let function = |name: &str, other: &str| {
        format!(
            "resource \"aws_lambda_function\" \"{name}\" {{\n  function_name = \"{name}\"\n  \
             description   = aws_lambda_alias.{other}.arn\n}}\n\
             resource \"aws_lambda_alias\" \"{name}\" {{\n  function_name = \"{name}\"\n}}\n"
        )
    };
    function("a", "b") + &function("b", "a")
}

#[test]
fn one_comment_joins_no_fixes_that_close_a_cycle() {
    let root = |key: &str| {
        format!("terraform {{\nbackend \"s3\" {{\nbucket = \"b\"\nkey = \"{key}\"\n}}\n}}\n")
            + &call("m", "../m", "")
    };
    let (module, one, two) = (crossed_functions(), root("one"), root("two"));
    let head: Files = &[
        ("m/main.tf", &module),
        ("one/main.tf", &one),
        ("two/main.tf", &two),
    ];
    assert_eq!(
        new_lines(&introduced(&head[..2], head)).as_deref(),
        Some("function_name = aws_lambda_function.a.function_name")
    );
}

#[test]
fn fixes_that_close_a_cycle_together_stop_no_others() {
    let main = crossed_functions() + ROLE + POLICY;
    let mut tree = Overlay::default();
    for number in 0..40 {
        tree.files
            .insert(format!("root{number}/main.tf"), main.clone().into());
    }
    let settings = Settings::default();
    let findings = check(&tree, Options::new(&settings)).findings;
    assert_eq!(
        findings.iter().filter(|it| it.fix.is_some()).count(),
        3 * 40
    );
    let fixed = fix(None, &tree, Options::new(&settings), &|_| true);
    assert_eq!(fixed.applied.len(), 2 * 40);
}

fn with_list(entries: &str) -> String {
    format!(
        "resource \"random_pet\" \"a\" {{}}\nresource \"random_pet\" \"b\" {{}}\n\
         resource \"random_pet\" \"c\" {{\n  prefix = random_pet.a.id\n\n  depends_on = [{entries}]\n}}\n"
    )
}

#[test]
fn an_entry_goes_without_what_shares_its_line() {
    for (old, new) in [
        (
            "random_pet.a, /* note */ random_pet.b,",
            "/* note */ random_pet.b,",
        ),
        ("random_pet.a, random_pet.b,", "random_pet.b,"),
        (
            "random_pet.a, /* note */\n    random_pet.b,",
            "random_pet.b,",
        ),
        (
            "random_pet.a, /* long\n    note */\n    random_pet.b,",
            "/* long\n    note */\n    random_pet.b,",
        ),
    ] {
        let [old, new] = [old, new].map(|it| with_list(&format!("\n    {it}\n  ")));
        assert_eq!(fixed_file(&[("main.tf", &old)], "main.tf"), new);
    }
    assert_eq!(
        fix_in(&with_list("random_pet.a, random_pet.b /* note */")),
        None
    );
}

#[test]
fn an_entry_is_added_beside_the_comments_of_a_list() {
    let with_entries = |entries: &str| {
        format!(
            "{}resource \"random_pet\" \"a\" {{}}\n{}",
            call("role", "./role", ""),
            POLICY.replace('}', &format!("\n  depends_on = [\n    {entries}\n  ]\n}}"))
        )
    };
    for old in ["# random_pet.a,", "random_pet.a /* note */,"] {
        let fixed = fixed_file(
            &[("main.tf", &with_entries(old)), ("role/main.tf", ROLE)],
            "main.tf",
        );
        assert_eq!(fixed, with_entries(&format!("{old}\n    module.role,")));
    }
}

#[test]
fn a_fix_lines_up_its_neighbours() {
    let policy = "resource \"aws_iam_role_policy\" \"app\" {\n  name   = \"x\"   # one\n  \
                  role   = \"app\" # two\n  policy = \"{}\"\n}\n";
    assert_eq!(
        fix_of(&[("role.tf", ROLE), ("policy.tf", policy)]).unwrap(),
        "name   = \"x\"                   # one\nrole   = aws_iam_role.app.name # two"
    );
    let root = "module \"m\" {\n  source = \"./m\"\n  replic = 1\n}\n";
    assert_eq!(
        fix_of(&[
            ("main.tf", root),
            ("m/main.tf", "variable \"replica\" {}\n")
        ])
        .unwrap(),
        "source  = \"./m\"\nreplica = 1"
    );
}

#[test]
fn one_comment_mends_neighbours_whose_comments_are_aligned() {
    let main = FLAG.to_owned()
        + r#"
resource "aws_sqs_queue" "q" {
  count = var.on ? 1 : 0
}
locals {
  a = aws_sqs_queue.q[0].arn # The ARN.
  b = aws_sqs_queue.q[0].id  # The URL.
}
output "a" { value = local.a }
output "b" { value = local.b }
"#;
    assert_eq!(
        fix_in(&main).unwrap(),
        "a = one(aws_sqs_queue.q[*].arn) # The ARN.\nb = one(aws_sqs_queue.q[*].id)  # The URL."
    );
}

#[test]
fn a_test_of_what_may_be_a_secret_is_not_repeated_in_a_value() {
    let has_fix = |variable: &str, test: &str| {
        let counted = call("m", "acme/remote/aws", &format!("count = {test} ? 1 : 0"));
        let variable = format!(
            "terraform {{ required_version = \">= 0.13\" }}\nvariable \"a\" {{\n{variable}\n}}\n"
        );
        fix_in(&(variable + &counted + "output \"o\" { value = module.m[0].ids }\n")).is_some()
    };
    assert!(has_fix("default = false", "var.a"));
    assert!(!has_fix("default = false\nsensitive = true", "var.a"));
    assert!(!has_fix("default = \"\"", "var.a != \"\""));
}

#[test]
fn a_fixed_name_does_not_inherit_create_before_destroy() {
    let has_fix = |creates_first: bool| {
        let main = format!(
            r#"
resource "aws_db_parameter_group" "p" {{ name = "postgres" }}
resource "aws_db_instance" "d" {{
  parameter_group_name = "postgres"
  lifecycle {{ create_before_destroy = {creates_first} }}
}}
"#
        );
        fix_in(&main).is_some()
    };
    assert!(has_fix(false) && !has_fix(true));
}
