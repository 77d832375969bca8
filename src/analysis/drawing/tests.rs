use std::collections::BTreeSet;

use super::*;
use crate::settings::Settings;
use crate::terraform::tree::Overlay;

fn drawn(main: &str, focus: Focus) -> OrderGraph {
    let (tree, settings) = (Overlay::of(&[("main.tf", main)]), Settings::default());
    graph(&tree, "", focus, Options::new(&settings)).unwrap()
}

/// A resource that refers to some others.
fn block(name: &str, others: &[impl AsRef<str>]) -> String {
    let references = others.iter().map(|it| format!("x.{}.id", it.as_ref()));
    let references = Vec::from_iter(references).join(", ");
    format!("resource \"x\" \"{name}\" {{\n  input = [{references}]\n}}\n")
}

fn arrows(graph: &OrderGraph) -> Vec<String> {
    let arrow =
        |(dependent, prerequisite): &(String, String)| format!("{prerequisite} {dependent}");
    graph.edges.iter().map(arrow).collect()
}

/// Each node with each that the edges lead to from it.
fn orders(graph: &OrderGraph) -> BTreeSet<(&String, &String)> {
    let mut orders = BTreeSet::new();
    let mut open = Vec::from_iter(graph.edges.iter().map(|(from, to)| (from, to)));
    while let Some((start, end)) = open.pop() {
        if orders.insert((start, end)) {
            let onwards = graph.edges.iter().filter(|(from, _)| from == end);
            open.extend(onwards.map(|(_, to)| (start, to)));
        }
    }
    orders
}

#[test]
fn a_change_shows_the_order_between_its_neighbours() {
    let base = [
        block("role", &[""; 0]),
        block("function", &["role"]),
        block("policy", &["role"]),
        block("alarm", &["function"]),
        block("dashboard", &["alarm"]),
    ]
    .concat();
    let head = base
        .replace("\"policy\" {", "\"policy\" {\n  a = 1")
        .replace("\"alarm\" {", "\"alarm\" {\n  a = 1")
        + "locals {}\n";
    let base = Overlay::of(&[("main.tf", &base)]);
    assert_eq!(
        arrows(&drawn(&head, Focus::ChangedSince(&base))),
        [
            "x.function x.alarm",
            "x.alarm x.dashboard",
            "x.role x.function",
            "x.role x.policy"
        ]
    );
}

#[test]
fn a_change_to_no_resource_shows_all() {
    let base = block("a", &[""; 0]) + &block("b", &[""; 0]);
    let head = format!("{base}locals {{}}\n");
    let base = Overlay::of(&[("main.tf", &base)]);
    let graph = drawn(&head, Focus::ChangedSince(&base));
    assert_eq!(graph.nodes, ["x.a", "x.b"]);
}

#[test]
fn any_part_has_just_the_order_of_the_whole() {
    const BLOCKS: usize = 12;
    let mut random = fastrand::Rng::with_seed(1);
    let mut bridges = 0;
    for round in 0..100 {
        let mut main = String::new();
        for number in 0..BLOCKS {
            // Some rounds have cycles.
            let choice = if round % 5 == 0 { BLOCKS } else { number };
            let others = (0..choice).filter(|other| *other != number && random.u8(..5) == 0);
            let others = Vec::from_iter(others.map(|other| format!("n{other}")));
            main += &block(&format!("n{number}"), &others);
        }
        let chosen = [(); 3].map(|()| format!("x.n{}", random.usize(..BLOCKS)));
        let depth = random.u32(..2);
        let [whole, part] = [&[][..], &chosen[..]]
            .map(|addresses| drawn(&main, Focus::Addresses { addresses, depth }));

        let mut expected = orders(&whole);
        expected.retain(|(from, to)| part.nodes.contains(from) && part.nodes.contains(to));
        assert_eq!(orders(&part), expected, "{chosen:?} in\n{main}");
        let is_bridge = |edge: &&(String, String)| !whole.edges.contains(edge);
        bridges += part.edges.iter().filter(is_bridge).count();
    }
    assert!(bridges > 10, "{bridges}");
}

#[test]
fn a_key_may_hold_anything() {
    for address in [
        "module.a.b.c[0]",
        "module.a[*].b.c",
        r#"module.a["x.y]\"["].b.c["é"]"#,
        "module.a[x.y].b.c[unclosed",
    ] {
        assert_eq!(without_keys(address), "module.a.b.c");
    }
}
