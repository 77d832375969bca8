//! The commands of a script that apply only some blocks.

use super::patterns::patterns;

patterns! {
    APPLY = r"(?-u:\bapply\b)";
    COMMAND_END = r"[;\n]|&&|\|\|";
    FULL_APPLY = r"^\s*(?:terraform|tofu)\s[^#]*(?-u:\bapply\b)";
    INSTANCE_KEY = r"\[[^\]\n]*\]";
    OTHER_FOLDER = r"-chdir|(?-u:\b)(?:cd|pushd) ";
    TARGET_FLAG = r#"[\s"']--?target"#;
    TARGET = r#"[\s"']--?target[\s="'\\]+([\w-]+(?:\.[\w-]+)+)"#;
}

/// The addresses that each `apply -target` names, without their instance keys. An apply of
/// everything has none, and is left out where it may be that of another root.
pub fn stages_in(script: &str) -> Vec<Vec<String>> {
    if !script.contains("-target") {
        return Vec::new();
    }
    let script = script.replace('\r', "").replace("\\\n", " ");
    let is_run = |line: &&str| !line.trim_start().starts_with('#');
    let commands = (script.lines().filter(is_run)).flat_map(|line| COMMAND_END.split(line));
    let applies = commands.filter(|it| APPLY.is_match(it) && !it.contains("-destroy"));
    let has_one_root = !OTHER_FOLDER.is_match(&script);
    let stage_of = |command: &str| {
        let command = INSTANCE_KEY.replace_all(command, "");
        let targets = Vec::from_iter(TARGET.captures_iter(&command).map(|it| it[1].to_owned()));
        // A target that we cannot read may be any block.
        let is_read = targets.len() == TARGET_FLAG.find_iter(&command).count();
        (is_read && (!targets.is_empty() || (has_one_root && FULL_APPLY.is_match(&command))))
            .then_some(targets)
    };
    applies.filter_map(stage_of).collect()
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
    fn an_apply_in_another_folder_is_no_stage() {
        let script = "terraform -chdir=net apply\nterraform apply -target=module.alb-target-group";
        assert_eq!(stages_in(script), [["module.alb-target-group"]]);
    }

    #[test]
    fn only_an_apply_that_creates_is_a_stage() {
        let script = "terraform plan -target=a.b; terraform apply\n# terraform apply -target=a.b\n\
                      terraform apply -destroy -target=a.b\nterraform apply -target=$BLOCK";
        assert_eq!(stages_in(script), [Vec::<String>::new()]);
    }
}
