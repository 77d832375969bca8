//! The catalog, as the language asks for it.

use super::Context;
use crate::catalog::{self, Attribute, Shape, Source};
use crate::terraform::Mode;
use crate::terraform::config::Node;
use crate::terraform::known::Providers;

pub struct Catalog;

impl Providers for Catalog {
    fn is_computed(&self, mode: Mode, type_name: &str, path: &str) -> bool {
        let Some(schema) = catalog::schema(mode, type_name) else {
            return matches!(path, "id" | "arn");
        };
        let levels = path
            .match_indices('.')
            .map(|(end, _)| &path[..end])
            .chain([path]);
        // An argument that the provider may fill in often has a default, which a plan knows.
        let is_late = |(level, attribute): (&str, Attribute)| {
            let is_filled =
                attribute.source == Source::OptionalComputed && matches!(level, "id" | "name");
            !attribute.known_at_plan && (attribute.source == Source::Computed || is_filled)
        };
        levels
            .filter_map(|level| Some((level, schema.attribute(level)?)))
            .any(is_late)
    }

    fn echoed_argument(&self, type_name: &str, attribute: &str) -> Option<&'static str> {
        let identity = catalog::identity(type_name)?;
        identity
            .echoes
            .contains(&attribute)
            .then_some(identity.name_argument)
    }

    fn is_collection(&self, type_name: &str, path: &str) -> bool {
        let attribute =
            catalog::schema(Mode::Managed, type_name).and_then(|schema| schema.attribute(path));
        attribute.is_some_and(|attribute| !matches!(attribute.shape, Shape::Primitive | Shape::Any))
    }
}

impl Context<'_> {
    /// What the catalog says of an attribute of a resource.
    pub fn schema_of(&self, node: Node, path: &str) -> Option<Attribute> {
        let item = self.item(node);
        catalog::schema(item.mode()?, item.type_name())?.attribute(path)
    }
}
