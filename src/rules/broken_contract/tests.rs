use std::sync::Arc;

use crate::analysis::testing::{brief, fixed_file, review_of};
use crate::analysis::{Options, review};
use crate::settings::Settings;
use crate::terraform::tree::{ModuleFetcher, Overlay, RemoteModule};

/// Version 2 renames an input and an output, and changes a type.
struct Registry;

impl ModuleFetcher for Registry {
    fn fetch(&self, source: &str, version: Option<&str>) -> Result<RemoteModule, String> {
        let main = match version {
            Some("1.0.0") => {
                "variable \"name\" {}\nvariable \"zones\" { type = string }\noutput \"arn\" { value = 1 }\n"
            }
            _ => {
                "variable \"title\" { default = 1 }\nvariable \"zones\" { type = list(string) }\noutput \"id\" { value = 1 }\n"
            }
        };
        Ok(RemoteModule {
            tree: Arc::new(Overlay::of(&[("main.tf", main)])),
            folder: String::new(),
            label: format!("{source}@{version:?}"),
            private: false,
        })
    }
}

#[test]
fn a_new_major_version_is_one_comment_on_its_line() {
    let call = |version: &str| {
        let main = format!(
            "module \"m\" {{\n  source = \"acme/m/aws\"\n  version = \"{version}\"\n  name = \"a\"\n  zones = \"a\"\n}}\n\
             output \"arn\" {{\n  value = module.m.arn\n}}\n"
        );
        Overlay::of(&[("main.tf", &main)])
    };
    let settings = Settings::default();
    let options = Options {
        fetcher: Some(&Registry),
        ..Options::new(&settings)
    };
    let findings = review(&call("1.0.0"), &call("2.0.0"), options)
        .introduced
        .findings;
    assert_eq!(brief(&findings), ["error broken-contract main.tf:3"]);
    let mut lines: Vec<u32> = findings[0].related.iter().map(|place| place.line).collect();
    lines.sort_unstable();
    assert_eq!(lines, [4, 5, 8]);
}

#[test]
fn a_misspelt_input_is_mended_and_not_also_missing() {
    let call = "module \"m\" {\n  source = \"./m\"\n  regoin = 1\n}\n";
    let files = [("main.tf", call), ("m/main.tf", "variable \"region\" {}\n")];
    assert_eq!(
        fixed_file(&files, "main.tf"),
        call.replace("regoin", "region")
    );
}

#[test]
fn a_required_variable_is_missing_where_a_sibling_sets_it() {
    let base = [
        (
            "main.tf",
            "variable \"a\" {}\noutput \"a\" { value = var.a }\n",
        ),
        ("prod.tfvars", "a = 1\n"),
        ("qa.tfvars", "a = 2\n"),
    ];
    let change = [
        ("size.tf", "variable \"size\" {}\n"),
        ("qa.tfvars", "a = 2\nsize = 1\n"),
    ];
    assert_eq!(
        brief(&review_of(&base, &change).introduced.findings),
        ["error broken-contract size.tf:1 prod"]
    );

    let from_ci = [&change[..], &[("ci/run.sh", "export TF_VAR_size=1")]].concat();
    assert_eq!(review_of(&base, &from_ci).introduced.findings, []);
    let secret = [
        ("key.tf", "variable \"api_token\" {}\n"),
        ("qa.tfvars", "a = 2\napi_token = 1\n"),
    ];
    assert_eq!(review_of(&base, &secret).introduced.findings, []);
}

#[test]
fn a_renamed_input_gets_no_fix_that_may_invert_it_or_show_it() {
    let call = "module \"m\" {\n  source = \"./m\"\n  enable_backups = \"hunter2\"\n}\n";
    for (new, body) in [
        ("disable_backups", "default = 1"),
        ("enable_bakcups", "sensitive = true"),
    ] {
        let module = |name| format!("variable \"{name}\" {{\n  {body}\n}}\n");
        let base = [("main.tf", call), ("m/main.tf", &module("enable_backups"))];
        let findings = review_of(&base, &[("m/main.tf", &module(new))])
            .introduced
            .findings;
        assert_eq!((findings.len(), &findings[0].fix), (1, &None));
        assert_eq!(
            format!("{findings:?}").contains("hunter2"),
            new == "disable_backups"
        );
    }
}

#[test]
fn a_value_for_a_renamed_variable_is_a_warning() {
    let main = "variable \"db_size\" { default = 20 }\noutput \"o\" { value = var.db_size }\n";
    let base = [("main.tf", main), ("prod.tfvars", "db_size = 500\n")];
    let review = review_of(&base, &[("main.tf", &main.replace("db_", "database_"))]);
    assert_eq!(
        brief(&review.introduced.findings),
        ["warning broken-contract main.tf:1 prod"]
    );
}

#[test]
fn a_module_that_is_moved_away_breaks_its_callers() {
    let base = [
        ("main.tf", "module \"m\" {\n  source = \"./m\"\n}\n"),
        ("m/main.tf", "variable \"a\" { default = 1 }"),
    ];
    let review = review_of(&base, &[("m/main.tf", ""), ("n/main.tf", base[1].1)]);
    assert_eq!(
        brief(&review.introduced.findings),
        ["error broken-contract main.tf:2"]
    );
}
