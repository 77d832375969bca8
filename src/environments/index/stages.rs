//! The commands of a script that apply only some blocks.

use super::patterns::patterns;

patterns! {
    APPLY = r"(?-u:\bapply\b)";
    COMMAND_END = r"[;\n]|&&|\|\|";
    INSTANCE_KEY = r"\[[^\]\n]*\]";
    TARGET = r#"[\s"']--?target[\s="'\\]+([\w-]+(?:\.[\w-]+)+)"#;
}

/// The addresses that each `apply -target` names, without their instance keys.
pub fn stages_in(script: &str) -> Vec<Vec<String>> {
    if !script.contains("-target") {
        return Vec::new();
    }
    let script = script.replace('\r', "").replace("\\\n", " ");
    let is_run = |line: &&str| !line.trim_start().starts_with('#');
    let commands = (script.lines().filter(is_run)).flat_map(|line| COMMAND_END.split(line));
    let applies = commands.filter(|it| APPLY.is_match(it) && !it.contains("-destroy"));
    let targets_of = |command: &str| {
        let command = INSTANCE_KEY.replace_all(command, "");
        Vec::from_iter(TARGET.captures_iter(&command).map(|it| it[1].to_owned()))
    };
    let stages = applies.map(targets_of);
    stages.filter(|targets| !targets.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_are_found_in_every_spelling() {
        let script = "$(TF) apply -target=module.a \\\r\n  --target 'aws_vpc.b[0]' && \
                      tofu apply -target module.c[\\\"${NAME}\\\"].aws_vpc.d";
        let expected = [vec!["module.a", "aws_vpc.b"], vec!["module.c.aws_vpc.d"]];
        assert_eq!(stages_in(script), expected);
    }

    #[test]
    fn only_an_apply_that_creates_is_a_stage() {
        let script = "terraform plan -target=a.b; terraform apply\n# terraform apply -target=a.b\n\
                      terraform apply -destroy -target=a.b\nterraform apply -target=$BLOCK";
        assert!(stages_in(script).is_empty());
    }
}
