use crate::analysis::testing::introduced;

/// The `from` and `to` lines of the fix of each finding.
fn moves(base: &str, head: &str) -> Vec<String> {
    let module = (
        "m/main.tf",
        "resource \"aws_sqs_queue\" \"q\" {\n  name = \"jobs\"\n}\n",
    );
    let findings = introduced(&[("main.tf", base), module], &[("main.tf", head), module]);
    let lines = |finding: &crate::finding::Finding| {
        let new = finding
            .fix
            .iter()
            .flat_map(|fix| &fix.edits)
            .flat_map(|edit| &edit.new);
        new.filter(|line| line.starts_with("  from") || line.starts_with("  to "))
            .map(|line| &line[9..])
            .collect::<Vec<_>>()
            .join(" ")
    };
    findings.iter().map(lines).collect()
}

fn queue(label: &str, body: &str) -> String {
    format!("resource \"aws_sqs_queue\" \"{label}\" {{\n{body}\n}}\n")
}

fn call(label: &str, source: &str, body: &str) -> String {
    format!("module \"{label}\" {{\nsource = \"{source}\"\n{body}\n}}\n")
}

#[test]
fn each_kind_of_move_gets_its_blocks() {
    let jobs = queue("a", "name = \"jobs\"");
    assert_eq!(
        moves(&jobs, &queue("b", "name = \"jobs\"")),
        ["aws_sqs_queue.a aws_sqs_queue.b"]
    );
    assert_eq!(
        moves(&jobs, &call("m", "./m", "")),
        ["aws_sqs_queue.a module.m.aws_sqs_queue.q"]
    );
    assert_eq!(
        moves(&call("m", "./m", ""), &call("n", "./m", "")),
        ["module.m module.n"]
    );
    assert_eq!(
        moves(&call("m", "a/b/c", "x = 1"), &call("n", "a/b/c", "x = 1")),
        ["module.m module.n"]
    );
    assert_eq!(
        moves(&call("m", "a/b/c", ""), &call("m", "a/b/c", "count = 1")),
        ["module.m module.m[0]"]
    );
    assert_eq!(
        moves(
            &queue("a", "count = 2\nname = [\"y\", \"x\"][count.index]"),
            &queue("a", "for_each = toset([\"x\", \"y\"])\nname = each.key")
        ),
        ["aws_sqs_queue.a[0] aws_sqs_queue.a[\"y\"] aws_sqs_queue.a[1] aws_sqs_queue.a[\"x\"]"]
    );
}

#[test]
fn another_object_or_a_plain_removal_is_no_move() {
    let jobs = queue("a", "name = \"jobs\"");
    assert_eq!(moves(&jobs, &queue("b", "name = \"mail\"")), [""; 0]);
    assert_eq!(moves(&jobs, "locals {}\n"), [""; 0]);
}

#[test]
fn moves_chain() {
    let moved = |from: &str, to: &str| {
        format!("moved {{\nfrom = aws_sqs_queue.{from}\nto = aws_sqs_queue.{to}\n}}\n")
    };
    let head = queue("c", "name = \"jobs\"") + &moved("b", "c") + &moved("a", "b");
    assert_eq!(moves(&queue("a", "name = \"jobs\""), &head), [""; 0]);
}

#[test]
fn a_renamed_block_is_known_by_what_it_reads_under_its_new_keys() {
    let with = |label: &str, repetition: &str, key: &str| {
        format!(
            "variable \"zones\" {{}}\ndata \"aws_subnet\" \"s\" {{\n{repetition}\n}}\n\
             resource \"aws_route_table_association\" \"{label}\" {{\n{repetition}\n\
             subnet_id = data.aws_subnet.s[{key}].id\n}}\n"
        )
    };
    let base = with("a", "count = length(var.zones)", "count.index");
    let head = with("b", "for_each = toset(var.zones)", "each.key");
    assert_eq!(moves(&base, &head).len(), 1);
}
