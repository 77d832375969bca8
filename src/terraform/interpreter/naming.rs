//! Gives a symbol to each unsure result, from the expression and the values of its operands.

use std::iter::successors;
use std::sync::LazyLock;

use smallvec::SmallVec;

use super::{Bound, Interpreter};
use crate::terraform::builtins::{Unknowns, unknowns};
use crate::terraform::syntax::{Call, Expr, ExprKind};
use crate::terraform::values::{Data, Digest, Form, Outcome, Ty, Val};

/// A text of more pieces is opaque, so that texts which double cost nothing more.
const MAX_PIECES: usize = 256;
/// Longer literals stay apart, and are not copied.
const MAX_LITERAL_BYTES: usize = 1024;

impl Interpreter<'_> {
    /// Evaluates with `work`, and names the result after the operands that this has listed.
    #[inline]
    pub(super) fn naming(&self, expr: &Expr, work: impl FnOnce() -> Outcome) -> Outcome {
        let Some(operands) = &self.operands else {
            return work();
        };
        let first = operands.borrow().len();
        let missable_before = self.missable.take();
        let outcome = work();
        let missable = self.missable.replace(missable_before);
        if let Some(missable) = missable {
            self.note_missable(missable);
        }
        let mut operands = operands.borrow_mut();
        let outcome = outcome.map(|value| match &expr.kind {
            ExprKind::Call(call) if matches!(plain_name(call), "try" | "can") => {
                of_attempts(call, &operands[first..], missable, value)
            }
            _ if value.has_anonymous() => named(expr, &operands[first..], value),
            _ => value,
        });
        operands.truncate(first);
        outcome
    }

    /// Takes note of a result as an operand of the expression around.
    #[inline]
    pub(super) fn list_as_operand(&self, outcome: &Outcome) {
        static FAILED: LazyLock<Val> =
            LazyLock::new(|| Val::symbolic(Ty::Any, Digest::of("fails"), Form::Opaque));
        if let Some(operands) = &self.operands {
            let operand = outcome.as_ref().unwrap_or_else(|_| &FAILED);
            operands.borrow_mut().push(operand.clone());
        }
    }

    pub(super) fn is_naming(&self) -> bool {
        self.operands.is_some()
    }

    fn note_missable(&self, instance: Digest) {
        let with_it = |earlier| Digest::of((earlier, instance));
        (self.missable).update(|earlier| Some(earlier.map_or(instance, with_it)));
    }

    /// Names what a key picks from a value, where either is unsure.
    pub(super) fn name_step(&self, whole: &Val, key: &Val, found: Val) -> Val {
        if let Form::Instances(_) | Form::Instance(_) | Form::Optional(_) = whole.form() {
            self.note_missable(Digest::of((whole.source(), key.digest())));
        }
        if !self.is_naming() || !found.has_anonymous() {
            found
        } else if whole.is_unsure() {
            whole.name_part(key, found)
        } else {
            let source = Digest::of((whole.digest(), key.digest()));
            match key.unknown_part() {
                Some(unknown) => with_form(found, source, unknown.clone()),
                None if key.is_unsure() && found.is_unsure() => {
                    let picked = found.one_of(whole.clone(), source);
                    // The key may be absent, and then a `try` around it gives something else.
                    self.may_have_failed
                        .update(|may| may || !picked.is_unsure());
                    picked
                }
                None => with_form(found, source, Form::Opaque),
            }
        }
    }

    /// Names a splat over an unsure value, by what `each` makes of any one element.
    pub(super) fn name_splat(&self, list: &Val, each: impl Fn(Val) -> Outcome, found: Val) -> Val {
        if !self.is_naming() || !list.is_unsure() {
            return found;
        }
        let (_, element) = list.name_entry("splat", (Val::unsure(), Val::unsure()));
        let Ok(result) = self.caught(|| each(element)).0 else {
            return found;
        };
        match list.form() {
            Form::Unknown(_) => found.with_symbol(list.source(), list.form().clone()),
            Form::Optional(_) => found.with_symbol(list.source(), Form::Optional(result)),
            _ => found.with_symbol(Digest::of((list.source(), result.digest())), Form::Opaque),
        }
    }

    pub(super) fn name_entry(&self, of: &Val, entry: (Val, Val), bound: Bound) -> (Val, Val) {
        if !self.is_naming() {
            return entry;
        }
        let depth = successors(bound, |binding| binding.outer).count();
        of.name_entry(("for", depth, self.template_depth), entry)
    }
}

fn with_form(value: Val, source: Digest, form: Form) -> Val {
    if value.is_unsure() {
        value.with_symbol(source, form)
    } else {
        value.named(source)
    }
}

