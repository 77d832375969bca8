//! Random Terragrunt repositories whose modules need no provider, and give back what they get.

use std::collections::BTreeMap;
use std::fmt;

use fastrand::Rng;

use crate::terraform::tree::folder_of;

/// Each with its type and default.
const VARIABLES: [(&str, &str, &str); 7] = [
    ("text", "type = string", "\"unset\""),
    ("size", "type = number", "0"),
    ("flag", "type = bool", "false"),
    ("names", "type = list(string)", "[]"),
    ("tags", "type = map(string)", "{}"),
    ("settings", "type = any", "\"unset\""),
    ("untyped", "", "\"unset\""),
];

/// Strings that any of Terragrunt's files can work out.
const TEXTS: [&str; 15] = [
    "\"plain\"",
    "\"quote \\\" é $${x}\"",
    "get_terragrunt_dir()",
    "basename(dirname(get_terragrunt_dir()))",
    "get_original_terragrunt_dir()",
    "get_repo_root()",
    "get_path_from_repo_root()",
    "get_path_to_repo_root()",
    "find_in_parent_folders(\"data.yaml\")",
    "find_in_parent_folders(\"absent.hcl\", \"fallback\")",
    "yamldecode(file(\"data.yaml\")).place",
    "yamldecode(file(find_in_parent_folders(\"data.yaml\"))).place",
    "fileexists(\"root.hcl\") ? \"beside\" : \"below\"",
    "read_terragrunt_config(\"absent.hcl\", { locals = { name = \"none\" } }).locals.name",
    "jsondecode(read_tfvars_file(\"${get_repo_root()}/shared.tfvars\")).text",
];
const INCLUDE_PATHS: [&str; 3] = [
    "path_relative_to_include",
    "path_relative_from_include",
    "get_parent_terragrunt_dir",
];
const FAILING: [&str; 6] = [
    "local.absent",
    "var.text",
    "file(\"absent.txt\")",
    "find_in_parent_folders(\"absent.hcl\")",
    "read_terragrunt_config(\"absent.hcl\").locals.name",
    "yamldecode(file(\"data.yaml\")).absent",
];

pub struct Layout {
    pub files: BTreeMap<String, String>,
    /// In an order in which they can be applied.
    pub units: Vec<String>,
}

impl fmt::Display for Layout {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut shown = (self.files.iter()).filter(|(path, _)| !path.ends_with(".yaml"));
        shown.try_for_each(|(path, text)| write!(out, "## {path}\n{text}"))
    }
}

struct Writer {
    rng: Rng,
    files: BTreeMap<String, String>,
}

pub fn random(seed: u64) -> Layout {
    let mut writer = Writer {
        rng: Rng::with_seed(seed),
        files: BTreeMap::new(),
    };
    for folder in ["modules/a", "modules/b"] {
        writer.module(folder);
    }
    writer.write("shared.tfvars", "text = \"shared\"\nsize = 77\n".to_owned());
    let mut texts = strings(&TEXTS);
    let env = writer.locals(&mut texts) + &writer.inputs(&texts, true);
    writer.write("live/prod/env.hcl", env);
    let root = *writer.pick(&["root.hcl", "terragrunt.hcl"]);
    writer.included(&format!("live/{root}"));
    writer.included("live/_common/app.hcl");

    let mut units: Vec<String> = Vec::new();
    for name in ["one", "two", "three"] {
        let folder = format!("live/prod/{}{name}", writer.pick(&["", "eu/"]));
        writer.unit(&folder, root, &units);
        units.push(folder);
    }
    let files = writer.files;
    Layout { files, units }
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| (*text).to_owned()).collect()
}

/// What units, and the files that they include, can work out.
fn texts_of_units() -> Vec<String> {
    let mut texts = strings(&TEXTS);
    let env = "read_terragrunt_config(find_in_parent_folders(\"env.hcl\"))";
    texts.extend(["locals.name", "locals.label", "inputs.text"].map(|it| format!("{env}.{it}")));
    texts
}

