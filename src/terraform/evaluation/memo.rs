//! Answers each question once, and keeps questions that depend on one another from going round.

use std::cell::{Cell, RefCell};
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// This bounds the stack, as for a long chain of locals.
const MAX_NESTING: usize = 600;

/// How many answers are being worked out, each for the one before.
#[derive(Default)]
pub struct Nesting(Cell<usize>);

/// An answer is `None` while it is being worked out.
pub struct Memo<Question, Answer>(RefCell<FxHashMap<Question, Option<Answer>>>);

impl<Question, Answer> Default for Memo<Question, Answer> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<Question: Copy + Eq + Hash, Answer: Copy> Memo<Question, Answer> {
    /// `None` if the answer depends on itself, or on too long a chain of other answers.
    pub fn answer(
        &self,
        question: Question,
        nesting: &Nesting,
        work_out: impl FnOnce() -> Answer,
    ) -> Option<Answer> {
        if let Some(known) = self.0.borrow().get(&question) {
            return *known;
        }
        let depth = nesting.0.get();
        if depth > MAX_NESTING {
            return None;
        }
        self.0.borrow_mut().insert(question, None);
        nesting.0.set(depth + 1);
        let answer = Some(work_out());
        nesting.0.set(depth);
        self.0.borrow_mut().insert(question, answer);
        answer
    }
}