fn named(expr: &Expr, operands: &[Val], value: Val) -> Val {
    let of_all = |what: &str| {
        let digests: SmallVec<[Digest; 8]> = operands.iter().map(Val::digest).collect();
        Digest::of((what, &digests[..]))
    };
    let unknown = |operands: &[Val]| {
        let unknown = operands.iter().find(|operand| operand.is_unknown());
        unknown.map_or(Form::Opaque, |operand| operand.form().clone())
    };
    match (&expr.kind, operands) {
        (ExprKind::Template(parts), _) => {
            let mut operands = operands.iter().cloned();
            let pieces = parts.iter().filter_map(|part| match &part.kind {
                ExprKind::String(literal) => Some(Val::shared_string(literal)),
                _ => operands.next(),
            });
            as_text(pieces, value)
        }
        (ExprKind::Call(call), _) => of_call(call, operands, of_all(&call.name), value),
        (ExprKind::Conditional(_), [test, taken, ..]) if !test.is_unsure() => {
            value.named(Digest::of(("converted", taken.digest())))
        }
        (ExprKind::Conditional(_), [test, yes, no]) if !test.is_unknown() => {
            let choice = Form::Choice([test.clone(), yes.clone(), no.clone()]);
            with_form(value, of_all("?"), choice)
        }
        // A plan knows what both branches have in common, such as their length.
        (ExprKind::Conditional(_), [_, yes, no]) if !are_unlike_primitives(yes, no) => {
            value.named(of_all("test"))
        }
        (ExprKind::Conditional(_) | ExprKind::Not(_), _) => {
            with_form(value, of_all("test"), unknown(&operands[..1]))
        }
        (ExprKind::Binary(operator, _), _) => {
            // A plan can decide some tests of an unknown value, such as whether it is null.
            let is_arithmetic = value.ty() == Ty::Number;
            let form = unknown(if is_arithmetic { operands } else { &[] });
            with_form(value, of_all(operator.as_str()), form)
        }
        (ExprKind::For(each), [collection, turns @ ..]) => {
            let shape = (each.key.is_some(), each.filter.is_some(), each.groups);
            let turns: Vec<Digest> = turns.iter().map(Val::digest).collect();
            // The turns hold all that is used of the elements.
            let keys = collection.is_unsure().then(|| collection.source());
            let source = Digest::of(("for", shape, keys, turns));
            with_form(value, source, unknown(&operands[..1]))
        }
        (ExprKind::Object(_) | ExprKind::Tuple(_), _) => value.named(of_all("collection")),
        (ExprKind::Number(number), _) => value.named(Digest::of(number.to_bits())),
        // It comes from a name of which nothing is known.
        _ => value.named(Digest::unique()),
    }
}

fn are_unlike_primitives(yes: &Val, no: &Val) -> bool {
    let is_primitive = |value: &Val| matches!(value.ty(), Ty::Bool | Ty::Number | Ty::String);
    (is_primitive(yes) || is_primitive(no)) && yes.digest() != no.digest()
}

fn plain_name(call: &Call) -> &str {
    call.name.strip_prefix("core::").unwrap_or(&call.name)
}

/// `try` and `can` give up on a whole value if a part of it is unknown.
fn of_attempts(call: &Call, attempts: &[Val], missable: Option<Digest>, value: Val) -> Val {
    let digests = Vec::from_iter(attempts.iter().map(Val::digest));
    let source = Digest::of((plain_name(call), call.spreads, digests, missable));
    let mut unknowns = attempts.iter().map(unknown_within).enumerate();
    let Some((position, unknown)) = unknowns.find_map(|(at, form)| Some((at, form?))) else {
        return value.named(source);
    };
    let is_reached = missable.is_none() && (position == 0 || !value.has_anonymous());
    // What passes through keeps its digest, by which a plan knows a value that changes every time.
    let source = if value.has_anonymous() {
        source
    } else {
        value.digest()
    };
    let form = if is_reached { unknown } else { Form::Opaque };
    let ty = if value.is_unsure() {
        value.ty()
    } else {
        Ty::Any
    };
    Val::symbolic(ty, source, form).marked(value.marks.secrecy() | value.deep_marks().hiding())
}

/// It also finds an object that is still to be created, alone or among the instances of its block.
fn unknown_within(value: &Val) -> Option<Form> {
    let of_object = |object: &Val| {
        let id = matches!(object.data, Data::Open(_)).then(|| object.get("id"))??;
        id.unknown_part().cloned()
    };
    let by_key = value
        .as_attributes()
        .into_iter()
        .flat_map(|all| all.values());
    let by_index = value.as_elements().into_iter().flatten();
    let mut objects = by_key.chain(by_index).take(MAX_PIECES).chain([value]);
    (value.unknown_part().cloned()).or_else(|| objects.find_map(of_object))
}

