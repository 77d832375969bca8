use crate::analysis::testing::{brief, findings_of, review_of};

const BACKEND: (&str, &str) = ("backend.tf", "terraform {\n  backend \"s3\" {}\n}\n");

fn output(value: &str) -> String {
    format!("output \"o\" {{\n  value = {value}\n}}\n")
}

#[test]
fn a_missing_file_counts_only_if_nothing_may_make_it() {
    let found = |path: &str, more: (&str, &str)| {
        let main = output(&format!("file(\"{path}\")"));
        findings_of(&[BACKEND, ("main.tf", &main), more]).len()
    };
    let nothing = ("notes.txt", "");
    assert_eq!(found("policy.json", nothing), 1);
    assert_eq!(found("policy.json", (".gitignore", "*.json")), 0);
    assert_eq!(
        found("policy.json", ("ci/fetch.sh", "curl -o policy.json $URL")),
        0
    );
    assert_eq!(
        found(
            "policy.json",
            (
                "made.tf",
                "resource \"local_file\" \"a\" { filename = \"policy.json\" }"
            )
        ),
        0
    );
    for path in [
        "lambda.zip",
        "secrets/db.json",
        "../outside.json",
        "/etc/hosts.txt",
        "~/a.txt",
    ] {
        assert_eq!(found(path, nothing), 0, "{path}");
    }
}

#[test]
fn a_default_that_fails_matters_where_somebody_relies_on_it() {
    let variable = "variable \"name\" {\n  type = string\n  default = null\n}\n";
    let uses = output("\"a-${var.name}\"");
    let library = [("variables.tf", variable), ("main.tf", &uses)];
    assert_eq!(
        brief(&findings_of(&library)),
        ["note failing-expression main.tf:2"]
    );

    let review = review_of(&library[..1], &library[1..]);
    assert_eq!(
        brief(&review.introduced.findings),
        ["warning failing-expression main.tf:2"]
    );

    // Its users have to set it already.
    let again = uses.replace("\"o\"", "\"p\"");
    let review = review_of(&library, &[("more.tf", &again)]);
    assert_eq!(
        brief(&review.introduced.findings),
        ["note failing-expression more.tf:2"]
    );
}

#[test]
fn a_declared_type_is_followed_through_a_loop() {
    let main = "variable \"apps\" {\n  type = list(object({ name = string, size = number }))\n}\n\
                resource \"terraform_data\" \"a\" {\n  for_each = { for app in var.apps : app.name => app if app.size > 0 }\n  \
                input = [each.value.sise, each.value.sise, try(each.value.zone, 1), lookup(each.value, \"zone\", 1)]\n}\n";
    let findings = findings_of(&[("main.tf", main)]);
    assert_eq!(brief(&findings), ["warning broken-reference main.tf:6"]);
    assert!(findings[0].advice.starts_with("If you mean `size`"));
}

#[test]
fn what_an_unknown_test_may_guard_is_left_alone() {
    let main = "variable \"on\" {}\nlocals {\n  none = []\n}\n".to_owned()
        + &output("var.on ? local.none[0] : 1");
    assert_eq!(findings_of(&[BACKEND, ("main.tf", &main)]), []);
}

#[test]
fn a_value_that_is_named_like_a_secret_is_hidden() {
    for (name, code, is_shown) in [
        ("api_key", "base64decode(var.api_key)", false),
        ("key", "base64decode(var.key)", false),
        ("db_password", "{}[var.db_password]", false),
        ("token", "[for it in [var.token] : tonumber(it)]", false),
        (
            "a",
            "[for b in [{ c = { key = var.a } }] : tonumber(b.c.key)]",
            false,
        ),
        ("stage", "[for it in [var.stage] : tonumber(it)]", true),
        ("stage", "{}[var.stage]", true),
        (
            "stage",
            "[for each in [{ key = var.stage }] : {}[each.key]]",
            true,
        ),
    ] {
        let main = format!("variable \"{name}\" {{}}\n{}", output(code));
        let values = format!("{name} = \"hunter2!\"\n");
        let findings = findings_of(&[BACKEND, ("main.tf", &main), ("terraform.tfvars", &values)]);
        assert_eq!(findings[0].message.contains("hunter2"), is_shown, "{code}");
    }
}

#[test]
fn a_loop_that_fails_stands_at_the_value_that_changed() {
    let in_block = "resource \"a_b\" \"c\" {\n  dynamic \"d\" {\n    for_each = var.ports\n    \
                    content {\n      e = [for it in [d.value] : tonumber(it)]\n    }\n  }\n}\n";
    for main in [&output("[for it in var.ports : tonumber(it)]"), in_block] {
        let base = [
            BACKEND,
            ("main.tf", main),
            ("variables.tf", "variable \"ports\" {}\n"),
            ("terraform.tfvars", "ports = [\"1\"]\n"),
        ];
        let review = review_of(&base, &[("terraform.tfvars", "ports = [\"x\"]\n")]);
        let places = review.introduced.findings.iter().map(|it| &it.place.file);
        assert_eq!(Vec::from_iter(places), ["terraform.tfvars"], "{main}");
    }
}
