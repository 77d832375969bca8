//! Where the missing `depends_on` goes.

use super::gap::Gap;
use crate::finding::Link;
use crate::rules::{Context, Patch, whole_module, wording};
use crate::terraform::edit::{self, Splice};
use crate::terraform::module::{Kind, Type};
use crate::terraform::program::module_order::{self, Obstacle};
use crate::terraform::program::{ModuleInstance, Node};

#[derive(Default)]
pub struct Remedy {
    /// A sentence on why the obvious fix will not do, if so, and the link that shows it.
    pub obstacle: String,
    pub link: Option<Link>,
    pub advice: String,
    pub patches: Vec<Patch>,
}

/// What has to wait for what.
struct Wanted<'a> {
    cx: &'a Context<'a>,
    owner: ModuleInstance,
    dependent: Node,
    prerequisites: Vec<Node>,
    /// What gets the `depends_on`: the dependent, or the owner's call that leads to it.
    waiter: Node,
    /// What the `depends_on` names: the prerequisites, or the owner's calls that lead to them.
    targets: Vec<Node>,
}

/// The gaps have one dependent and one owner.
pub fn remedy(cx: &Context, gaps: &[&Gap]) -> Remedy {
    let (reversed, others): (Vec<&Gap>, Vec<&Gap>) = gaps.iter().partition(|gap| gap.is_reversed);
    if let Some(gap) = reversed.first() {
        // No patch mends the whole finding, so the other gaps get only advice.
        let mut whole = turn_round(cx, gap);
        if !others.is_empty() {
            whole.advice = wording::paragraph([whole.advice, remedy(cx, &others).advice]);
        }
        return whole;
    }
    let wanted = Wanted::of(cx, gaps);
    let awaited: Vec<Node> = wanted
        .targets
        .iter()
        .map(|target| cx.program.whole(*target))
        .collect();
    let is_too_wide =
        |target: &Node| whole_module::may_turn_an_order_round(cx, wanted.waiter, *target);
    let mut remedy = if awaited
        .iter()
        .any(|whole| cx.graph.waits_for(*whole, wanted.dependent))
    {
        wanted.through_an_output("which would be a cycle")
    } else if wanted.targets.iter().any(is_too_wide) {
        wanted.through_an_output("where something may need it first")
    } else if let Some(obstacle) = wanted.obstacle(&awaited) {
        wanted.through_a_variable(&obstacle)
    } else {
        wanted.by_depends_on()
    };
    remedy.patches.extend(wanted.hold_back_an_output());
    remedy
}

fn turn_round(cx: &Context, gap: &Gap) -> Remedy {
    let [ours, theirs] =
        [gap.dependent, gap.prerequisite].map(|node| cx.program.address_from(gap.owner(cx), node));
    Remedy {
        advice: format!(
            "Turn the order round: make `{theirs}` independent of `{ours}`, then add it to that \
             block's `depends_on`."
        ),
        link: Some(wording::link(theirs, "waits for", ours)),
        ..Remedy::default()
    }
}

impl<'a> Wanted<'a> {
    fn of(cx: &'a Context<'a>, gaps: &[&Gap]) -> Self {
        let (owner, dependent) = (gaps[0].owner(cx), gaps[0].dependent);
        // Waiting for one prerequisite is waiting for those behind it too.
        let mut prerequisites: Vec<Node> = gaps.iter().map(|gap| gap.prerequisite).collect();
        let is_behind =
            |node, other| cx.graph.waits_for(other, node) && !cx.graph.waits_for(node, other);
        prerequisites.retain(|node| {
            !gaps
                .iter()
                .any(|other| is_behind(*node, other.prerequisite))
        });
        let mut targets: Vec<Node> = prerequisites
            .iter()
            .map(|node| cx.program.seen_from(owner, *node))
            .collect();
        targets.sort();
        targets.dedup();
        Self {
            cx,
            owner,
            dependent,
            prerequisites,
            waiter: cx.program.seen_from(owner, dependent),
            targets,
        }
    }

