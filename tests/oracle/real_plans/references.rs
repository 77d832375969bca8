//! Random templates in which resources, locals, data sources and modules read each other. Every value is a string.

use fastrand::Rng;

use super::change::Change;
use super::template;
use crate::pick;

const MAX_MODULE_DEPTH: usize = 2;
const MAX_EXPRESSION_DEPTH: usize = 2;

/// Each list holds "a", so that a reader can count on that key.
const KEYS: &str = r#"<(["a", "b"]|["a", "b", "c"]|["b", "a"]|["a", "c"]|["c", "a", "b"]|["a"])>"#;

/// In these texts, each `VALUE` becomes a random expression.
const EXPRESSIONS: &[&str] = &[
    r#""x-${VALUE}""#,
    r#""${VALUE}/${VALUE}""#,
    r#""%{ if <(true|false)> }${VALUE}%{ endif }.""#,
    "<(upper|lower|md5|base64encode)>(VALUE)",
    "<(|tostring)>(VALUE)",
    "<(|sensitive)>(VALUE)",
    r#"format("%s-%s", VALUE, VALUE)"#,
    "jsonencode({ key = VALUE })",
    "(<(true|false)> ? VALUE : VALUE)",
    r#"(VALUE == "one" ? "yes" : "no")"#,
    "[VALUE, VALUE][<(0|1)>]",
    "{ a = VALUE, b = VALUE }.<(a|b)>",
    r#"lookup({ a = VALUE, b = VALUE }, "a", "none")"#,
    "merge({ a = VALUE }, { b = VALUE }).a",
    "tostring(length([VALUE, VALUE]))",
    r#"coalesce(VALUE, "none")"#,
    r#"try(VALUE, "none")"#,
    r#"join("-", <(compact|sort|distinct|flatten)>([VALUE, VALUE]))"#,
    r#"join("-", [for it in [VALUE, VALUE] : "${it}!"])"#,
    "element(concat([VALUE], [VALUE]), <(0|1|2)>)",
    r#"replace(VALUE, "one", "two")"#,
];

#[derive(Clone, Copy)]
struct Type {
    name: &'static str,
    arguments: &'static str,
    attributes: &'static [&'static str],
    /// The options for `ignore_changes`.
    ignorable: &'static str,
}

const RESOURCES: &[Type] = &[
    Type {
        name: "terraform_data",
        arguments: "input = VALUE",
        attributes: &["id", "input", "output"],
        ignorable: "[input]",
    },
    Type {
        name: "terraform_data",
        arguments: "input = VALUE\n  triggers_replace = VALUE",
        attributes: &["id", "input", "output", "triggers_replace"],
        ignorable: "[input]|[triggers_replace]",
    },
    Type {
        name: "terraform_data",
        arguments: "input = { a = VALUE, b = VALUE }",
        attributes: &["id", "input.a", "input.b", "output.a"],
        ignorable: r#"[input]|[input["a"]]|[input.b]"#,
    },
    Type {
        name: "null_resource",
        arguments: r#"triggers = { a = VALUE, b = VALUE<(|, c = "more")> }"#,
        attributes: &["id", "triggers.a", r#"triggers["b"]"#],
        ignorable: r#"[triggers]|[triggers["a"]]|[triggers["c"]]"#,
    },
    Type {
        name: "random_id",
        arguments: "byte_length = <(4|8)>\n  prefix = VALUE",
        attributes: &["id", "hex", "prefix"],
        ignorable: "[prefix]|[byte_length]",
    },
    Type {
        name: "random_pet",
        arguments: "separator = <(|\"-\"|\"_\")>\n  keepers = { a = VALUE }",
        attributes: &["id", "separator", "keepers.a"],
        ignorable: "[keepers]|[separator]",
    },
    Type {
        name: "random_string",
        arguments: "length = 12\n  special = <(|true|false|null)>\n  keepers = { a = VALUE }",
        attributes: &["result", "keepers.a"],
        ignorable: "[keepers]|[special]",
    },
    Type {
        name: "time_static",
        arguments: "triggers = { a = VALUE }",
        attributes: &["triggers.a"],
        ignorable: "[triggers]",
    },
    Type {
        name: "tls_private_key",
        arguments: "algorithm = <(\"ECDSA\"|\"ED25519\")>",
        attributes: &["id", "algorithm", "private_key_pem"],
        ignorable: "[algorithm]",
    },
];

const DATA_SOURCES: &[Type] = &[
    Type {
        name: "null_data_source",
        arguments: "inputs = { a = VALUE }",
        attributes: &["inputs.a", "outputs.a"],
        ignorable: "",
    },
    Type {
        name: "local_file",
        arguments: r#"filename = "${path.root}/motd.txt""#,
        attributes: &["content", "filename", "id"],
        ignorable: "",
    },
];

#[derive(Clone)]
struct Block {
    name: String,
    address: String,
    attributes: &'static [&'static str],
    is_resource: bool,
    may_repeat: bool,
}

