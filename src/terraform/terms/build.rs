//! The constructors that can simplify without knowing a program.

use super::{Cause, Failure, Function, MAX_WIDTH, Opaque, Term, Terms, Value};
use crate::terraform::syntax::{Operator, Span};

/// A template joins its literal texts up to this many bytes.
const MAX_JOINED_TEXT: usize = 4096;

impl Terms {
    pub fn number(&self, number: f64) -> Value {
        // Adding zero turns `-0` into `0`, which has other bits.
        self.intern(Term::Number((number + 0.0).to_bits()))
    }

    pub fn tuple(&self, elements: Vec<Value>) -> Value {
        first_failure(&elements).unwrap_or_else(|| self.intern(Term::Tuple(elements)))
    }

    /// Of two equal keys, the later wins.
    pub fn object(&self, entries: Vec<(Value, Value)>) -> Value {
        let latest_first = entries
            .iter()
            .rev()
            .map(|(key, value)| Some((self.literal_key(*key)?, *value)));
        let Some(mut literal) = latest_first.collect::<Option<Vec<_>>>() else {
            let (keys, values) = entries.into_iter().unzip();
            return self.intern(Term::Call(
                Function::ZipMap,
                vec![self.tuple(keys), self.tuple(values)],
            ));
        };
        literal.sort_by_key(|(key, _)| *key);
        literal.dedup_by_key(|(key, _)| *key);
        self.intern(Term::Object(literal))
    }

    /// A literal as the string that Terraform makes of it when it is a key.
    pub fn literal_key(&self, value: Value) -> Option<Value> {
        match self.term(value) {
            Term::String(_) => Some(value),
            _ => self.as_text(value).map(|text| self.string(&text)),
        }
    }

    /// Nested templates are flattened, and texts that stand side by side are joined.
    pub fn template(&self, parts: impl IntoIterator<Item = Value>) -> Value {
        let (mut joined, mut open_text) = (Vec::new(), String::new());
        for part in parts {
            let term = self.term(part);
            let pieces = match term {
                Term::Failure(_) => return part,
                Term::Template(inner) if joined.len() + inner.len() <= MAX_WIDTH => {
                    inner.as_slice()
                }
                _ => std::slice::from_ref(&part),
            };
            for &piece in pieces {
                if let Some(text) = self.term(piece).as_text()
                    && open_text.len() + text.len() <= MAX_JOINED_TEXT
                {
                    open_text.push_str(&text);
                    continue;
                }
                if !open_text.is_empty() {
                    joined.push(self.string(&open_text));
                    open_text.clear();
                }
                joined.push(piece);
            }
        }
        if !open_text.is_empty() || joined.is_empty() {
            joined.push(self.string(&open_text));
        }
        match joined.as_slice() {
            [only] => *only,
            _ => self.intern(Term::Template(joined)),
        }
    }

    /// The variable of a loop over a collection, where no other loop over it is around.
    pub fn key_of(&self, collection: Value) -> Value {
        self.intern(Term::Key {
            collection,
            depth: 0,
        })
    }

    pub fn opaque(&self, what: Opaque) -> Value {
        self.intern(Term::Opaque(what))
    }

    pub fn failure(&self, cause: Cause) -> Value {
        self.intern(Term::Failure(Failure { cause, place: None }))
    }

    /// Gives a failure a place, if it has none yet. Any other value is returned as it is.
    pub fn placed(&self, value: Value, place: Span) -> Value {
        if value.fails()
            && let Term::Failure(Failure { cause, place: None }) = self.term(value)
        {
            return self.intern(Term::Failure(Failure {
                cause: cause.clone(),
                place: Some(place),
            }));
        }
        value
    }

    /// Two spellings of a value that can also work must be one term, wherever they stand.
    pub(super) fn forget_places_within(&self, term: &mut Term) {
        let forget = |part: &mut Value| {
            if part.fails()
                && let Term::Failure(failure) = self.term(*part)
            {
                *part = self.failure(failure.cause.clone());
            }
        };
        match term {
            Term::Call(_, arguments) => arguments.iter_mut().for_each(forget),
            Term::Object(entries) => entries.iter_mut().for_each(|(_, value)| forget(value)),
            Term::Binary(_, a, b) | Term::Conditional(_, a, b) => {
                [a, b].into_iter().for_each(forget)
            }
            Term::For(each) => [&mut each.value, &mut each.filter]
                .into_iter()
                .chain(&mut each.result_key)
                .for_each(forget),
            _ => {}
        }
    }

    /// Stores a term that fails if one of its parts does.
    pub(in crate::terraform) fn strict(&self, term: Term) -> Value {
        first_failure(&term.parts()).unwrap_or_else(|| self.intern(term))
    }

