//! An example is judged by its first apply, with the values that it comes with.

use super::broken::tests_beyond_defaults;
use super::is_example;
use crate::analysis::analyser::Analyser;
use crate::analysis::placing::Placed;
use crate::rules::Excuse;

pub fn excuse(head: &Analyser, new: &mut [&mut Placed]) {
    for placed in new {
        if tests_beyond_defaults(placed).is_some()
            && placed.finding.environments.is_empty()
            && is_example(head, &placed.finding.module)
            && placed.roots().all(|root| is_example(head, root))
        {
            placed.excuse(head.options.settings, Excuse::InputsNobodyGives);
        }
    }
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
}
