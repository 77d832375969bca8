//! A cheap look at one file of Terraform's or Terragrunt's.

use std::collections::BTreeSet;
use std::panic::catch_unwind;
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::scripts::Script;
use crate::environments::backend::Backend;
use crate::terraform::module::is_local_source;
use crate::terraform::syntax::SourceFile;

static BACKEND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?m-u)^[ \t]*(backend[ \t]+"?\w+"?|cloud)[ \t]*\{|"(backend|cloud)"\s*:"#)
});
static PROVIDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m-u)^(\xEF\xBB\xBF)?[ \t]*provider[ \t]+"?[\w-]+"?[ \t]*\{"#));
static WORK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?-u)\b(resource|data|module|output)[ \t]+["\w]"#));
static FILE_FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\b(templatefile|file[a-z0-9]*)\s*\("));
/// It matches every type under `read_files` in the catalog's traits.
static FILE_DATA_SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?-u)\bdata[ \t]+"?(\w+_file|external|helm_template|kubectl_\w+)\b"#)
});
static CLIMB: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?-u)["/](\.\./[\w./-]*)"#));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Code {
    /// Every quoted relative path. Any of them may be the source of a module call.
    pub paths: BTreeSet<String>,
    pub backend: Option<Backend>,
    pub has_provider: bool,
    pub has_work: bool,
    pub reads_state: bool,
    pub reads_files: bool,
    /// The paths that go up with `../`, as far as they are spelled out.
    pub climbs: BTreeSet<String>,
    /// The `TF_VAR_`s that it names, as the definition of a pipeline does.
    pub variables: BTreeSet<String>,
}

impl Code {
    /// Only a file that seems to have a backend is parsed.
    pub fn scan(path: &str, bytes: &[u8]) -> Self {
        let holds = |word: &str| memmem::find(bytes, word.as_bytes()).is_some();
        let may_have_backend =
            holds("terraform") && (holds("backend") || holds("cloud")) && BACKEND.is_match(bytes);
        let mut code = Self {
            paths: relative_paths(bytes),
            has_provider: holds("provider") && PROVIDER.is_match(bytes),
            has_work: path.ends_with(".json") || WORK.is_match(bytes),
            reads_state: holds("terraform_remote_state") || holds("tfe_outputs"),
            reads_files: (holds("file") && FILE_FUNCTION.is_match(bytes))
                || FILE_DATA_SOURCE.is_match(bytes),
            ..Self::default()
        };
        if holds("../") {
            code.climbs = (CLIMB.captures_iter(bytes))
                .map(|found| String::from_utf8_lossy(&found[1]).into_owned())
                .collect();
        }
        if may_have_backend {
            code.backend = match parse(path, bytes) {
                Some(file) => Backend::in_file(&file),
                None => Some(Backend::default()),
            };
        }
        if holds("TF_VAR_") {
            code.variables = Script::scan(bytes).environment.names;
        }
        code
    }
}

/// The `source` of a `terragrunt.hcl`, if the file itself has one and it is a plain string.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub enum UnitSource {
    #[default]
    Unsure,
    Local(String),
    Remote,
}

impl UnitSource {
    pub fn scan(path: &str, bytes: &[u8]) -> Self {
        let file = parse(path, bytes);
        let mut blocks = file.iter().flat_map(|file| &file.blocks);
        let terraform = blocks.find(|block| &*block.kind == "terraform");
        match terraform.and_then(|block| block.body.value("source")?.as_str()) {
            Some(source) if source.contains(':') => Self::Remote,
            Some(source) if is_local_source(source) && !source.contains('?') => {
                Self::Local(source.to_owned())
            }
            _ => Self::Unsure,
        }
    }
}

fn parse(path: &str, bytes: &[u8]) -> Option<SourceFile> {
    catch_unwind(|| SourceFile::parse(path, bytes)).ok()?.ok()
}

fn relative_paths(file: &[u8]) -> BTreeSet<String> {
    let quoted = memmem::find_iter(file, b"\".").filter_map(|open| {
        let rest = &file[open + 1..];
        str::from_utf8(&rest[..memchr::memchr2(b'"', b'\n', rest)?]).ok()
    });
    let paths = quoted.filter(|text| is_local_source(text));
    paths.map(str::to_owned).collect()
}
