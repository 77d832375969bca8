use serde_json::{Value, json};

use crate::{Project, faulty, text};

#[test]
fn a_graph_marks_the_missing_edge() {
    let project = faulty(&["iam"]);
    project.checkout.write(&[(
        "iam/z.tf",
        "resource \"terraform_data\" \"z\" {\n  input = aws_iam_role.app.arn\n}\n",
    )]);

    let graph = project.run("graph iam --format json").json();
    let nodes: Vec<&str> = graph["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(text)
        .collect();
    assert_eq!(
        graph["edges"],
        json!([["terraform_data.z", "aws_iam_role.app"]])
    );
    assert_eq!(
        graph["missing"],
        json!([["aws_iam_role_policy.app", "aws_iam_role.app"]])
    );

    let number = |address| nodes.iter().position(|node| *node == address).unwrap();
    let arrow = format!(
        "n{} -. missing .-> n{}\n  linkStyle 1 ",
        number("aws_iam_role.app"),
        number("aws_iam_role_policy.app")
    );
    assert!(project.run("graph iam").stdout.contains(&arrow));
    assert!(
        project
            .run("graph iam --format dot")
            .stdout
            .contains("\"aws_iam_role.app\" -> \"aws_iam_role_policy.app\" [label=\"missing\"")
    );

    project.checkout.write(&[("iam/z.tf", "{")]);
    let broken = project.run("graph iam");
    assert!(
        broken.status == 2 && broken.stderr.contains("iam/z.tf:1"),
        "{broken:?}"
    );
    assert_eq!(project.run("graph").status, 2);
}

/// `x.a`, `x.b` and `x.c` are a chain. The two blocks of `module.m` follow it, and then `x.d`.
fn chain() -> Project {
    let main = r#"
resource "x" "a" {}
resource "x" "b" { input = x.a.id }
resource "x" "c" { input = x.b.id }
resource "x" "sibling" { input = x.a.id }
module "m" {
  source   = "./m"
  for_each = toset(["k"])
  input    = x.c.id
}
resource "x" "d" { depends_on = [module.m] }
module "remote" { source = "a/vpc/aws" }
"#;
    let inner = r#"
variable "input" {}
data "x" "first" { input = var.input }
resource "x" "last" { input = data.x.first.id }
"#;
    Project::with(&[("main.tf", main), ("m/main.tf", inner)])
}

fn part(project: &Project, flags: &str) -> Value {
    project.run(&format!("graph --format json {flags}")).json()
}

#[test]
fn a_focus_draws_an_address_and_its_neighbours() {
    let project = chain();
    let inside = "module.m.data.x.first module.m.x.last";
    for (flags, nodes) in [
        ("--focus x.b", "x.a x.b x.c".to_owned()),
        ("--focus x.b[0] --depth 0", "x.b".to_owned()),
        (
            "--focus x.b --depth 99",
            format!("{inside} x.a x.b x.c x.d"),
        ),
        ("--focus module.m", format!("{inside} x.c x.d")),
        (
            "--focus module.m[\"k\"].data.x.first",
            format!("{inside} x.c"),
        ),
        ("--focus x.d", "module.m.x.last x.d".to_owned()),
    ] {
        let nodes = Vec::from_iter(nodes.split(' '));
        assert_eq!(part(&project, flags)["nodes"], json!(nodes), "{flags}");
    }
}

#[test]
fn an_order_through_what_is_left_out_is_drawn_in_every_format() {
    let (project, flags) = (chain(), "--focus x.a --focus x.d --depth 0");
    assert_eq!(part(&project, flags)["edges"], json!([["x.d", "x.a"]]));
    assert_eq!(
        project.run(&format!("graph {flags}")).stdout,
        "flowchart LR\n  n0[\"x.a\"]\n  n1[\"x.d\"]\n  n0 --> n1\n"
    );
    let dot = project.run(&format!("graph {flags} --format dot")).stdout;
    assert!(dot.contains("\"x.a\" -> \"x.d\";") && !dot.contains("x.b"));
}

#[test]
fn what_a_block_refers_to_or_should_wait_for_is_its_neighbour() {
    let project = faulty(&["."]);
    let more = "resource \"x\" \"a\" { input = aws_iam_role.app.id }\n\
                resource \"x\" \"b\" { input = [aws_iam_role.app.id, x.a.id] }\n";
    project.checkout.write(&[("more.tf", more)]);
    let referring = part(&project, "--focus x.b");
    assert_eq!(
        referring["nodes"],
        json!(["aws_iam_role.app", "x.a", "x.b"])
    );
    assert_eq!(referring["missing"], json!([]));
    assert_eq!(
        part(&project, "--focus aws_iam_role_policy.app")["missing"],
        json!([["aws_iam_role_policy.app", "aws_iam_role.app"]])
    );
}

#[test]
fn a_wrong_address_gets_a_guess_and_no_drawing() {
    let project = chain();
    for (address, words) in [
        ("x.sibilng", "did you mean `x.sibling`?"),
        ("x.first", "did you mean `module.m.data.x.first`?"),
        ("aws_vpc.main", "or module `aws_vpc.main`\n"),
        ("module.remote", "`module.remote` has no resource"),
        ("module.remote.x.y", "`module.remote` has no resource"),
    ] {
        let run = project.run(&format!("graph --focus x.a --focus {address}"));
        assert!(
            run.status == 2 && run.stdout.is_empty() && run.stderr.contains(words),
            "{run:?}"
        );
    }
}
