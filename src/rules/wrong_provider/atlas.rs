//! Where a resource lands, and whether two land apart.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::catalog::places::{self, Axis, Sense};
use crate::catalog::traits::Trait;
use crate::rules::Context;
use crate::terraform::evaluation::cases::{self, Case};
use crate::terraform::evaluation::real_inputs::RealInputs;
use crate::terraform::program::Node;
use crate::terraform::program::providers::{self, ProviderConfiguration};
use crate::terraform::terms::{Term, Value};

/// The account is the fifth segment of `arn:partition:service:region:account:resource`.
const ARN_ACCOUNT: usize = 4;

/// How two places compare in one sense.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Relation {
    Same,
    Differs,
    /// Two configurations name accounts by different expressions, or an alias is named for a region.
    MeantToDiffer,
    /// Two configurations are set up differently, which may or may not lead to another place.
    MayDiffer,
    Unsure,
}

/// The settings of a `provider` block by their paths, less its alias.
type Settings = Rc<[(String, Value)]>;

pub struct Atlas<'a> {
    pub cx: &'a Context<'a>,
    /// They leave every input free.
    pub any_inputs: RealInputs,
    settings: RefCell<FxHashMap<ProviderConfiguration, Settings>>,
}

impl<'a> Atlas<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self {
            cx,
            any_inputs: RealInputs::default(),
            settings: RefCell::default(),
        }
    }

    pub fn configuration(&self, resource: Node) -> ProviderConfiguration {
        providers::configuration_of(self.cx.program, resource)
    }

    /// The `provider` block, unless it only stands in for one that a caller passes.
    pub fn block(&self, configuration: &ProviderConfiguration) -> Option<Node> {
        let block = configuration.block(self.cx.program)?;
        providers::has_settings(self.cx.program, block).then_some(block)
    }

    fn settings(&self, configuration: &ProviderConfiguration) -> Settings {
        let read = || {
            let blocks = self.block(configuration).into_iter();
            let arguments = blocks.flat_map(|block| self.cx.program.provider_arguments(block));
            let settings = arguments.filter(|it| it.path != "alias");
            settings
                .map(|it| (it.path, self.cx.eval.value(&it.site)))
                .collect()
        };
        let mut known = self.settings.borrow_mut();
        known
            .entry(configuration.clone())
            .or_insert_with(read)
            .clone()
    }

    /// A value for some inputs. `None` if it is blank, and so as good as not set.
    pub fn resolve(&self, real: &RealInputs, node: Node, value: Value) -> Option<Value> {
        let eval = self.cx.eval;
        let plain = match cases::as_configured(eval, value)[..] {
            [only] => only.value,
            _ => value,
        };
        let value = real.case(eval, node, Case::always(plain)).value;
        (!self.cx.terms.is_blank(value)).then_some(value)
    }

    /// The values of some of a configuration's settings, in the order of `paths`.
    fn values<'p>(
        &self,
        real: &RealInputs,
        configuration: &ProviderConfiguration,
        paths: &'p [String],
    ) -> Vec<(&'p str, Value)> {
        let (Some(block), settings) = (self.block(configuration), self.settings(configuration))
        else {
            return Vec::new();
        };
        // Of a chain of roles, the last is the one that acts.
        let value_at = |path: &'p String| {
            let (_, value) = settings.iter().rfind(|(it, _)| it == path)?;
            Some((path.as_str(), self.resolve(real, block, *value)?))
        };
        paths.iter().filter_map(value_at).collect()
    }

    /// The region or the account that a configuration names.
    pub fn named_place(
        &self,
        real: &RealInputs,
        configuration: &ProviderConfiguration,
        axis: &Axis,
    ) -> Option<Value> {
        let mut values = self.values(real, configuration, &axis.named_by).into_iter();
        values.find_map(|(path, value)| match self.cx.terms.term(value) {
            _ if path.ends_with("arn") => self.account_in_arn(value),
            Term::Tuple(listed) if listed.len() == 1 => Some(listed[0]),
            _ if path.ends_with("ids") => None,
            _ => Some(value),
        })
    }

    fn account_in_arn(&self, arn: Value) -> Option<Value> {
        let terms = self.cx.terms;
        let (mut segment, mut account) = (0, Vec::new());
        for part in terms.text_parts(arn) {
            let Some(text) = terms.as_text(part) else {
                account.extend((segment == ARN_ACCOUNT).then_some(part));
                continue;
            };
            for (position, piece) in text.split(':').enumerate() {
                segment += usize::from(position > 0);
                if segment == ARN_ACCOUNT && !piece.is_empty() {
                    account.push(terms.string(piece));
                }
            }
        }
        match account[..] {
            [only] if segment > ARN_ACCOUNT => Some(only),
            _ => None,
        }
    }

    /// The argument by which a resource overrides its provider.
    pub fn own_place(&self, real: &RealInputs, resource: Node, axis: &Axis) -> Option<Value> {
        let value = self.cx.eval.argument(resource, axis.argument.as_ref()?)?;
        self.resolve(real, resource, value)
    }

    /// Every expression that has a say in where a resource lands, as it is for any inputs.
    pub fn placing_values(&self, resource: Node) -> Vec<Value> {
        let (real, configuration) = (&self.any_inputs, self.configuration(resource));
        let axes = Sense::ALL.map(|sense| places::axis(configuration.provider(), sense));
        let of_axis = |axis| {
            let named = self.named_place(real, &configuration, axis);
            named
                .into_iter()
                .chain(self.own_place(real, resource, axis))
        };
        axes.into_iter().flatten().flat_map(of_axis).collect()
    }

    pub fn between_resources(&self, real: &RealInputs, pair: [Node; 2], sense: Sense) -> Relation {
        let configurations = pair.map(|resource| self.configuration(resource));
        let Some(axis) = places::axis(configurations[0].provider(), sense) else {
            return Relation::Same;
        };
        let own = pair.map(|resource| self.own_place(real, resource, axis));
        if own == [None, None] {
            return self.between(real, &configurations, sense);
        }
        let place = |at: usize| own[at].or(self.named_place(real, &configurations[at], axis));
        match (place(0), place(1)) {
            (Some(a), Some(b)) => self.between_names(a, b).unwrap_or(Relation::Unsure),
            _ => Relation::Unsure,
        }
    }

    pub fn between(
        &self,
        real: &RealInputs,
        pair: &[ProviderConfiguration; 2],
        sense: Sense,
    ) -> Relation {
        let [a, b] = pair;
        let axis = places::axis(a.provider(), sense);
        let Some(axis) = axis.filter(|axis| a != b && !axis.chosen_by.is_empty()) else {
            return Relation::Same;
        };
        // `google` and `google-beta` are two configurations that are meant to be alike.
        let has_alias = a.alias().is_some() || b.alias().is_some();
        let guess = |relation| {
            if has_alias {
                relation
            } else {
                Relation::Unsure
            }
        };
        if let [Some(a), Some(b)] = [a, b].map(|it| self.named_place(real, it, axis)) {
            return self.between_names(a, b).unwrap_or(match sense {
                Sense::Account => guess(Relation::MeantToDiffer),
                Sense::Region => guess(Relation::MayDiffer),
            });
        }
        if self.block(a).is_none() && self.block(b).is_none() {
            return between_unseen(pair, sense);
        }
        let choices = [a, b].map(|it| self.values(real, it, &axis.chosen_by));
        let mut values = choices.iter().flatten().map(|(_, value)| *value);
        if choices[0] == choices[1] {
            Relation::Same
        } else if values.any(|value| self.is_ambient(value))
            || (choices[0].is_empty() && self.has_another_purpose(a, b))
            || (choices[1].is_empty() && self.has_another_purpose(b, a))
        {
            Relation::Unsure
        } else if sense == Sense::Region {
            // One leaves its region to the environment, which may well give that of the other.
            between_unseen(pair, sense)
        } else {
            guess(Relation::MayDiffer)
        }
    }

    /// An alias that leaves its place to the environment may be there only for what else it sets.
    fn has_another_purpose(
        &self,
        it: &ProviderConfiguration,
        other: &ProviderConfiguration,
    ) -> bool {
        let (settings, of_other) = (self.settings(it), self.settings(other));
        it.alias().is_some() && settings.iter().any(|setting| !of_other.contains(setting))
    }

    /// `None` if they are different expressions whose values cannot be told.
    fn between_names(&self, a: Value, b: Value) -> Option<Relation> {
        if a == b {
            return Some(Relation::Same);
        }
        if self.is_ambient(a) || self.is_ambient(b) {
            return Some(Relation::Unsure);
        }
        // Azure takes both `West Europe` and `westeurope`.
        let plain = |value| {
            Some(
                self.cx
                    .terms
                    .as_text(value)?
                    .to_lowercase()
                    .replace(' ', ""),
            )
        };
        let (a, b) = (plain(a)?, plain(b)?);
        // Google Cloud takes both `projects/app` and `app`.
        let [a, b] = [&a, &b].map(|text| text.strip_prefix("projects/").unwrap_or(text));
        // A Google Cloud project has both an id and a number.
        let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        Some(if a == b {
            Relation::Same
        } else if is_number(a) == is_number(b) {
            Relation::Differs
        } else {
            Relation::Unsure
        })
    }

    /// Whether it asks a provider where that is, and so may repeat any other place.
    pub fn is_ambient(&self, value: Value) -> bool {
        self.cx.eval.reads(value).iter().any(|read| {
            self.cx.has_trait(read.node, Trait::Ambient)
                || self.cx.has_trait(read.node, Trait::AmbientUnlessCreated)
        })
    }
}

/// Where settings are out of sight, only the names tell. Many an alias only sets other tags,
/// but one that is named for a region is not where the default is.
fn between_unseen(pair: &[ProviderConfiguration; 2], sense: Sense) -> Relation {
    let alias = match pair.each_ref().map(ProviderConfiguration::alias) {
        [Some(alias), None] | [None, Some(alias)] => alias,
        _ => return Relation::Unsure,
    };
    match places::axis(pair[0].provider(), sense) {
        Some(axis) if axis.is_spelled_in(alias) => Relation::MeantToDiffer,
        _ => Relation::Unsure,
    }
}
