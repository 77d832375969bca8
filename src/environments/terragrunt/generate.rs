//! The files that `generate` writes. An unsure value leaves the rest of its file sure.

use std::sync::Arc;

use super::scope::{FileScope, open_object, plain_text};
use super::unit::FileSpan;
use crate::terraform::interpreter::{Files, evaluate};
use crate::terraform::loader::Loader;
use crate::terraform::syntax::{Block, Expr, ExprKind, Lexeme, Lexemes, SourceFile};
use crate::terraform::tree::{file_name, folder_of, join};
use crate::terraform::values::{Ty, Val, convert};

/// Stands in generated text for a value that is unsure or secret. No function has this name, so a
/// call of it is unsure.
const GAP: &str = "unsure_at_generation";
/// Terragrunt writes into this folder, so no file of a repository has such a path.
const CACHE_FOLDER: &str = ".terragrunt-cache";

/// Whether a file is one that Terragrunt generates, and that so has no lines to point at.
pub fn is_generated(file: &SourceFile) -> bool {
    file.path.split('/').any(|part| part == CACHE_FOLDER)
}

#[derive(Clone)]
pub struct Generate {
    pub label: String,
    /// `None` if it is taken over from a file that was read.
    pub header: Option<FileSpan>,
    /// The file's path in the working folder. `None` if we are unsure.
    pub name: Option<String>,
    /// With gaps.
    text: String,
    /// The folder of the file that holds the block.
    folder: String,
    /// The file of the repository that has just this text.
    original: Option<String>,
    /// `None` if we are unsure.
    pub is_disabled: Option<bool>,
    /// It is not written where the module has a file of its name.
    pub yields: bool,
}

impl Generate {
    /// Stands for what a file that we cannot read may generate.
    pub fn unsure() -> Self {
        Self {
            label: String::new(),
            header: None,
            name: None,
            text: GAP.to_owned(),
            folder: String::new(),
            original: None,
            is_disabled: None,
            yields: false,
        }
    }

    /// The file, as far as it can be parsed, and whether that is all that it declares.
    pub fn parse(&self, loader: &Loader) -> (Option<Arc<SourceFile>>, bool) {
        let Some(name) = &self.name else {
            return (None, false);
        };
        // A copy of a file is that file, so that a finding can point at its lines.
        let original = self
            .original
            .as_ref()
            .filter(|path| file_name(path) == name);
        if let Some(Ok(file)) = original.map(|path| loader.file_at(path)) {
            return (Some(file), true);
        }
        let path = join(&self.folder, &format!("{CACHE_FOLDER}/{name}"));
        let parse = |text: &str| SourceFile::parse(&path, text.as_bytes()).ok().map(Arc::new);
        if !self.text.contains(GAP) {
            let file = parse(&self.text);
            let is_whole = file.is_some();
            return (file, is_whole);
        }
        if name.ends_with(".json") {
            return (None, false);
        }
        if let Some(file) = parse(&with_gaps_as_calls(&self.text)) {
            return (Some(file), true);
        }
        // A gap on a line of its own stands for whole arguments or blocks.
        let lines = self.text.split_inclusive('\n');
        let rest: String = lines
            .filter(|line| !line.contains(GAP) || !line.replace(GAP, "").trim().is_empty())
            .collect();
        (parse(&with_gaps_as_calls(&rest)), false)
    }

    /// As another file sees it, which is without the contents if they have gaps.
    pub fn as_value(&self) -> Val {
        let text = |text: Option<&str>| text.map_or_else(Val::unsure, Val::string);
        let contents = Some(&*self.text).filter(|text| !text.contains(GAP));
        let if_exists = text(self.yields.then_some("skip"));
        let disable = self.is_disabled.map_or_else(Val::unsure, Val::bool);
        open_object([
            ("path", text(self.name.as_deref())),
            ("contents", text(contents)),
            ("if_exists", if_exists),
            ("disable", disable),
        ])
    }

    /// Of a file that we cannot see in full.
    pub fn may_declare_outputs(&self) -> bool {
        let is_named_for_settings = self.name.as_ref().is_some_and(|name| {
            let words = ["provider", "backend", "version"];
            words.iter().any(|word| name.contains(word))
        });
        self.text.contains("output") || (self.text.contains(GAP) && !is_named_for_settings)
    }
}

