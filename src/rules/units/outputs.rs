//! An output that a unit reads, and that its dependency or the mocks for it do not have.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::estate::{Estate, declared_at, mark, renaming};
use crate::environments::terragrunt::{Dependency, Mocks, OutputRead, Unit};
use crate::finding::Severity;
use crate::rules::near_name::nearest;
use crate::rules::wording::listed;
use crate::rules::{FileDraft, Lack};
use crate::terraform::loader::Origin;
use crate::terraform::module::{Kind, Module};
use crate::terraform::tree::{folder_of, shown_folder};

/// A `dependency` block whose outputs come from a state.
struct Link<'a> {
    name: &'a str,
    dependency: &'a Dependency,
    target: Arc<Unit>,
    /// The target's module, if we know all its outputs.
    module: Option<(Arc<Module>, Origin)>,
}

pub fn check(estate: &Estate, unit: &Unit) -> Vec<FileDraft> {
    let mut drafts = Vec::new();
    for link in unit.dependencies.iter().filter_map(|it| link(estate, it)) {
        let mut seen = BTreeSet::new();
        let reads = link.dependency.reads.iter();
        let reads = reads.filter(|read| seen.insert(&read.output));
        let (absent, mut present): (Vec<_>, Vec<_>) = reads.partition(|read| link.lacks(read));
        drafts.extend(
            absent
                .into_iter()
                .filter_map(|read| link.no_output(unit, read)),
        );
        present.retain(|read| read.is_surely_reached);
        drafts.extend(link.no_mock(estate, present));
    }
    drafts
}

fn link<'a>(estate: &Estate, dependency: &'a Dependency) -> Option<Link<'a>> {
    // One that is switched by what we cannot see is on somewhere, or it would not be there.
    let is_asked = dependency.is_enabled != Some(false) && dependency.skips_outputs == Some(false);
    if !is_asked || dependency.reads.is_empty() {
        return None;
    }
    let target = estate.unit(dependency.folder.as_deref()?)?;
    // A unit that is skipped keeps the outputs that it once had. A hook may write the outputs.
    let module = estate.module(&target).filter(|(module, _)| {
        let may_get_them = target.runs_commands && module.of_kind(Kind::Output).next().is_none();
        !target.may_add_outputs && !target.is_skipped && !may_get_them
    });
    Some(Link {
        name: dependency.name.as_deref()?,
        dependency,
        target,
        module,
    })
}

fn has_output(module: &Module, read: &OutputRead) -> bool {
    module.find(&format!("output.{}", read.output)).is_some()
}

impl Link<'_> {
    fn lacks(&self, read: &OutputRead) -> bool {
        (self.module.as_ref()).is_some_and(|(module, _)| !has_output(module, read))
    }

    fn no_output(&self, unit: &Unit, read: &OutputRead) -> Option<FileDraft> {
        let loaded @ (module, origin) = self.module.as_ref()?;
        let (output, target) = (&read.output, shown_folder(&self.target.folder));
        let mocks = (self.dependency.mocks.as_ref())
            .filter(|mocks| mocks.outputs.is_unsure() || mocks.outputs.get(output).is_some());
        // Mocks also stand in for a state that has no outputs at all.
        let has_none = module.of_kind(Kind::Output).next().is_none();
        let (severity, why) = match mocks {
            Some(mocks) if (mocks.fill_gaps || has_none) && mocks.serve_apply != Some(false) => {
                if mocks.serve_apply.is_none() || mocks.outputs.as_attributes().is_none() {
                    return None;
                }
                let why = "Its mock stands in for it, also in an apply, so the made-up value is \
                           what gets deployed.";
                (Severity::Warning, why)
            }
            Some(_) => (
                Severity::Error,
                "A mock has it, so a plan may pass. The apply gets the real outputs, and fails \
                 with \"Unsupported attribute\".",
            ),
            None => (
                Severity::Error,
                "Terragrunt fails with \"Unsupported attribute\" once that unit is applied, and \
                 no plan of that unit shows it.",
            ),
        };
        let message = format!("The dependency `{target}` has no output `{output}`.");
        let place = mark(&read.at, "read here");
        let severity = if read.is_surely_reached {
            severity
        } else {
            Severity::Warning
        };
        let mut draft = FileDraft::new(severity, folder_of(&read.at.0.path), place, message);
        draft.addresses = vec![format!("dependency.{}", self.name)];
        draft.detail = output.clone();
        draft.why = why.to_owned();
        draft.advice = "Declare the output in that unit's module, or stop reading it.".to_owned();
        let path = mark(&self.dependency.at, format!("this is `{target}`"));
        let source = self.target.source_at.as_ref();
        draft.related.push(path.clone());
        draft.causes.push(path);
        if matches!(origin, Origin::Local) {
            draft.lacks = Some(Lack::new(&module.folder, &format!("output.{output}")));
        }
        (draft.causes).extend(source.map(|at| mark(at, format!("this has no output `{output}`"))));

        let is_private = matches!(origin, Origin::Remote(remote) if remote.private);
        let names = module.of_kind(Kind::Output).map(|output| output.name());
        if let Some(near) = nearest(output, names).filter(|_| !is_private) {
            draft.advice = format!("Did you mean `{near}`? {}", draft.advice);
            let mut outputs = module.of_kind(Kind::Output);
            let found = outputs.find(|output| output.name() == near);
            (draft.related).extend(found.and_then(|it| declared_at(loaded, it, "a near name")));
            // A mock under the old name would no longer serve, and other reads would still fail.
            let mut reads = self.dependency.reads.iter();
            let is_alone = reads.all(|other| other.output != *output || other.at.1 == read.at.1);
            let mut mocks = self.dependency.mocks.iter();
            // Through a shared file, other units may read other dependencies.
            let is_own = read.at.0.path == unit.file();
            if is_alone && is_own && mocks.all(|mocks| mocks.outputs.get(near).is_some()) {
                draft.patches.extend(renaming(&read.at, output, near));
            }
        }
        Some(draft)
    }

    /// One draft for all the outputs that the mocks of a plan lack.
    fn no_mock(&self, estate: &Estate, mut reads: Vec<&OutputRead>) -> Option<FileDraft> {
        let Mocks { outputs, at, .. } =
            (self.dependency.mocks.as_ref()).filter(|mocks| mocks.serve_plan == Some(true))?;
        let mocked = outputs.as_attributes().filter(|all| !all.is_empty())?;
        reads.retain(|read| !mocked.contains_key(&read.output));
        let first = reads.first()?;
        let names = listed(reads.iter().map(|read| &read.output));
        let message = format!("The mocks of `dependency.{}` lack {names}.", self.name);
        let severity = if self.is_applied(estate) {
            Severity::Note
        } else {
            Severity::Warning
        };
        let place = mark(&first.at, "read here");
        let mut draft = FileDraft::new(severity, folder_of(&first.at.0.path), place, message);
        draft.addresses = vec![format!("dependency.{}.mock_outputs", self.name)];
        draft.why = format!(
            "The mocks are there so that a plan works before `{}` is applied. Until then, it \
             fails with \"Unsupported attribute\".",
            shown_folder(&self.target.folder)
        );
        draft.advice = format!("Add {names} to `mock_outputs`.");
        draft.related.push(mark(at, "the mocks"));
        draft.causes.push(mark(at, format!("these lack {names}")));
        Some(draft)
    }

    /// The base of a review stands in for the state.
    fn is_applied(&self, estate: &Estate) -> bool {
        (estate.base).is_some_and(|(base, units)| units.unit(base, &self.target.folder).is_some())
    }
}
