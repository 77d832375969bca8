//! Our plans beside Terraform's: where they differ, and how much we decide.

use super::step::{Action, Step};

#[derive(Default)]
pub struct Score {
    instances: usize,
    /// Changes that we named rightly.
    decided: usize,
    /// Instances of which we are unsure, whether they change or not.
    undecided: Vec<String>,
    differences: Vec<String>,
}

impl Score {
    /// `locate` says where a person finds the case of an address.
    pub fn add(&mut self, real: &[Step], ours: &[Step], locate: impl Fn(&str) -> String) {
        let (unsure, sure): (Vec<&Step>, Vec<&Step>) =
            ours.iter().partition(|it| it.action == Action::Unsure);
        self.instances += real.len();
        for step in real {
            let line = |ours: &str| format!("{}: {step}, but we {ours}", locate(&step.address));
            match sure.iter().find(|it| it.address == step.address) {
                Some(ours) if *ours == step => self.decided += 1,
                Some(ours) => self.differences.push(line(&ours.to_string())),
                None if unsure.iter().any(|it| it.covers(step)) => {
                    self.undecided.push(line("are unsure"));
                }
                None if step.action == Action::Keep => {}
                None => self.differences.push(line("say nothing")),
            }
        }
        for step in sure {
            if !real.iter().any(|it| it.address == step.address) {
                let place = locate(&step.address);
                self.differences
                    .push(format!("{place}: no such instance, but we {step}"));
            }
        }
    }

    pub fn assert_right_and_decided(&self, least_percent: usize) {
        let judged = self.decided + self.undecided.len() + self.differences.len();
        let percent = 100 * self.decided / judged;
        for line in &self.undecided {
            println!("{line}");
        }
        println!(
            "{} instances: {} changes decided ({percent}%), {} unsure, {} wrong",
            self.instances,
            self.decided,
            self.undecided.len(),
            self.differences.len()
        );
        assert!(
            self.differences.is_empty(),
            "Terraform plans otherwise:\n{}",
            self.differences.join("\n")
        );
        assert!(percent >= least_percent, "only {percent}% are decided");
    }
}
