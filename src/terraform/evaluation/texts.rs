//! The text of a file or a template. It is worked out only where a rule looks into a document.

use std::sync::Arc;

use super::Evaluation;
use crate::terraform::program::{ModuleInstance, Node};
use crate::terraform::recent::Recent;
use crate::terraform::syntax::{Expr, SourceFile};
use crate::terraform::terms::{Function, Opaque, Term, Value};
use crate::terraform::tree::{Presence, join};

/// A longer file is no policy or manifest that a person keeps, and stays unread.
const MAX_TEXT_BYTES: usize = 64 << 10;

static PARSED: Recent<Option<Arc<Expr>>> = Recent::new(|_| 256);

impl Evaluation<'_> {
    /// What `file(…)`, `templatefile(…)` or a `template_file` data source gives in the block `user`.
    /// Any other value, and one whose file cannot be told, is returned as it is.
    pub fn text_of(&self, user: Node, value: Value) -> Value {
        let work_out = || self.read_text(user, value).unwrap_or(value);
        let text = self.answers.text_of.answer(value, &self.nesting, work_out);
        text.unwrap_or(value)
    }

    fn read_text(&self, user: Node, value: Value) -> Option<Value> {
        if let Some(read) = self.as_read(value)
            && read.path == "rendered"
        {
            let template = self.text_of(user, self.argument(read.node, "template")?);
            let variables = self.argument(read.node, "vars").unwrap_or(Value::NULL);
            let text = self.render(user, &self.terms.as_text(template)?, variables)?;
            return Some(self.at_instance(read.node, text, read.key));
        }
        let Term::Call(function, arguments) = self.terms.term(value) else {
            return None;
        };
        match (function, arguments.as_slice()) {
            (Function::File, [path]) => Some(self.terms.string(&self.content(*path)?)),
            (Function::TemplateFile, [path, variables]) => {
                self.render(user, &self.content(*path)?, *variables)
            }
            _ => None,
        }
    }

    fn render(&self, user: Node, template: &str, variables: Value) -> Option<Value> {
        self.program.budget.spend(template.len() / 4);
        let parse = || Some(Arc::new(SourceFile::template("", template).ok()?.1.value));
        let whole = PARSED.get(template, parse)?;
        Some(self.value_of_template(user, &whole, variables)).filter(|text| !text.fails())
    }

    fn content(&self, path: Value) -> Option<String> {
        let (tree, path) = (self.tree?, self.path_in_tree(path)?);
        if tree.presence(&path) != Presence::File {
            return None;
        }
        let bytes = tree.read(&path).ok()?;
        self.program.budget.spend_on_bytes(bytes.len());
        if bytes.len() > MAX_TEXT_BYTES {
            return None;
        }
        let text = String::from_utf8(bytes).ok()?;
        Some(text.trim_start_matches('\u{feff}').to_owned())
    }

    fn path_in_tree(&self, path: Value) -> Option<String> {
        let (program, terms) = (self.program, self.terms);
        let root = &program.module(ModuleInstance::ROOT).folder;
        let (start, rest) = match terms.text_parts(path)[..] {
            [whole] => {
                let text = terms.as_text(whole)?;
                return (!text.starts_with(['/', '~'])).then(|| join(root, &text));
            }
            [start, rest] => (start, terms.as_text(rest)?),
            _ => return None,
        };
        let is_local_folder = |folder: &str| {
            let mut instances = program.module_instances();
            !instances.any(|it| !program.is_local(it) && program.module(it).folder == folder)
        };
        let rest = rest.strip_prefix('/')?;
        match terms.term(terms.split_keys(start).0) {
            Term::Opaque(Opaque::PathObject) => Some(join(root, rest)),
            Term::Opaque(Opaque::ModulePath(folder)) if is_local_folder(folder) => {
                Some(join(folder, rest))
            }
            _ => None,
        }
    }
}
