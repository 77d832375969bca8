use crate::analysis::testing::{Files, introduced};

const ROLE: &str = "resource \"aws_iam_role\" \"app\" {\n  name = \"app\"\n}\n";
const POLICY: &str = "resource \"aws_iam_role_policy\" \"app\" {\n  role = \"app\"\n}\n";
const BROKEN: &str = "locals {\n";
const MENDED: &str = "locals {}\n";

fn rules(base: Files, head: Files) -> Vec<String> {
    let findings = introduced(base, head).into_iter();
    findings.map(|finding| finding.rule).collect()
}

#[test]
fn old_faults_of_other_files_are_not_blamed_on_the_mend() {
    let faulty = [("role.tf", ROLE), ("policy.tf", POLICY)];
    let with = |file| [&faulty[..], &[file]].concat();
    let base = with(("x.tf", BROKEN));
    assert_eq!(rules(&base, &with(("x.tf", MENDED))), [""; 0]);
    assert_eq!(rules(&base, &faulty), [""; 0]);
    assert_eq!(rules(&with(("x.tf.json", "{")), &faulty), [""; 0]);
}

#[test]
fn an_old_fault_of_the_mended_file_is_not_blamed_either() {
    let [base, head] = [BROKEN, MENDED].map(|end| format!("{ROLE}{POLICY}{end}"));
    assert_eq!(rules(&[("x.tf", &base)], &[("x.tf", &head)]), [""; 0]);
}

#[test]
fn a_fault_that_comes_with_the_mend_is_new() {
    let base = [("role.tf", ROLE), ("x.tf", BROKEN)];
    let in_the_mended_file = [("role.tf", ROLE), ("x.tf", POLICY)];
    assert_eq!(rules(&base, &in_the_mended_file), ["missing-dependency"]);
    let in_another = [("role.tf", ROLE), ("x.tf", MENDED), ("policy.tf", POLICY)];
    assert_eq!(rules(&base, &in_another), ["missing-dependency"]);
    let by_its_other_end = [("policy.tf", POLICY), ("x.tf", ROLE)];
    let base = [("policy.tf", POLICY), ("x.tf", BROKEN)];
    assert_eq!(rules(&base, &by_its_other_end), ["missing-dependency"]);
}

#[test]
fn a_brace_that_was_missing_from_the_faulty_block_brings_nothing() {
    let [base, head] = [&POLICY.replace('}', ""), POLICY].map(|policy| format!("{policy}{ROLE}"));
    assert_eq!(rules(&[("x.tf", &base)], &[("x.tf", &head)]), [""; 0]);
}

#[test]
fn a_fault_that_comes_from_a_deleted_or_a_copied_line_is_new() {
    let head = format!("{ROLE}{POLICY}{MENDED}");
    let waiting = POLICY.replace('}', "  depends_on = [aws_iam_role.app]\n}");
    let base = format!("{ROLE}{waiting}{BROKEN}");
    let expected = ["missing-dependency"];
    assert_eq!(rules(&[("x.tf", &base)], &[("x.tf", &head)]), expected);

    let base = format!("{ROLE}{POLICY}{BROKEN}");
    let head = head + &POLICY.replace("\"app\" {", "\"copy\" {");
    assert_eq!(rules(&[("x.tf", &base)], &[("x.tf", &head)]), expected);
}

#[test]
fn a_fault_that_an_edit_causes_in_another_file_is_new() {
    let user = "variable \"on\" {}\nresource \"terraform_data\" \"a\" {\n  count = local.n\n}\n\
                    output \"id\" {\n  value = terraform_data.a[0].id\n}\n";
    let base = [("main.tf", user), ("x.tf", "locals {\n  n = 1\n")];
    let head = [
        ("main.tf", user),
        ("x.tf", "locals {\n  n = var.on ? 1 : 0\n}\n"),
    ];
    assert_eq!(rules(&base, &head), ["unguarded-index"]);
}

#[test]
fn an_edit_of_punctuation_away_from_the_error_is_seen() {
    let locals = |b: &str, end: &str| format!("locals {{\n  a = {b}\n  b = local.a\n}}\n{end}");
    let (base, head) = (locals("\"local.b\"", BROKEN), locals("local.b", MENDED));
    assert_eq!(
        rules(&[("x.tf", &base)], &[("x.tf", &head)]),
        ["dependency-cycle"]
    );
}

