//! `templatefile` and `templatestring`.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Files, Interpreter, Scope};
use crate::terraform::budget::Budget;
use crate::terraform::builtins::{Host, INVALID_ARGUMENT, read_text};
use crate::terraform::recent::Recent;
use crate::terraform::syntax::{Argument, ParseError, SourceFile, Span, Step, names_in};
use crate::terraform::values::{Failure, FailureKind, Outcome, Ty, Val};

/// A template that is rendered within more others is unsure.
const MAX_TEMPLATE_DEPTH: usize = 8;

struct Template {
    file: Arc<SourceFile>,
    body: Argument,
    /// The variables that it uses, each at its first use.
    names: Vec<(String, Span)>,
}

impl Template {
    fn parse(path: &str, text: &str) -> Result<Self, ParseError> {
        let (file, body) = SourceFile::template(path, text)?;
        let (mut names, mut seen) = (names_in(&body), HashSet::new());
        names.retain(|(name, _)| seen.insert(name.clone()));
        Ok(Self {
            file: Arc::new(file),
            names,
            body,
        })
    }
}

static PARSED: Recent<Result<Arc<Template>, ParseError>> = Recent::new(|_| 256);

/// A template sees only the variables that it is given.
struct TemplateScope<'a> {
    outer: &'a dyn Scope,
    variables: &'a Val,
}

impl Scope for TemplateScope<'_> {
    fn lookup<'s>(&self, name: &str, steps: &'s [Step]) -> Result<(Val, &'s [Step]), Box<Failure>> {
        Ok((self.variables.get(name).unwrap_or_else(Val::unsure), steps))
    }

    fn call(&self, name: &str, arguments: &[Val]) -> Option<Outcome> {
        self.outer.call(name, arguments)
    }

    fn files(&self) -> &dyn Files {
        self.outer.files()
    }

    fn budget(&self) -> &Budget {
        self.outer.budget()
    }

    fn gives_symbols(&self) -> bool {
        self.outer.gives_symbols()
    }

    fn unreadable(&self, path: &str, error: &ParseError) {
        self.outer.unreadable(path, error);
    }
}

impl Interpreter<'_> {
    pub(super) fn template_file(&self, path: &Val, variables: &Val, host: &Host) -> Outcome {
        let unsure = || Ok(self.unknown_result(&[path.clone(), variables.clone()]));
        let path = self.required(path, &Ty::String, INVALID_ARGUMENT)?;
        let Some((found, text, marks)) = read_text(host, &path)? else {
            return unsure();
        };
        self.budget.spend(text.len() / 4);
        let parse = || Template::parse(&found, &text).map(Arc::new);
        let template = match PARSED.get(&format!("{found}\0{text}"), parse) {
            Ok(parsed) => parsed,
            Err(error) => {
                self.scope.unreadable(&found, &error);
                return unsure();
            }
        };
        let rendered = self.render(&template, variables).map_err(|mut failure| {
            if let Some(span) = failure.span.take() {
                failure
                    .in_template
                    .get_or_insert((template.file.clone(), span));
            }
            failure
        })?;
        Ok(rendered.marked(marks | path.marks))
    }

    pub(super) fn template_string(&self, text: &Val, variables: &Val) -> Outcome {
        self.budget.spend(text.weight() * 8);
        let parsed = text.as_str().map(|text| Template::parse("", text));
        // A failure would quote the template.
        let Some(Ok(template)) = parsed.filter(|_| !text.is_secret()) else {
            return Ok(self.unknown_result(&[text.clone(), variables.clone()]));
        };
        let rendered = self.render(&template, variables).map_err(|mut failure| {
            failure.span = None;
            failure
        })?;
        self.required(&rendered, &Ty::String, INVALID_ARGUMENT)
    }

    fn render(&self, template: &Template, variables: &Val) -> Outcome {
        let Some(given) = variables.as_attributes() else {
            if variables.is_wholly_sure() {
                let detail = format!("a template takes a map, not {}", variables.described());
                return Err(Failure::new(
                    FailureKind::WrongType,
                    INVALID_ARGUMENT,
                    detail,
                ));
            }
            return Ok(self.unknown_result(std::slice::from_ref(variables)));
        };
        // Terraform asks for every name, also one in a branch that is not taken.
        let mut names = template.names.iter();
        if let Some((name, span)) = names.find(|(name, _)| !given.contains_key(name)) {
            let detail = format!("the template uses `{name}`, which it is not given");
            let kind = FailureKind::TemplateVariable { name: name.clone() };
            let failure = Failure::new(kind, INVALID_ARGUMENT, detail);
            return Err(failure.lacking(variables, &Val::string(name)).at(*span));
        }
        if self.template_depth == MAX_TEMPLATE_DEPTH {
            return Ok(self.unknown_result(std::slice::from_ref(variables)));
        }
        let scope = TemplateScope {
            outer: self.scope,
            variables,
        };
        let inner = Interpreter {
            template_depth: self.template_depth + 1,
            ..Interpreter::new(&scope)
        };
        let rendered = inner.unlisted(&template.body.value, None)?;
        self.may_have_failed
            .update(|may| may || inner.may_have_failed.get());
        if rendered.is_null() {
            return Ok(self.unknown_result(std::slice::from_ref(variables)));
        }
        Ok(rendered.marked(variables.deep_marks().hiding()))
    }
}
