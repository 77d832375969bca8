//! The data sources that read the outputs of another root.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::resources::Configuration;
use super::{Problem, Published, Rehearsal};
use crate::terraform::module::Declaration;
use crate::terraform::values::{Data, Failure, Val};

const REMOTE_STATE: &str = "terraform_remote_state";
const TFE_OUTPUTS: &str = "tfe_outputs";

impl Rehearsal<'_> {
    pub(super) fn may_read_a_state(&self) -> bool {
        let program = self.program;
        let reads_one = |node| {
            matches!(
                program.declaration(node).type_name(),
                REMOTE_STATE | TFE_OUTPUTS
            )
        };
        *self
            .may_read_a_state
            .get_or_init(|| program.resources().any(reads_one))
    }

    /// The attributes that hold those outputs. There are none for any other resource.
    pub(super) fn state_attributes(
        &self,
        resource: &Declaration,
        configuration: &Configuration,
    ) -> BTreeMap<Arc<str>, Val> {
        let found = match resource.type_name() {
            _ if !resource.is_data_source() => None,
            REMOTE_STATE => self.remote_state(configuration),
            TFE_OUTPUTS => self.tfe_outputs(configuration),
            _ => None,
        };
        let Some((published, attributes)) = found else {
            return BTreeMap::new();
        };
        let outputs = |attribute: &&str| ((*attribute).into(), published.outputs.clone());
        let told = attributes.iter().map(outputs).collect();
        let mut read = self.published.borrow_mut();
        if !read.iter().any(|known| Arc::ptr_eq(known, &published)) {
            read.push(published);
        }
        told
    }

    fn remote_state(&self, configuration: &Configuration) -> Option<Found> {
        let argument = |name| configuration.argument(name);
        let mut published = self.premises.states.in_backend(
            argument("backend")?.as_str()?,
            argument("config").unwrap_or(&Val::null()),
            argument("workspace").unwrap_or(&Val::null()),
        )?;
        if let Some(defaults) = argument("defaults").filter(|defaults| !defaults.is_null()) {
            // A default also stands in while the state is still empty, so its value may count.
            let unsure = |(name, _)| (name, Val::unsure());
            let mut outputs = published.outputs.entries()?;
            outputs.extend(defaults.entries()?.into_iter().map(unsure));
            let named = outputs.iter();
            let named = named.filter_map(|(name, value)| Some((name.as_str()?, value.clone())));
            published = Arc::new(Published {
                owner: published.owner.clone(),
                outputs: Val::object(named),
            });
        }
        Some((published, &["outputs"]))
    }

    fn tfe_outputs(&self, configuration: &Configuration) -> Option<Found> {
        let argument = |name| configuration.argument(name);
        let states = self.premises.states;
        let published = states.in_workspace(
            argument("organization").unwrap_or(&Val::null()),
            argument("workspace")?,
        )?;
        Some((published, &["values", "nonsensitive_values"]))
    }

    /// The object of outputs is known again by its address in memory, so it may have come through
    /// any number of locals and variables.
    pub(super) fn as_missing_output(&self, failure: &Failure) -> Option<Problem> {
        let Data::Object(lacking) = &failure.subject.as_ref()?.data else {
            return None;
        };
        let is_lacking = |published: &&Arc<Published>| matches!(&published.outputs.data, Data::Object(all) if all.is(lacking));
        let key = failure.key.as_ref().filter(|key| !key.is_secret())?;
        Some(Problem::NoSuchOutput {
            state: self.published.borrow().iter().find(is_lacking)?.clone(),
            name: key.as_str()?.to_owned(),
        })
    }
}

/// A state, and the attributes of the data source that give its outputs.
type Found = (Arc<Published>, &'static [&'static str]);
