//! Puts a copy of some syntax into another file. That costs far less than parsing it again.

use super::{Argument, Block, Expr, ExprKind, FileId, StepKind};

impl Block {
    pub(super) fn move_to(&mut self, file: FileId) {
        (self.span.file, self.header.file) = (file, file);
        self.body
            .arguments
            .iter_mut()
            .for_each(|it| it.move_to(file));
        self.body.blocks.iter_mut().for_each(|it| it.move_to(file));
    }
}

impl Argument {
    pub(super) fn move_to(&mut self, file: FileId) {
        self.span.file = file;
        self.value.move_to(file);
    }
}

impl Expr {
    fn move_to(&mut self, file: FileId) {
        self.span.file = file;
        let along = |part: &mut Expr| part.move_to(file);
        match &mut self.kind {
            ExprKind::Null
            | ExprKind::Bool(_)
            | ExprKind::Number(_)
            | ExprKind::String(_)
            | ExprKind::Name(_) => {}
            ExprKind::Template(parts) | ExprKind::Tuple(parts) => parts.iter_mut().for_each(along),
            ExprKind::Object(entries) => {
                entries
                    .iter_mut()
                    .flat_map(|(key, value)| [key, value])
                    .for_each(along);
            }
            ExprKind::Traversal(base, steps) => {
                along(base);
                for step in steps {
                    step.span.file = file;
                    if let StepKind::Index(key) = &mut step.kind {
                        along(key);
                    }
                }
            }
            ExprKind::Call(call) => call.arguments.iter_mut().for_each(along),
            ExprKind::Not(inner) | ExprKind::Parenthesis(inner) => along(inner),
            ExprKind::Binary(_, sides) => sides.iter_mut().for_each(along),
            ExprKind::Conditional(parts) => parts.iter_mut().for_each(along),
            ExprKind::For(each) => {
                let optional = each.key.iter_mut().chain(&mut each.filter);
                optional
                    .chain([&mut each.collection, &mut each.value])
                    .for_each(along);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::terraform::syntax::SourceFile;

    #[test]
    fn a_copy_is_the_same_syntax_with_every_span_in_its_own_file() {
        let text = "top = 1\nlocals {\n  a = { for k, v in f([1], !(x)) : \"${k}-\" => v[0].b if k > 1 }\n}\n\
                    b \"c\" {\n  d {\n    e = x ? { y = null } : z[*].w\n  }\n}\n";
        let file = SourceFile::parse("a/main.tf", text.as_bytes()).unwrap();
        let copy = file.copied_to("b/main.tf");
        let syntax = |it: &SourceFile| {
            format!("{:?}", (&it.blocks, &it.arguments)).replace(&format!("{:?}", it.id), "own")
        };
        assert_ne!(file.id, copy.id);
        assert_eq!(syntax(&file), syntax(&copy));
    }
}
