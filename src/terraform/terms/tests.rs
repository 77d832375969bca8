//! The store, the constructors and the solver, with no program.

use super::*;
use crate::terraform::syntax::Operator;

fn input(terms: &Terms, name: &str) -> Value {
    terms.intern(Term::Input(terms.symbol(name)))
}

fn flags<const N: usize>(terms: &Terms) -> [Condition; N] {
    std::array::from_fn(|number| Condition::normal(input(terms, &format!("var.flag{number}"))))
}

fn equals(terms: &Terms, value: Value, literal: Value) -> Condition {
    Condition::normal(terms.binary(Operator::Eq, value, literal))
}

#[test]
fn two_spellings_of_a_value_have_one_id() {
    let terms = Terms::new(Default::default());
    let [name, a, b] = [
        input(&terms, "var.name"),
        terms.string("a"),
        terms.string("b"),
    ];
    let nested = terms.template([terms.template([name, a]), b]);
    assert_eq!(nested, terms.template([name, terms.string("ab")]));
    assert_eq!(terms.template([a, terms.number(1.0)]), terms.string("a1"));
    assert_eq!(
        terms.object(vec![(a, name), (b, a)]),
        terms.object(vec![(b, b), (b, a), (a, name)])
    );
    assert_eq!(
        terms.binary(Operator::Eq, a, name),
        terms.binary(Operator::Eq, name, a)
    );
    assert_eq!(
        terms.conditional(terms.negate(name), a, b),
        terms.conditional(name, b, a)
    );
    assert_eq!(terms.number(-0.0), terms.number(0.0));
    assert_ne!(terms.number(1.0), terms.string("1"));
}

#[test]
fn a_failure_spreads_but_not_past_a_decisive_side_or_a_branch() {
    let terms = Terms::new(Default::default());
    let failure = terms.failure(Cause::NotACollection(Value::NULL));
    let name = input(&terms, "var.name");
    assert_eq!(terms.tuple(vec![name, failure]), failure);
    assert_eq!(terms.template([name, failure]), failure);
    assert_eq!(terms.binary(Operator::Plus, failure, name), failure);
    assert_eq!(
        terms.binary(Operator::And, failure, Value::FALSE),
        Value::FALSE
    );
    assert!(!terms.conditional(name, failure, name).fails());
    let another = terms.failure(Cause::NothingToChoose(Function::Element));
    assert!(terms.conditional(name, failure, another).fails());
}

#[test]
fn a_loop_binds_its_own_key() {
    let terms = Terms::new(Default::default());
    let [outer, inner] = ["var.a", "var.b"].map(|name| terms.key_of(input(&terms, name)));
    let body = terms.template([outer, inner]);
    assert_eq!(terms.free_keys(body), [outer, inner]);
    assert_eq!(
        terms.free_keys(terms.intern(Term::For(Loop::list(inner, body)))),
        [outer]
    );
}

#[test]
fn a_term_that_is_too_deep_is_opaque_and_still_equal_only_to_itself() {
    let terms = Terms::new(Default::default());
    let nest =
        |name| (0..=MAX_DEPTH).fold(input(&terms, name), |inner, _| terms.tuple(vec![inner]));
    assert_eq!(*terms.term(nest("var.a")), Term::Opaque(Opaque::TooDeep));
    assert_eq!(nest("var.a"), nest("var.a"));
    assert_ne!(nest("var.a"), nest("var.b"));
}

#[test]
fn the_solver_agrees_with_truth_tables() {
    let terms = Terms::new(Default::default());
    // Bit `row` of a table says whether the condition holds when the flags spell `row` in binary.
    let mut known: Vec<(Condition, u16)> = flags::<4>(&terms)
        .into_iter()
        .zip([0xaaaa, 0xcccc, 0xf0f0, 0xff00])
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let [(a, a_table), (b, b_table), (c, c_table)] =
            [(); 3].map(|()| known[random.usize(..known.len())]);
        assert_eq!(terms.can_hold(a), a_table != 0);
        assert_eq!(terms.implies(a, b), a_table & !b_table == 0);
        known.push(match random.u8(..4) {
            0 => (terms.not(a), !a_table),
            1 => (terms.and(a, b), a_table & b_table),
            2 => (terms.or(a, b), a_table | b_table),
            _ => (
                terms.either(a, b, c),
                (a_table & b_table) | (!a_table & c_table),
            ),
        });
    }
}

#[test]
fn a_value_equals_at_most_one_literal_and_null_has_no_element() {
    let terms = Terms::new(Default::default());
    let tier = input(&terms, "var.tier");
    let [is_a, is_b] = ["a", "b"].map(|text| equals(&terms, tier, terms.string(text)));
    assert!(terms.implies(is_a, terms.not(is_b)));
    assert!(!terms.implies(terms.not(is_a), is_b));
    let has_element = Condition::normal(terms.intern(Term::Test(Predicate::NonEmpty, tier)));
    assert!(!terms.can_hold(terms.and(has_element, equals(&terms, tier, Value::NULL))));
}

#[test]
fn a_question_that_is_too_large_is_answered_no_either_way() {
    let terms = Terms::new(Default::default());
    let flags = flags::<300>(&terms);
    let all = terms.all(flags);
    assert!(!terms.can_hold(all));
    assert!(!terms.implies(all, flags[0]));
    assert!(terms.witness(all, &[], |_| None).is_none());
}

#[test]
fn a_witness_is_short_and_near_the_defaults() {
    let terms = Terms::new(Default::default());
    let [a, b, c] = flags(&terms);
    let condition = terms.or(terms.and(a, b), c);
    let assumed = |on_by_default: &[Condition]| {
        let by_default = |atom| Some(on_by_default.contains(&Condition::normal(atom)));
        let witness = terms.witness(condition, &[], by_default).unwrap();
        assert!(
            witness
                .assumptions
                .iter()
                .all(|assumption| assumption.holds)
        );
        witness
            .assumptions
            .iter()
            .map(|assumption| Condition::normal(assumption.atom))
            .collect::<Vec<_>>()
    };
    assert_eq!(assumed(&[]), [c]);
    assert_eq!(assumed(&[a, b]), [a, b]);
}

#[test]
fn a_witness_assumes_nothing_of_an_uncontrolled_atom() {
    let terms = Terms::new(Default::default());
    let [a, b] = flags(&terms);
    assert!(
        terms
            .witness(terms.and(a, b), &[b.as_value()], |_| None)
            .is_none()
    );
    let witness = terms
        .witness(terms.or(a, b), &[b.as_value()], |_| None)
        .unwrap();
    assert_eq!(
        witness
            .assumptions
            .iter()
            .map(|assumption| assumption.atom)
            .collect::<Vec<_>>(),
        [a.as_value()]
    );
}