/// A gap becomes a call in code, and an interpolation of one within quotes.
fn with_gaps_as_calls(text: &str) -> String {
    let mut code = Lexemes::of(text)
        .filter(|(lexeme, _)| *lexeme == Lexeme::Code)
        .peekable();
    let (mut filled, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(GAP) {
        while code.next_if(|(_, range)| range.end <= start).is_some() {}
        let is_in_code = code.peek().is_some_and(|(_, range)| range.start <= start);
        let (open, close) = if is_in_code { ("", "") } else { ("${", "}") };
        filled.extend([&text[copied..start], open, GAP, "()", close]);
        copied = start + GAP.len();
    }
    filled + &text[copied..]
}

impl FileScope<'_> {
    pub(super) fn generates(&self) -> Vec<Generate> {
        let blocks = self.blocks_of("generate");
        let mut generates: Vec<_> = blocks.map(|block| self.generate_block(block)).collect();
        // `generate = other.generate` takes over the blocks of a file that was read.
        if let Some(argument) = self.argument("generate") {
            let Some(entries) = self.value("generate", &argument.value).entries() else {
                generates.push(Generate::unsure());
                return generates;
            };
            generates.extend(entries.iter().map(|(label, settings)| {
                let setting = |name: &str| settings.get(name).filter(|value| !value.is_null());
                let text = setting("contents").and_then(|contents| text_of(&contents));
                let label = label.as_str().unwrap_or_default();
                self.generate(label, text.unwrap_or_else(|| GAP.to_owned()), setting)
            }));
        }
        generates
    }

    fn generate_block(&self, block: &Block) -> Generate {
        let label = block.labels.first().map_or("", |label| label);
        let holder = format!("generate.{label}");
        let text = match block.body.value("contents") {
            None => String::new(),
            Some(contents) => text_of(&self.value(&holder, contents))
                .unwrap_or_else(|| self.text_with_gaps(contents)),
        };
        let setting = |name: &str| self.value_in(&holder, &block.body, name);
        Generate {
            header: Some(self.place(block.header)),
            ..self.generate(label, text, setting)
        }
    }

    fn generate(
        &self,
        label: &str,
        text: String,
        setting: impl Fn(&str) -> Option<Val>,
    ) -> Generate {
        self.reading.budget.store(text.len());
        let path = setting("path");
        let name = path.as_ref().and_then(plain_text);
        Generate {
            label: label.to_owned(),
            header: None,
            name: name
                .filter(|name| !name.starts_with('/'))
                .map(|name| join("", name)),
            original: self.files.source_of(&text),
            text,
            folder: folder_of(&self.file.path).to_owned(),
            is_disabled: setting("disable").map_or(Some(false), |disable| disable.as_bool()),
            yields: setting("if_exists").is_some_and(|choice| choice.as_str() == Some("skip")),
        }
    }

    fn text_with_gaps(&self, contents: &Expr) -> String {
        let written = match contents.unwrapped().as_path() {
            Some(("local", [name])) => name.attribute().and_then(|name| self.local_argument(name)),
            _ => None,
        };
        let template = written.map_or(contents, |local| &local.value);
        let ExprKind::Template(parts) = &template.kind else {
            return GAP.to_owned();
        };
        let mut text = String::new();
        for part in parts {
            let known = evaluate(part, self).ok().and_then(|value| text_of(&value));
            let is_directive = self.file.slice(part.span).starts_with("%{");
            match known {
                Some(known) => text.push_str(&known),
                // `%{ if }` and `%{ for }` around whole lines take their line ends with them.
                None if is_directive && text.rsplit('\n').next().is_none_or(is_blank) => {
                    text.extend([GAP, "\n"])
                }
                None => text.push_str(GAP),
            }
            self.reading.budget.spend_on_bytes(text.len());
        }
        text
    }
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

fn text_of(value: &Val) -> Option<String> {
    plain_text(&convert(value, &Ty::String).ok()?).map(str::to_owned)
}
