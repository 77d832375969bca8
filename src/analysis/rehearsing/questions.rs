//! Whether a finding that was made for any inputs holds in one rehearsal.

use rustc_hash::FxHashMap;

use crate::analysis::placing::Placed;
use crate::rules::{self, Needs};
use crate::terraform::program::{ModuleInstance, Node, Program};
use crate::terraform::rehearsal::{Existence, Rehearsed};

/// The findings to judge, by the folder of their module.
#[derive(Default)]
pub struct Questions(FxHashMap<String, Vec<Question>>);

struct Question {
    fingerprint: String,
    addresses: Vec<String>,
    needs: Needs,
}

/// Whether a finding's fault is there, in one instance of its module in one rehearsal.
pub struct Verdict {
    pub fingerprint: String,
    pub environment: Option<String>,
    pub fault: Existence,
}

impl Questions {
    pub fn about(all: &[Placed]) -> Self {
        let mut questions = Self::default();
        for Placed { finding, .. } in all {
            let of_module = questions.0.entry(finding.module.clone()).or_default();
            of_module.push(Question {
                fingerprint: finding.fingerprint.clone(),
                addresses: finding.addresses.clone(),
                needs: rules::find(&finding.rule).map_or(Needs::Nothing, |rule| rule.needs()),
            });
        }
        questions
    }

    /// The blocks that a rehearsal must work out to answer them.
    pub(super) fn blocks_in(&self, program: &Program) -> Vec<Node> {
        let mut blocks = Vec::new();
        for (instance, question) in self.about_program(program) {
            if question.needs != Needs::Nothing {
                let addresses = question.addresses.iter();
                blocks.extend(addresses.filter_map(|it| program.find_within(instance, it)));
            }
        }
        blocks
    }

    pub(super) fn answer(
        &self,
        program: &Program,
        rehearsed: &Rehearsed,
        environment: Option<&str>,
    ) -> Vec<Verdict> {
        let verdict = |(instance, question): (ModuleInstance, &Question)| Verdict {
            fingerprint: question.fingerprint.clone(),
            environment: environment.map(str::to_owned),
            fault: question.fault_in(program, instance, rehearsed),
        };
        self.about_program(program).map(verdict).collect()
    }

    fn about_program(
        &self,
        program: &Program,
    ) -> impl Iterator<Item = (ModuleInstance, &Question)> {
        let local = (program.module_instances()).filter(|it| program.is_local(*it));
        local.flat_map(|instance| {
            let questions = self.0.get(&program.module(instance).folder);
            (questions.into_iter().flatten()).map(move |question| (instance, question))
        })
    }
}

impl Question {
    fn fault_in(
        &self,
        program: &Program,
        instance: ModuleInstance,
        rehearsed: &Rehearsed,
    ) -> Existence {
        let census = &rehearsed.census;
        let nodes = (self.addresses.iter()).map(|address| program.find_within(instance, address));
        let nodes: Vec<Option<Node>> = nodes.collect();
        let existence = |node: &Option<Node>| {
            node.map_or(Existence::Unsure, |node| census.existence(program, node))
        };
        let first = nodes.first().map_or(Existence::Unsure, existence);
        match (self.needs, &nodes[..]) {
            (Needs::Nothing, _) => Existence::Present,
            (Needs::FirstBlock, _) => first,
            (Needs::AllBlocks, _) => nodes.iter().map(existence).min().unwrap_or(first),
            (Needs::Failure, [Some(user), Some(target)]) if first != Existence::Absent => {
                if rehearsed.faults.iter().any(|fault| fault.node == *user)
                    || !census.has_counted(*target)
                {
                    // A failure that is sure becomes a finding of its own, which joins this one.
                    Existence::Unsure
                } else {
                    Existence::Absent
                }
            }
            (Needs::Failure, _) => first.min(Existence::Unsure),
        }
    }
}
