//! Random webs of resources, lookups, locals and modules. Each refers only to earlier ones, so none has a cycle.

use fastrand::Rng;

use crate::pick;
use crate::workspace::Files;

const MAX_DEPTH: usize = 2;

/// Every name that is made up starts with `prefix`.
pub fn web(seed: u64, prefix: &str) -> Files {
    let mut files = Files::new();
    write_module(&mut Rng::with_seed(seed), prefix, "", &mut files);
    files
}

/// What the later blocks of a module may mention.
#[derive(Default)]
struct Earlier {
    values: Vec<String>,
    depends_on_entries: Vec<String>,
}

impl Earlier {
    fn value(&self, rng: &mut Rng) -> String {
        let mut parts = rng.choose_multiple(self.values.iter().cloned(), 2);
        parts.truncate(rng.usize(..=2));
        match (&parts[..], rng.u8(..4)) {
            ([a, b], 0) => format!("true ? jsonencode({a}) : jsonencode({b})"),
            ([a, b], 1) => format!("[for part in [{a}] : {b}]"),
            ([a], 0) => format!("{{ key = {a} }}"),
            _ => format!("[{}]", parts.join(", ")),
        }
    }

    fn depends_on(&self, rng: &mut Rng) -> String {
        let count = pick(rng, &[0, 0, 0, 1, 1, 2]);
        match rng.choose_multiple(self.depends_on_entries.iter().cloned(), count)[..] {
            [] => String::new(),
            ref entries if rng.bool() => format!("  depends_on = [{}]\n", entries.join(", ")),
            ref entries => format!(
                "\n  depends_on = [\n    {},\n  ]\n",
                entries.join(",\n    ")
            ),
        }
    }

    /// A block's `count` or `for_each`, and the keys that pick one instance.
    fn repetition(&self, rng: &mut Rng) -> (String, &'static [&'static str]) {
        match rng.u8(..6) {
            0 => ("  count = 2\n".into(), &["[0]", "[1]", "[1 - 1]"]),
            1 => (
                format!("  count = length([{}])\n", self.value(rng)),
                &["[0]"],
            ),
            2 => (
                "  for_each = toset([\"a\", \"b\"])\n".into(),
                &["[\"a\"]", "[lower(\"B\")]"],
            ),
            _ => (String::new(), &[""]),
        }
    }

    fn add(&mut self, rng: &mut Rng, address: &str, keys: &[&str], attributes: &[String]) {
        self.values.extend(
            attributes
                .iter()
                .map(|attribute| format!("{address}{}.{attribute}", pick(rng, keys))),
        );
        if rng.u8(..4) == 0 {
            self.values.push(address.to_owned());
        }
        if keys[0] == "[0]" {
            self.values.push(format!("{address}[*].{}", attributes[0]));
        }
        self.depends_on_entries
            .push(format!("{address}{}", pick(rng, &["", "", keys[0]])));
    }
}

fn write_module(rng: &mut Rng, prefix: &str, folder: &str, files: &mut Files) {
    let depth = folder.matches('/').count();
    let (mut blocks, mut earlier) = (Vec::new(), Earlier::default());
    let [inputs, outputs] = ["in", "out"].map(|word| [0, 1].map(|n| format!("{prefix}{word}{n}")));
    for name in inputs.iter().filter(|_| depth > 0) {
        blocks.push(format!("variable \"{name}\" {{}}"));
        earlier.values.push(format!("var.{name}"));
    }
    for n in 0..if depth == 0 { 12 } else { rng.usize(1..6) } {
        let name = format!("{prefix}{n}");
        let ((repetition, keys), depends_on) = (earlier.repetition(rng), earlier.depends_on(rng));
        let value = earlier.value(rng);
        match rng.u8(..10) {
            0 | 1 => {
                blocks.push(format!("locals {{\n  {name} = {value}\n}}"));
                earlier.values.push(format!("local.{name}"));
                earlier.depends_on_entries.push(format!("local.{name}"));
            }
            2 | 3 if depth < MAX_DEPTH => {
                write_module(rng, prefix, &format!("{folder}{name}/"), files);
                let arguments = format!(
                    "  {} = {value}\n  {} = {}\n",
                    inputs[0],
                    inputs[1],
                    earlier.value(rng)
                );
                let source = format!("  source = \"./{name}\"\n");
                blocks.push(format!(
                    "module \"{name}\" {{\n{source}{repetition}{arguments}{depends_on}}}"
                ));
                earlier.add(rng, &format!("module.{name}"), keys, &outputs);
            }
            4 => {
                let body = format!(
                    "{repetition}  backend = \"local\"\n  defaults = {{ key = {value} }}\n{depends_on}"
                );
                blocks.push(format!(
                    "data \"terraform_remote_state\" \"{name}\" {{\n{body}}}"
                ));
                earlier.add(
                    rng,
                    &format!("data.terraform_remote_state.{name}"),
                    keys,
                    &["outputs".into()],
                );
            }
            kind => {
                let argument = match kind {
                    5 => format!(
                        "  provisioner \"local-exec\" {{\n    command = jsonencode({value})\n  }}\n"
                    ),
                    6 => format!("  triggers_replace = {value}\n"),
                    _ => format!("  input = {value}\n"),
                };
                blocks.push(format!("resource \"terraform_data\" \"{name}\" {{\n{repetition}{argument}{depends_on}}}"));
                earlier.add(rng, &format!("terraform_data.{name}"), keys, &["id".into()]);
            }
        }
    }
    for name in &outputs {
        blocks.push(format!(
            "output \"{name}\" {{\n  value = {}\n{}}}",
            earlier.value(rng),
            earlier.depends_on(rng)
        ));
    }
    files.insert(format!("{folder}main.tf"), blocks);
}