impl Writer {
    fn pick<'c, T>(&mut self, choices: &'c [T]) -> &'c T {
        &choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    /// Each folder has a data file of its own, which shows where a relative path starts.
    fn write(&mut self, path: &str, text: String) {
        let folder = folder_of(path);
        let data = format!("{folder}/data.yaml");
        let data = data.trim_start_matches('/').to_owned();
        self.files.insert(data, format!("place: in {folder}\n"));
        self.files.insert(path.to_owned(), text);
    }

    fn module(&mut self, folder: &str) {
        let mut code = format!("output \"folder\" {{ value = \"{folder}\" }}\n");
        let mut got = String::new();
        for (name, declared, default) in VARIABLES {
            code += &format!("variable \"{name}\" {{\n{declared}\ndefault = {default}\n}}\n");
            got += &format!("{name} = var.{name}, ");
        }
        code += &format!("output \"got\" {{ value = {{ {got} }} }}\n");
        self.write(&format!("{folder}/main.tf"), code);
        self.automatic_values(folder);
    }

    fn automatic_values(&mut self, folder: &str) {
        for name in ["terraform.tfvars", "a.auto.tfvars"] {
            if self.one_in(6) {
                let (path, key) = (format!("{folder}/{name}"), self.pick(&["text", "untyped"]));
                self.write(&path, format!("{key} = \"{path}\"\n"));
            }
        }
    }

    fn text(&mut self, texts: &[String]) -> String {
        if self.one_in(250) {
            return (*self.pick(&FAILING)).to_owned();
        }
        // The later ones are those of this file alone.
        let start = self.rng.usize(..texts.len());
        self.pick(&texts[start..]).clone()
    }

    fn locals(&mut self, texts: &mut Vec<String>) -> String {
        let (name, label) = (self.text(texts), self.text(texts));
        texts.extend(strings(&["local.name", "local.label"]));
        format!("locals {{\n  label = \"${{local.name}}-${{{label}}}\"\n  name = {name}\n}}\n")
    }

    fn inputs(&mut self, texts: &[String], sets_text: bool) -> String {
        let mut entries = Vec::new();
        for name in VARIABLES
            .map(|(name, ..)| name)
            .into_iter()
            .chain(["stray"])
        {
            if self.one_in(2) && !(sets_text && name == "text") {
                continue;
            }
            let (text, key) = (self.text(texts), self.pick(&["a", "b"]));
            let value = match name {
                "size" => (*self.pick(&["1", "2.5", "\"3\""])).to_owned(),
                "flag" => (*self.pick(&["true", "\"true\"", "false"])).to_owned(),
                "names" => format!("[{text}, 1]"),
                "tags" => format!("{{ {key} = {text} }}"),
                "settings" => format!("{{ {key} = {{ list = [{text}], {key} = true }} }}"),
                "untyped" if self.one_in(3) => "7".to_owned(),
                _ => text,
            };
            entries.push(format!("  {name} = {value}\n"));
        }
        let (first, rest) = entries.split_at(self.rng.usize(..=entries.len()));
        if self.one_in(3) {
            return format!(
                "inputs = merge({{\n{}}}, {{\n{}}})\n",
                first.concat(),
                rest.concat()
            );
        }
        format!("inputs = {{\n{}}}\n", entries.concat())
    }

    fn extra_arguments(&mut self) -> String {
        if !self.one_in(3) {
            return String::new();
        }
        let label = self.pick(&["first", "second"]);
        let commands = self.pick(&[
            "get_terraform_commands_that_need_vars()",
            "[\"plan\", \"apply\"]",
            "[\"destroy\"]",
        ]);
        let argument = self.pick(&[
            "arguments = [\"-var\", \"text=a=b\"]",
            "arguments = [\"-var=names=[\\\"flag\\\"]\", \"-lock=false\"]",
            "arguments = [\"-var-file=${get_repo_root()}/shared.tfvars\"]",
            "required_var_files = [find_in_parent_folders(\"shared.tfvars\")]",
            "optional_var_files = [\"${get_terragrunt_dir()}/own.tfvars\"]",
            "env_vars = { TF_VAR_text = \"environment\", OTHER = \"1\" }",
        ]);
        format!(
            "  extra_arguments \"{label}\" {{\n    commands = {commands}\n    {argument}\n  }}\n"
        )
    }

    fn generate(&mut self, texts: &[String]) -> String {
        if !self.one_in(5) {
            return String::new();
        }
        format!(
            "generate \"values\" {{\n  path = \"z.auto.tfvars\"\n  if_exists = \"overwrite\"\n  \
             disable = {}\n  contents = \"untyped = ${{jsonencode({})}}\"\n}}\n",
            self.one_in(4),
            self.text(texts),
        )
    }

    fn included(&mut self, path: &str) {
        let mut texts = texts_of_units();
        texts.extend(INCLUDE_PATHS.map(|function| format!("{function}()")));
        let source = self.pick(&["", "  source = \"${get_repo_root()}/modules//b\"\n"]);
        let mut text = self.locals(&mut texts);
        text += &format!("terraform {{\n{source}{}}}\n", self.extra_arguments());
        text += &self.generate(&texts);
        text += &self.inputs(&texts, true);
        self.write(path, text);
    }

    fn unit(&mut self, folder: &str, root: &str, earlier: &[String]) {
        let up = "../".repeat(folder.split('/').count());
        let (mut text, mut texts, mut has_source) = (String::new(), texts_of_units(), false);
        let root_path = format!("find_in_parent_folders(\"{root}\")");
        let app_path = format!("\"{up}live/_common/app.hcl\"");
        let includes = [
            ("root", root_path, root),
            ("app", app_path, "_common/app.hcl"),
        ];
        for (label, path, file) in &includes[..self.rng.usize(..=2)] {
            let strategy = self.pick(&["shallow", "deep", "deep", "no_merge"]);
            let is_exposed = self.one_in(2);
            text += &format!(
                "include \"{label}\" {{\n  path = {path}\n  expose = {is_exposed}\n  \
                 merge_strategy = \"{strategy}\"\n}}\n"
            );
            has_source |=
                *strategy != "no_merge" && self.files[&format!("live/{file}")].contains("source");
            texts.extend(INCLUDE_PATHS.map(|function| format!("{function}(\"{label}\")")));
            if is_exposed {
                texts.extend(
                    ["locals.label", "inputs.text"].map(|it| format!("include.{label}.{it}")),
                );
            }
        }
        text += &self.locals(&mut texts);
        let source = match self.rng.u8(..5) {
            0 => format!("  source = \"{up}modules//a\"\n"),
            1 => format!("  source = \"{up}modules/b\"\n"),
            2 => "  source = \"${get_path_to_repo_root()}//modules/a\"\n".to_owned(),
            _ => String::new(),
        };
        if source.is_empty() && !has_source {
            self.module(folder);
        }
        text += &format!("terraform {{\n{source}{}}}\n", self.extra_arguments());
        if !earlier.is_empty() && !self.one_in(3) {
            let flag = self.pick(&["", "", "skip_outputs = true", "enabled = false"]);
            text += &format!(
                "dependency \"other\" {{\n  config_path = \"{up}{}\"\n  {flag}\n  \
                 mock_outputs = {{ got = {{ text = \"mock\" }} }}\n}}\n",
                self.pick(earlier)
            );
            texts.push("dependency.other.outputs.got.text".to_owned());
        }
        text += &self.generate(&texts);
        text += &self.inputs(&texts, false);
        self.write(&format!("{folder}/terragrunt.hcl"), text);
        self.automatic_values(folder);
        if self.one_in(2) {
            self.write(&format!("{folder}/own.tfvars"), "size = 9\n".to_owned());
        }
    }
}