    fn name(&self, node: Node) -> String {
        self.cx.program.address_from(self.owner, node)
    }

    fn names(&self, nodes: &[Node]) -> Vec<String> {
        nodes.iter().map(|node| self.name(*node)).collect()
    }

    /// What speaks against `depends_on` on the waiter, if that is a module call.
    fn obstacle(&self, awaited: &[Node]) -> Option<Obstacle> {
        let program = self.cx.program;
        if self.waiter == self.dependent {
            return None;
        }
        match module_order::obstacle(program, self.waiter, awaited) {
            None if !module_order::takes_meta_arguments(program, self.waiter) => {
                Some(Obstacle::RefusedOrUnsure)
            }
            obstacle => obstacle,
        }
    }

    fn by_depends_on(&self) -> Remedy {
        let targets = wording::listed(self.names(&self.targets));
        let splice = edit::wait_for(self.cx.program, self.waiter, &self.targets);
        Remedy {
            advice: format!(
                "Add {targets} to the `depends_on` of `{}`.",
                self.name(self.waiter)
            ),
            patches: Vec::from_iter(
                splice.map(|splice| Patch::new(format!("Wait for {targets}"), [splice])),
            ),
            ..Remedy::default()
        }
    }

    /// The prerequisite's module also holds something that needs the dependent.
    fn through_an_output(&self, reason: &str) -> Remedy {
        let modules = wording::listed(self.names(&self.targets));
        let prerequisites = wording::listed(self.names(&self.prerequisites));
        Remedy {
            obstacle: format!("It cannot wait for all of {modules}, {reason}."),
            advice: format!(
                "Give {modules} an output that waits for {prerequisites}, and refer to that output."
            ),
            ..Remedy::default()
        }
    }

    /// The dependent's module cannot wait as a whole, so only the dependent is made to.
    fn through_a_variable(&self, obstacle: &Obstacle) -> Remedy {
        let targets = wording::listed(self.names(&self.targets));
        let dependent = &self.cx.declaration(self.dependent).address;
        let title = format!("Make `{dependent}` alone wait for {targets}");
        let candidates = [
            self.add_to_variable().map(|splice| vec![splice]),
            self.add_a_variable(),
        ];
        let (obstacle, link) = wording::explain_obstacle(self.cx, self.waiter, obstacle);
        Remedy {
            obstacle,
            link,
            advice: self.advice_for_a_call(&targets),
            patches: candidates
                .into_iter()
                .flatten()
                .map(|splices| Patch::new(&title, splices))
                .collect(),
        }
    }

    /// A module that is remote, or that others call too, should not get an input for one caller.
    fn advice_for_a_call(&self, targets: &str) -> String {
        let program = self.cx.program;
        let (call, dependent) = (
            self.name(self.waiter),
            &self.cx.declaration(self.dependent).address,
        );
        let by_variable = format!(
            "Pass {targets} into `{call}` through a variable, and name that variable in the \
             `depends_on` of `{dependent}` alone."
        );
        let by_gate = self.input_to_hold_back().map(|input| {
            format!(
                "put the value of `{input}` into the `input` of a `terraform_data` that has \
                 {targets} in its `depends_on`, and pass that `input` to `{call}`."
            )
        });
        match (
            program.is_local(program.module_instance(self.dependent)),
            by_gate,
        ) {
            (true, None) => by_variable,
            (true, Some(by_gate)) => {
                format!("{by_variable} To leave the module as it is, {by_gate}")
            }
            (false, Some(by_gate)) => format!("To make `{dependent}` wait, {by_gate}"),
            (false, None) => format!("Apply {targets} first, with `-target` or from another root."),
        }
    }