impl Block {
    /// A choice that falls with the block's own: one instance, `count`, `for_each`, or a flag.
    fn by_repetition(&self, options: [&str; 4]) -> String {
        if self.may_repeat {
            format!("<{}_repeats({})>", self.name, options.join("|"))
        } else {
            options[0].to_owned()
        }
    }
}

/// A module so far. A declaration reads only earlier ones, so there is no cycle.
struct Module<'r> {
    rng: &'r mut Rng,
    /// The start of every name in it.
    prefix: String,
    depth: usize,
    blocks: Vec<Block>,
    /// Its locals and variables.
    names: Vec<String>,
    /// The test that turns a block on.
    flag: &'static str,
    text: String,
    children: String,
}

pub fn generate(case: &str, rng: &mut Rng) -> Change {
    let mut root = Module::new(rng, "@".into(), 0);
    if root.rng.u8(..3) == 0 {
        root.names.push("var.name".into());
        root.flag = "<(var.is_on|var.is_on|var.is_off|true)>";
    }
    root.declare_some(5);
    let text = root.text + &root.children;
    template::expand(&text, case, rng)
}

impl<'r> Module<'r> {
    fn new(rng: &'r mut Rng, prefix: String, depth: usize) -> Self {
        Self {
            rng,
            prefix,
            depth,
            blocks: Vec::new(),
            names: Vec::new(),
            flag: "<(true|true|false)>",
            text: String::new(),
            children: String::new(),
        }
    }

    fn declare_some(&mut self, count: usize) {
        for number in 0..count {
            let name = format!("{}_{number}", self.prefix);
            match self.rng.u8(..10) {
                0 if number > 0 => self.local(name),
                1 if number > 0 => self.data_source(name),
                2 | 3 if self.depth < MAX_MODULE_DEPTH => self.call(name),
                _ => self.resource(name),
            }
        }
    }

    fn local(&mut self, name: String) {
        let values = self.fill("{ a = VALUE, b = VALUE }", None);
        self.text += &format!("locals {{\n  {name} = {values}\n}}\n");
        self.names
            .extend(["a", "b"].map(|key| format!("local.{name}.{key}")));
    }

    fn data_source(&mut self, name: String) {
        let kind = pick(self.rng, DATA_SOURCES);
        let arguments = self.fill(kind.arguments, None);
        let depends_on = self.depends_on();
        self.text += &format!(
            "data \"{}\" \"{name}\" {{\n  {arguments}\n{depends_on}}}\n",
            kind.name
        );
        self.blocks.push(Block {
            address: format!("data.{}.{name}", kind.name),
            name,
            attributes: kind.attributes,
            is_resource: false,
            may_repeat: false,
        });
    }

    fn resource(&mut self, name: String) {
        let kind = pick(self.rng, RESOURCES);
        let (block, label) = self.start_block(name, kind.name, kind.attributes);
        let repetition = self.repetition(&block);
        let arguments = self.fill(kind.arguments, Some(&block));
        let lifecycle = self.lifecycle(kind);
        self.text += &format!(
            "resource \"{}\" \"{label}\" {{\n{repetition}  {arguments}\n{lifecycle}}}\n",
            kind.name
        );
        self.blocks.push(block);
    }

    fn call(&mut self, name: String) {
        let mut child = Module::new(self.rng, name.clone(), self.depth + 1);
        child.names = vec!["var.a".into(), "var.b".into()];
        child.declare_some(2);
        let interface = child.fill(
            "variable \"a\" {}\nvariable \"b\" {\n  type = string\n  default = <(\"one\"|\"two\")>\n}\n\
             output \"a\" {\n  value = VALUE\n}\noutput \"b\" {\n  value = VALUE\n}\n",
            None,
        );
        self.children += &format!(
            "## modules/{name}/main.tf\n{}{interface}{}",
            child.text, child.children
        );

        let folder = if self.depth == 0 { "./modules" } else { ".." };
        let source = format!("{folder}/{name}");
        let (block, label) = self.start_block(name, "module", &["a", "b"]);
        let repetition = self.repetition(&block);
        let arguments = self.fill("a = VALUE\n  b = <(|VALUE)>", Some(&block));
        let depends_on = self.depends_on();
        self.text += &format!(
            "module \"{label}\" {{\n  source = \"{source}\"\n{repetition}  {arguments}\n{depends_on}}}\n"
        );
        self.blocks.push(block);
    }

