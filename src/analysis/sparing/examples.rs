//! An example is judged by its first apply, with the values that it comes with.

use super::broken::tests_beyond_defaults;
use super::is_example;
use crate::analysis::analyser::Analyser;
use crate::analysis::placing::Placed;
use crate::environments::is_example_file;
use crate::rules::Excuse;
use crate::terraform::tree::{file_name, files_under, folder_of};

pub fn excuse(head: &Analyser, new: &mut [&mut Placed]) {
    for placed in new {
        let folder = &placed.finding.module;
        if placed.failing_inputs.is_some()
            && placed.finding.environments.is_empty()
            && is_example(head, folder)
            && placed.roots().all(|root| is_example(head, root))
            && (tests_beyond_defaults(placed).is_some() || has_sample_values(head, folder))
        {
            placed.excuse(head.options.settings, Excuse::InputsNobodyGives);
        }
    }
}

/// Its reader is to use a file such as `example.tfvars`, and not the defaults.
fn has_sample_values(head: &Analyser, folder: &str) -> bool {
    let all = head.loader.tree.files();
    let own = files_under(&all, folder)
        .iter()
        .filter(|it| folder_of(&it.path) == folder);
    own.map(|it| file_name(&it.path))
        .any(|name| name.contains("tfvars") && is_example_file(name))
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::review_of;
    use crate::finding::Severity::{Error, Note};

    #[test]
    fn an_example_is_judged_with_its_own_values() {
        let with = |folder: &str, condition: &str, values: &str| {
            let pet = format!(
                "variable \"on\" {{ default = true }}\n\
                 resource \"random_pet\" \"a\" {{ count = {condition} ? 1 : 0 }}\n"
            );
            let [main, tfvars, id] =
                ["main.tf", "terraform.tfvars", "id.tf"].map(|it| format!("{folder}/{it}"));
            let mut base = vec![(&*main, &*pet)];
            if !values.is_empty() {
                base.push((&tfvars, values));
            }
            let index = "output \"id\" {\n  value = random_pet.a[0].id\n}\n";
            review_of(&base, &[(&id, index)]).introduced.findings[0].severity
        };
        assert_eq!(with("examples/a", "var.on", ""), Note);
        assert_eq!(with("examples/a", "var.on", "on = false\n"), Error);
        assert_eq!(with("examples/a", "!var.on", ""), Error);
        assert_eq!(with("modules/a", "var.on", ""), Error);
    }

    #[test]
    fn an_example_with_a_file_of_sample_values_is_not_judged_with_its_defaults() {
        let main = "variable \"on\" { default = false }\n\
                    resource \"random_pet\" \"a\" { count = var.on ? 1 : 0 }\n";
        let index = (
            "examples/a/id.tf",
            "output \"id\" {\n  value = random_pet.a[0].id\n}\n",
        );
        let with = |values: &str| {
            let base = [("examples/a/main.tf", main), (values, "on = true\n")];
            review_of(&base, &[index]).introduced.findings[0].severity
        };
        assert_eq!(with("examples/a/example.tfvars"), Note);
        assert_eq!(with("examples/a/terraform.tfvars.sample"), Note);
        assert_eq!(with("examples/b/example.tfvars"), Error);
    }
}