/// An encoding tells `1` from `"1"`, which one symbol can stand for.
fn unsure_types(value: &Val) -> Digest {
    match value.entries() {
        _ if value.is_wholly_sure() => Digest::of("sure"),
        Some(parts) => Digest::of(Vec::from_iter(parts.iter().map(|(_, it)| unsure_types(it)))),
        None => Digest::of(value.ty()),
    }
}

fn of_call(call: &Call, arguments: &[Val], source: Digest, value: Val) -> Val {
    let name = plain_name(call);
    let source = match (name, arguments) {
        // The plan knows it, and it is another in each plan.
        ("plantimestamp", _) => Digest::unique(),
        ("jsonencode" | "yamlencode", [only]) => Digest::of((source, unsure_types(only))),
        _ => source,
    };
    if call.spreads {
        return value.named(Digest::of((source, "...")));
    }
    let unknown = match unknowns(name) {
        Unknowns::Always => Some(&Form::Unknown(None)),
        Unknowns::FromAnyPart => arguments.iter().find_map(Val::unknown_part),
        Unknowns::FromAnyArgument => arguments.iter().find(|it| it.is_unknown()).map(Val::form),
        Unknowns::FromFirstArgument => arguments
            .first()
            .filter(|it| it.is_unknown())
            .map(Val::form),
    };
    // The known part may decide a test, as in `startswith("a-${id}", "a")`.
    if let Some(unknown) = unknown.filter(|_| value.ty() != Ty::Bool) {
        return with_form(value, source, unknown.clone());
    }
    match (name, arguments) {
        ("format", [pattern, values @ ..]) => match formatted(pattern, values) {
            Some(pieces) => as_text(pieces.into_iter(), value),
            None => value.named(source),
        },
        ("lookup", [map, key, default])
            if value.is_unsure() && key.is_unsure() && !key.is_unknown() =>
        {
            let entry = Val::unsure().with_symbol(source, Form::OneOf(map.clone()));
            value.one_of(Val::tuple([entry, default.clone()]), source)
        }
        ("join", [separator, list]) if let Some(elements) = list.as_elements() => {
            let pieces = elements
                .iter()
                .flat_map(|it| [separator.clone(), it.clone()]);
            as_text(pieces.skip(1), value)
        }
        (
            "jsonencode" | "yamlencode" | "base64encode" | "base64gzip" | "md5" | "sha1" | "sha256"
            | "sha512" | "base64sha256" | "base64sha512",
            [only],
        ) => with_form(value, source, Form::Encoding(name.into(), only.clone())),
        _ => value.named(source),
    }
}

/// The pieces of a `format` whose only verb is `%s`.
fn formatted(pattern: &Val, values: &[Val]) -> Option<Vec<Val>> {
    let literals: Vec<&str> = pattern.as_str()?.split("%s").collect();
    if literals.len() != values.len() + 1 || literals.iter().any(|text| text.contains('%')) {
        return None;
    }
    let mut pieces = vec![Val::string(literals[0])];
    for (value, literal) in values.iter().zip(&literals[1..]) {
        pieces.extend([value.clone(), Val::string(literal)]);
    }
    Some(pieces)
}

/// One text has one symbol, however it is put together.
fn as_text(parts: impl Iterator<Item = Val>, value: Val) -> Val {
    let (mut pieces, mut literal) = (Vec::new(), String::new());
    let end_literal = |pieces: &mut Vec<Val>, literal: &mut String| {
        if !literal.is_empty() {
            pieces.push(Val::string(&std::mem::take(literal)));
        }
    };
    for part in parts {
        let inner = match part.form() {
            Form::Text(inner) if pieces.len() < MAX_PIECES => inner,
            _ => std::slice::from_ref(&part),
        };
        for piece in inner {
            match piece.as_text() {
                Some(text) if literal.len() + text.len() <= MAX_LITERAL_BYTES => literal += &text,
                _ => {
                    end_literal(&mut pieces, &mut literal);
                    pieces.push(piece.clone());
                }
            }
        }
    }
    end_literal(&mut pieces, &mut literal);
    let source = match &pieces[..] {
        [only] => only.digest(),
        _ => Digest::of(("text", Vec::from_iter(pieces.iter().map(Val::digest)))),
    };
    let form = match pieces.iter().find_map(Val::unknown_part) {
        Some(unknown) => unknown.clone(),
        None if pieces.len() > MAX_PIECES => Form::Opaque,
        None => Form::Text(pieces),
    };
    with_form(value, source, form)
}
