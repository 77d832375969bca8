//! Inputs that Terraform is given and firstapply cannot see, as in a pipeline.

pub const DECLARATIONS: &str = r#"variable "is_on" { type = bool }
variable "is_off" { type = bool }
variable "name" { type = string }
variable "size" { type = number }
variable "names" { type = list(string) }
variable "tags" { type = map(string) }
"#;

pub fn variables() -> Vec<(&'static str, String)> {
    let variables = [
        ("TF_VAR_is_on", "true"),
        ("TF_VAR_is_off", "false"),
        ("TF_VAR_name", "app"),
        ("TF_VAR_size", "2"),
        ("TF_VAR_names", r#"["b", "a"]"#),
        ("TF_VAR_tags", r#"{ team = "a" }"#),
    ];
    variables
        .map(|(name, value)| (name, value.to_owned()))
        .into()
}