    /// An argument of the call that the dependent waits for, and that the prerequisites do not.
    fn input_to_hold_back(&self) -> Option<&'a str> {
        let (cx, program) = (self.cx, self.cx.program);
        let is_free = |variable: Node| {
            let waits = |node: &Node| cx.graph.waits_for(program.whole(*node), variable);
            cx.graph.waits_for(self.dependent, variable) && !self.targets.iter().any(waits)
        };
        let arguments = cx.declaration(self.waiter).body().arguments.iter();
        let mut names = arguments.map(|argument| &*argument.name);
        names.find(|name| program.variable_of(self.waiter, name).is_some_and(is_free))
    }

    /// Adds to a list that the call already passes for the dependent's `depends_on`.
    fn add_to_variable(&self) -> Option<Splice> {
        let program = self.cx.program;
        for entry in self.cx.declaration(self.dependent).depends_on_entries() {
            let variable = program.awaited(self.dependent, entry);
            if self.only_carries_an_order(variable)
                && let Some(list) = program.passed_value(variable)
                && list.node == self.waiter
            {
                return edit::append_elements(
                    program,
                    self.waiter,
                    list.expr,
                    &self.names(&self.targets),
                );
            }
        }
        None
    }

    /// Whether a node is a variable of any type whose value is never used.
    fn only_carries_an_order(&self, node: Node) -> bool {
        let (program, declaration) = (self.cx.program, self.cx.declaration(node));
        declaration.kind == Kind::Variable
            && matches!(declaration.declared_type(), None | Some(Type::Any))
            && module_order::users(program, node)
                .into_iter()
                .all(|user| module_order::only_waits_for(program, user, node))
    }

    /// Declares a variable for the dependent's `depends_on`, and passes it.
    fn add_a_variable(&self) -> Option<Vec<Splice>> {
        let (cx, program) = (self.cx, self.cx.program);
        let dependent = cx.declaration(self.dependent);
        // `aws_eks_node_group` gets `node_group_depends_on`.
        let words: Vec<&str> = dependent.type_name().split('_').skip(1).collect();
        let name = format!(
            "{}_depends_on",
            words[words.len().saturating_sub(2)..].join("_")
        );
        if program.call_around(self.dependent) != Some(self.waiter)
            || program.versions(self.dependent).is_legacy
            || program.variable_of(self.waiter, &name).is_some()
        {
            return None;
        }

        let variables = program.nodes_in(program.module_instance(self.dependent));
        let last_variable = variables
            .filter(|node| cx.declaration(*node).kind == Kind::Variable)
            .last();
        let neighbour = last_variable.unwrap_or(self.dependent);
        let block = format!(
            "\n\nvariable \"{name}\" {{\n  description = \"What {} must wait for\"\n  type        = any\n  default     = null\n}}",
            dependent.address
        );
        Some(vec![
            edit::add_to_list(program, self.waiter, &name, &self.names(&self.targets))?,
            edit::add_depends_on(program, self.dependent, &[format!("var.{name}")])?,
            Splice::new(
                neighbour,
                cx.declaration(neighbour).block.span.after(),
                block,
            ),
        ])
    }

    /// Makes an output of the prerequisites' module, which the dependent reads, wait for them.
    fn hold_back_an_output(&self) -> Option<Patch> {
        let (cx, program) = (self.cx, self.cx.program);
        let module = program.module_instance(*self.prerequisites.first()?);
        if module == self.owner
            || self
                .prerequisites
                .iter()
                .any(|node| program.module_instance(*node) != module)
        {
            return None;
        }
        let is_read_output = |node: &Node| {
            cx.declaration(*node).kind == Kind::Output && cx.graph.waits_for(self.dependent, *node)
        };
        let output = program.nodes_in(module).find(is_read_output)?;
        let names = wording::listed(
            self.prerequisites
                .iter()
                .map(|node| &cx.declaration(*node).address),
        );
        let title = format!(
            "Make the output `{}` wait for {names}",
            cx.declaration(output).name()
        );
        Some(Patch::new(
            title,
            [edit::wait_for(program, output, &self.prerequisites)?],
        ))
    }
}
