//! Many independent cases in one root, so that one apply and one plan judge them all.
//!
//! A case is named like `c7`, and so begin its files and whatever it declares in the root.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::change::Change;

pub struct Batch {
    pub name: String,
    /// What every case needs, such as a provider's configuration.
    shared: Change,
    cases: BTreeMap<String, Change>,
}

impl Batch {
    pub fn new(name: String, shared: &[(&str, &str)]) -> Self {
        let files = || (shared.iter()).map(|(path, text)| (path.to_string(), text.to_string()));
        let shared = Change {
            base: files().collect(),
            head: files().collect(),
        };
        Self {
            name,
            shared,
            cases: BTreeMap::new(),
        }
    }

    /// Each case has its own stream of numbers, so that an edit of one generator leaves the others' cases alone.
    pub fn add(&mut self, rng: &mut Rng, generate: impl FnOnce(&str, &mut Rng) -> Change) {
        let name = format!("c{}", self.cases.len());
        let case = generate(&name, &mut rng.fork());
        self.cases.insert(name, case);
    }

    pub fn whole(&self) -> Change {
        let mut whole = self.shared.clone();
        for case in self.cases.values() {
            whole.add(case);
        }
        whole
    }

    /// Saves the case of an address as a change of its own, and says where.
    pub fn save_case_of(&self, address: &str) -> String {
        let name = case_of(address);
        let mut alone = self.shared.clone();
        alone.add(&self.cases[name]);
        let folder = alone.save(&format!("{}-{name}", self.name));
        folder.display().to_string()
    }
}

/// The first word of an address or a path that names a case.
pub fn case_of(text: &str) -> &str {
    let names_case = |word: &&str| {
        word.strip_prefix('c')
            .is_some_and(|it| it.parse::<u32>().is_ok())
    };
    text.split(|it: char| !it.is_alphanumeric())
        .find(names_case)
        .unwrap_or_else(|| panic!("{text} belongs to no case"))
}