    /// The block and its label. Some have two labels to choose from, and perhaps a `moved` block from the other.
    fn start_block(
        &mut self,
        name: String,
        kind: &str,
        attributes: &'static [&'static str],
    ) -> (Block, String) {
        let mut label = name.clone();
        if self.rng.u8(..3) == 0 {
            label = format!("{name}<{name}_label(_x|_y)>");
            let other = format!("{name}<{name}_label(_y|_x)>");
            let moved = format!("moved {{\n  from = {kind}.{other}\n  to = {kind}.{label}\n}}\n");
            self.text += &format!("<(|{moved}|{moved})>");
        }
        let block = Block {
            name,
            address: format!("{kind}.{label}"),
            attributes,
            is_resource: kind != "module",
            may_repeat: self.rng.u8(..5) < 2,
        };
        (block, label)
    }

    fn repetition(&mut self, block: &Block) -> String {
        let name = &block.name;
        let keys = format!("locals {{\n  {name}_keys = {KEYS}\n}}\n");
        self.text += &block.by_repetition(["", &keys, &keys, ""]);
        block.by_repetition([
            "",
            &format!("  count = length(local.{name}_keys)\n"),
            &format!("  for_each = toset(local.{name}_keys)\n"),
            &format!("  count = {} ? 1 : 0\n", self.flag),
        ])
    }

    fn depends_on(&mut self) -> String {
        match self.rng.choice(&self.blocks) {
            Some(block) => format!("  depends_on = <(|[{}])>\n", block.address),
            None => String::new(),
        }
    }

    fn lifecycle(&mut self, kind: Type) -> String {
        let setting = match self.rng.u8(..8) {
            0 => "create_before_destroy = <(true|false)>".to_owned(),
            1 | 2 => format!("ignore_changes = <(all|[]|{})>", kind.ignorable),
            3 | 4 => format!("replace_triggered_by = [{}]", self.trigger()),
            _ => return String::new(),
        };
        format!("  lifecycle {{\n    {setting}\n  }}\n")
    }

    /// Terraform refuses a trigger that has no instance, so none is behind a flag.
    fn trigger(&mut self) -> String {
        let resources: Vec<&Block> = self.blocks.iter().filter(|it| it.is_resource).collect();
        let Some(target) = self.rng.choice(resources) else {
            return String::new();
        };
        let address = &target.address;
        if self.rng.u8(..3) == 0 {
            return target.by_repetition([address, address, address, ""]);
        }
        let attribute = format!(".{}", pick(self.rng, target.attributes));
        let end = pick(self.rng, &["", &attribute, &attribute]);
        let [one, first, keyed] = ["", "[0]", "[\"a\"]"].map(|key| format!("{address}{key}{end}"));
        target.by_repetition([&one, &first, &keyed, ""])
    }

    fn fill(&mut self, text: &str, within: Option<&Block>) -> String {
        self.fill_at(0, text, within)
    }

    fn fill_at(&mut self, depth: usize, text: &str, within: Option<&Block>) -> String {
        let mut pieces = text.split("VALUE");
        let mut filled = pieces.next().unwrap().to_owned();
        for piece in pieces {
            filled += &self.expression(depth, within);
            filled += piece;
        }
        filled
    }

    fn expression(&mut self, depth: usize, within: Option<&Block>) -> String {
        match (self.rng.u8(..12), within) {
            (0..=2, _) if depth < MAX_EXPRESSION_DEPTH => {
                let text = pick(self.rng, EXPRESSIONS);
                self.fill_at(depth + 1, text, within)
            }
            (3 | 4, Some(block)) if block.may_repeat => {
                let element = format!("local.{}_keys[count.index]", block.name);
                block.by_repetition(["\"a\"", &element, "each.key", "\"a\""])
            }
            (4..=6, _) if !self.names.is_empty() => pick(self.rng, &self.names),
            (..=9, _) if !self.blocks.is_empty() => self.read(),
            _ => r#"<("one"|"two"|"three")>"#.to_owned(),
        }
    }

    fn read(&mut self) -> String {
        let block = pick(self.rng, &self.blocks);
        let counted = [
            "BLOCK[0].NAME",
            r#"join(",", BLOCK[*].NAME)"#,
            "element(BLOCK[*].NAME, 1)",
            "tostring(length(BLOCK))",
        ];
        let keyed = [
            r#"BLOCK["a"].NAME"#,
            r#"join(",", [for it in BLOCK : it.NAME])"#,
            "values(BLOCK)[0].NAME",
            r#"join(",", keys(BLOCK))"#,
            r#"try(BLOCK["b"].NAME, "none")"#,
        ];
        let flagged = [
            r#"try(BLOCK[0].NAME, "none")"#,
            r#"join("", BLOCK[*].NAME)"#,
            r#"coalesce(one(BLOCK[*].NAME), "none")"#,
            r#"(length(BLOCK) > 0 ? BLOCK[0].NAME : "none")"#,
        ];
        let rng = &mut *self.rng;
        block
            .by_repetition([
                "BLOCK.NAME",
                pick(rng, &counted),
                pick(rng, &keyed),
                pick(rng, &flagged),
            ])
            .replace("BLOCK", &block.address)
            .replace("NAME", pick(rng, block.attributes))
    }
}