    /// `!value`
    pub fn negate(&self, value: Value) -> Value {
        if let Some(truth) = self.as_bool(value) {
            return Value::from(!truth);
        }
        match *self.term(value) {
            Term::Failure(_) => value,
            Term::Not(inner) => inner,
            _ => self.intern(Term::Not(value)),
        }
    }

    /// `test ? then : otherwise`
    pub fn conditional(&self, test: Value, then: Value, otherwise: Value) -> Value {
        if let Some(truth) = self.as_bool(test) {
            return if truth { then } else { otherwise };
        }
        let are_alike = then == otherwise || (then.fails() && otherwise.fails());
        match *self.term(test) {
            Term::Failure(_) => test,
            Term::Not(inner) => self.conditional(inner, otherwise, then),
            // A test that a plan does not know makes even equal branches unknown.
            _ if are_alike && !self.may_wait_for_apply(test) => then,
            _ => self.intern(Term::Conditional(test, then, otherwise)),
        }
    }

    /// `a OPERATOR b`
    pub fn binary(&self, operator: Operator, a: Value, b: Value) -> Value {
        if matches!(operator, Operator::And | Operator::Or) {
            return self.logical(operator, a, b);
        }
        if let Some(failure) = first_failure(&[a, b]) {
            return failure;
        }
        match operator {
            Operator::Eq => self.equality(a, b),
            Operator::NotEq => self.negate(self.equality(a, b)),
            _ => self
                .arithmetic(operator, a, b)
                .unwrap_or_else(|| self.intern(Term::Binary(operator, a, b))),
        }
    }

    /// Joins any number of values with `&&` or `||`. The tree is balanced, to keep it shallow.
    pub fn join_with(&self, operator: Operator, values: &[Value]) -> Value {
        match values {
            [] => Value::from(operator == Operator::And),
            [only] => *only,
            _ => {
                let (left, right) = values.split_at(values.len() / 2);
                self.logical(
                    operator,
                    self.join_with(operator, left),
                    self.join_with(operator, right),
                )
            }
        }
    }

    /// One decisive side settles `&&` or `||`, even if the other fails.
    fn logical(&self, operator: Operator, a: Value, b: Value) -> Value {
        let decisive = operator == Operator::Or;
        match (self.as_bool(a), self.as_bool(b)) {
            (Some(side), _) | (_, Some(side)) if side == decisive => Value::from(decisive),
            (Some(_), Some(_)) => Value::from(!decisive),
            (Some(_), None) => b,
            (None, Some(_)) => a,
            (None, None) if a == b || (a.fails() && b.fails()) => a,
            (None, None) => self.intern(Term::Binary(operator, a, b)),
        }
    }

    fn arithmetic(&self, operator: Operator, a: Value, b: Value) -> Option<Value> {
        let (a, b) = (self.as_number(a)?, self.as_number(b)?);
        Some(match operator {
            Operator::Less => Value::from(a < b),
            Operator::LessEq => Value::from(a <= b),
            Operator::Greater => Value::from(a > b),
            Operator::GreaterEq => Value::from(a >= b),
            Operator::Plus => self.number(a + b),
            Operator::Minus => self.number(a - b),
            Operator::Mul => self.number(a * b),
            Operator::Div if b != 0.0 => self.number(a / b),
            Operator::Mod if b != 0.0 => self.number(a % b),
            _ => return None,
        })
    }

    fn equality(&self, a: Value, b: Value) -> Value {
        if self.is_literal(a) && self.is_literal(b) {
            // Terraform 0.11 has no booleans of its own, so `true` may equal `"true"` there.
            if a == b || self.as_text(a) != self.as_text(b) {
                return Value::from(a == b);
            }
        } else if self.can_never_be(a, b) || self.can_never_be(b, a) {
            return Value::FALSE;
        }
        // The plainer side goes on the right, so that both spellings of a comparison are one term.
        let plainness = |side: Value| (self.is_literal(side), self.is_spelled_out(side), side);
        let (left, right) = if plainness(a) > plainness(b) {
            (b, a)
        } else {
            (a, b)
        };
        self.intern(Term::Binary(Operator::Eq, left, right))
    }

    /// Whether the form of a value rules out that it is null, or the empty string.
    fn can_never_be(&self, value: Value, blank: Value) -> bool {
        match self.term(value) {
            Term::Template(_)
            | Term::Tuple(_)
            | Term::Object(_)
            | Term::For(_)
            | Term::Instance(..)
            | Term::Instances(_)
                if blank == Value::NULL =>
            {
                true
            }
            Term::Template(parts) => {
                self.is_blank(blank) && parts.iter().any(|part| self.is_literal(*part))
            }
            _ => false,
        }
    }
}

fn first_failure(values: &[Value]) -> Option<Value> {
    values.iter().copied().find(|value| value.fails())
}
