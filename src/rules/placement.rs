//! Whether two resources land in one account and region, as far as their providers tell.

use super::context::Context;
use crate::catalog::traits::{self, ProviderSetting};
use crate::terraform::program::site::top_level_name;
use crate::terraform::program::{Node, providers};
use crate::terraform::terms::Value;

const REGION: &str = "region";

/// Whether two `provider` blocks differ in nothing that matters for what `user` needs of `target`.
/// Tags never matter, and the region does not for an object of the whole account, such as a role.
pub fn have_like_providers(cx: &Context, user: Node, target: Node) -> bool {
    let is_global = cx.schema_of(target, "id").is_some() && cx.schema_of(target, REGION).is_none();
    let harmless = [ProviderSetting::Tags, ProviderSetting::Session].map(traits::provider_settings);
    let matters = |name: &str| {
        let is_harmless = harmless.into_iter().flatten().any(|it| it == name);
        !(name == "alias" || is_harmless || is_global && name == REGION)
    };
    let settings = |resource| {
        let block = providers::block_of(cx.program, resource)?;
        let mut arguments = cx.program.provider_arguments(block);
        // A block with no settings stands in for one that a caller passes.
        if arguments.iter().all(|it| it.path == "alias") {
            return None;
        }
        arguments.retain(|it| matters(top_level_name(&it.path)));
        let values = arguments
            .into_iter()
            .map(|it| (it.path, cx.eval.value(&it.site)));
        let mut settings: Vec<(String, Value)> = values.collect();
        settings.sort();
        Some(settings)
    };
    settings(user).is_some_and(|ours| Some(ours) == settings(target))
}
