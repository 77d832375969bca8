//! Which configuration of a provider a resource gets, through inheritance and `providers` maps.

use super::{ModuleInstance, Node, Program};
use crate::terraform::syntax::Expr;
use crate::terraform::version::{Clause, parse_constraint};

/// A provider's configuration. It need not have a `provider` block.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ProviderConfiguration {
    pub instance: ModuleInstance,
    /// Such as `aws` or `aws.east`.
    pub name: String,
}

impl ProviderConfiguration {
    pub fn provider(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    pub fn alias(&self) -> Option<&str> {
        self.name.split_once('.').map(|(_, alias)| alias)
    }

    pub fn block(&self, program: &Program) -> Option<Node> {
        program.find_parts(self.instance, &["provider", &self.name])
    }
}

pub fn configuration_of(program: &Program, resource: Node) -> ProviderConfiguration {
    let name = program.declaration(resource).requested_provider();
    configuration_named(program, resource, name.into_owned())
}

/// `name` is as the module of `user` spells it.
pub fn configuration_named(program: &Program, user: Node, name: String) -> ProviderConfiguration {
    let provider_source = |node| program.data(program.module_instance(node)).provider_source;
    let mut configuration = ProviderConfiguration {
        instance: provider_source(user),
        name,
    };
    while let Some(call) = program.call_of(configuration.instance) {
        if configuration
            .block(program)
            .is_some_and(|block| has_settings(program, block))
        {
            break;
        }
        if let Some(outer_name) = passed_for(program, call, &configuration.name) {
            configuration.name = outer_name;
        }
        configuration.instance = provider_source(call);
    }
    configuration
}

/// What a resource's module, and those that call it, require of its provider's version.
pub fn pins_of(program: &Program, resource: Node) -> Vec<Clause<'_>> {
    let provider = program.declaration(resource).provider_name();
    let settings = (program.with_calls_around(resource))
        .flat_map(|node| program.module_of(node).blocks_of("terraform"));
    let requirements = settings
        .flat_map(|block| block.body.blocks_of("required_providers"))
        .filter_map(|block| block.body.value(provider));
    let versions = requirements.map(|requirement| {
        let mut entries = requirement.entries().iter();
        let version = entries.find(|(key, _)| key.as_str() == Some("version"));
        version.map_or(requirement, |(_, version)| version)
    });
    let in_block = block_of(program, resource)
        .and_then(|block| program.declaration(block).body().value("version"));
    (versions.chain(in_block))
        .filter_map(|version| parse_constraint(version.as_str()?))
        .flatten()
        .collect()
}

/// The `provider` block that configures a node, if that is a resource.
pub fn block_of(program: &Program, node: Node) -> Option<Node> {
    if !program.has_providers || !program.declaration(node).is_resource() {
        return None;
    }
    configuration_of(program, node).block(program)
}

/// The `provider` blocks of a module that cannot be read, by the names that it has for them. Of
/// those that it inherits, only the one that its source is named after is known to be used.
pub fn blocks_of_call(program: &Program, call: Node) -> Vec<(String, Node)> {
    let declaration = program.declaration(call);
    let passed = declaration.body().value("providers").map(Expr::entries);
    let passed = passed.unwrap_or_default().iter();
    let mut names = Vec::from_iter(passed.filter_map(|(inner, _)| inner.quoted_or_dotted()));
    names.extend(
        declaration
            .source()
            .and_then(provider_in_source)
            .map(str::to_owned),
    );
    let with_block = |inner: String| {
        let outer = passed_for(program, call, &inner).unwrap_or_else(|| inner.clone());
        Some((
            inner,
            configuration_named(program, call, outer).block(program)?,
        ))
    };
    names.into_iter().filter_map(with_block).collect()
}

/// It is `aws` for both `acme/vpc/aws` and `github.com/acme/terraform-aws-vpc`.
fn provider_in_source(source: &str) -> Option<&str> {
    let package = source.rsplit_once("://").map_or(source, |(_, rest)| rest);
    let name = package
        .split("//")
        .next()?
        .split('?')
        .next()?
        .rsplit('/')
        .next()?;
    name.trim_start_matches("terraform-").split('-').next()
}

/// A `provider` block with no settings only stands in for the caller's.
pub fn has_settings(program: &Program, block: Node) -> bool {
    let body = program.declaration(block).body();
    let mut names = body.arguments.iter().map(|argument| &*argument.name);
    !body.blocks.is_empty() || names.any(|name| !matches!(name, "alias" | "version"))
}

/// With `providers = { aws = aws.east }` on the call, this gives `aws.east` for `aws`.
fn passed_for(program: &Program, call: Node, inner_name: &str) -> Option<String> {
    let passed = program
        .declaration(call)
        .body()
        .value("providers")?
        .entries();
    let (_, outer) = passed
        .iter()
        .find(|(inner, _)| inner.quoted_or_dotted().as_deref() == Some(inner_name))?;
    outer.quoted_or_dotted()
}