#[test]
fn a_rename_that_comes_with_the_mend_is_seen() {
    let database = |name: &str| {
        format!("resource \"aws_db_instance\" \"{name}\" {{\n  identifier = \"shop\"\n}}\n")
    };
    let (old, new) = (database("a"), database("b"));
    let (base, head) = (
        [("db.tf", &*old), ("x.tf", BROKEN)],
        [("db.tf", &*new), ("x.tf", MENDED)],
    );
    assert_eq!(rules(&base, &head), ["missing-moved"]);
    let (base, head) = (old + BROKEN, new + MENDED);
    assert_eq!(
        rules(&[("x.tf", &base)], &[("x.tf", &head)]),
        ["missing-moved"]
    );
}

#[test]
fn ordinary_mends_bring_no_old_fault() {
    let provider =
        |region: &str| format!("provider \"aws\" {{\n  region = {region}\n}}\n{ROLE}{POLICY}");
    let clean = provider("\"eu-west-1\"");
    for broken in [
        provider("'eu-west-1'"),
        provider("\"eu-west-1\" oops"),
        clean.replace("\"app\"\n", "\"app\";\n"),
        format!("{clean}stray\n"),
        format!("{} stray\n", clean.trim_end()),
        format!("{clean}resource \"half\" {{\n"),
        format!("\u{feff}{clean}{BROKEN}").replace('\n', "\r\n"),
    ] {
        assert_eq!(
            rules(&[("x.tf", &broken)], &[("x.tf", &clean)]),
            [""; 0],
            "{broken}"
        );
    }
}

#[test]
fn a_mended_call_does_not_bring_the_faults_of_its_module() {
    let module = format!("{ROLE}{POLICY}");
    let [base, head] =
        [" oops", ""].map(|end| format!("module \"m\" {{\n  source = \"./m\"{end}\n}}\n"));
    let with = |main| [("main.tf", main), ("m/main.tf", &*module)];
    assert_eq!(rules(&with(&base), &with(&head)), [""; 0]);
}

#[test]
fn a_mended_file_is_followed_to_its_new_name_or_folder() {
    let [base, head] = [BROKEN, MENDED].map(|end| format!("{POLICY}{end}"));
    let base = [("a/role.tf", ROLE), ("a/x.tf", &base)];
    assert_eq!(
        rules(&base, &[("a/role.tf", ROLE), ("a/y.tf", &head)]),
        [""; 0]
    );
    assert_eq!(
        rules(&base, &[("b/role.tf", ROLE), ("b/x.tf", &head)]),
        [""; 0]
    );
}

#[test]
fn an_edit_of_a_broken_override_may_bring_any_fault() {
    let main = format!("{ROLE}{POLICY}");
    let broken = "resource \"aws_iam_role_policy\" \"app\" {\n  role = aws_iam_role.app.name\n";
    let base = [("main.tf", &*main), ("override.tf", broken)];
    let edited = [("main.tf", &*main), ("override.tf", POLICY)];
    assert_eq!(rules(&base, &edited), ["missing-dependency"]);
    assert_eq!(rules(&base, &[("main.tf", &main)]), ["missing-dependency"]);
}

#[test]
fn a_comment_is_no_change_but_what_it_takes_away_is() {
    let with =
        |lines: &str| format!("{ROLE}resource \"aws_iam_role_policy\" \"app\" {{\n{lines}\n}}\n");
    let mend = |old, new| rules(&[("x.tf", &with(old))], &[("x.tf", &with(new))]);
    assert_eq!(mend("role = \"app", "role = \"app\" # quoted"), [""; 0]);
    let waiting = "role = \"app\"\ndepends_on = [aws_iam_role.app";
    let silenced = waiting.replace("depends_on", "# depends_on");
    assert_eq!(mend(waiting, &silenced), ["missing-dependency"]);
}

#[test]
fn a_deleted_broken_file_is_not_taken_for_another_that_is_renamed() {
    let old = "resource \"aws_db_instance\" \"a\" {\n  identifier = \"shop\"\n}\n";
    let new = old.replace("\"a\"", "\"b\"");
    let base = [("db.tf", old), ("junk.tf", BROKEN)];
    assert_eq!(rules(&base, &[("renamed.tf", &new)]), ["missing-moved"]);
}
