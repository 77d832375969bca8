//! A root module with everything that it calls: the model that rules question.
//!
//! Other files add to [`Config`]: `graph` the order, `evaluate` and `term` values, `condition` and `solver` logic,
//! `known` what a plan knows.

use std::cell::OnceCell;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::graph::Graph;
use super::known::Providers;
use super::loader::{Loader, Origin};
use super::module::{Item, Kind, Module};
use super::syntax::{Expr, Span};
use super::term::Terms;
use super::{Dialect, Mode};

const MAX_CALL_DEPTH: usize = 256;
const MAX_NODES: usize = 1_000_000;

/// A declaration under one path of module calls, or the point at which such a module is complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(pub(super) u32);

/// A module under one path of calls. All the instances of a repeated call are one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Mount(u32);

impl Mount {
    pub const ROOT: Mount = Mount(0);
}

struct Mounted {
    /// None if the module is opaque.
    module: Option<Arc<Module>>,
    origin: Origin,
    call: Option<Node>,
    depth: usize,
    /// The nearest mount, from this one outwards, that declares a provider or is passed one; else the root.
    provider_source: Mount,
    /// The module's items follow it, in order.
    completion: Node,
}

/// A call whose module cannot be had.
pub struct Opaque {
    pub call: Node,
    pub source: String,
    pub reason: String,
}

#[derive(Clone, Copy)]
pub struct Bounds {
    /// Calls deeper than this are left opaque, without a word.
    pub depth: usize,
    pub deadline: Option<Instant>,
}

pub struct Config {
    pub dialect: Dialect,
    pub opaque: Vec<Opaque>,
    mounts: Vec<Mounted>,
    mount_of: Vec<Mount>,
    children: FxHashMap<Node, Mount>,
    by_type: OnceCell<FxHashMap<Box<str>, Vec<Node>>>,
    pub(super) providers: &'static dyn Providers,
    pub(super) graph: OnceCell<Graph>,
    pub(super) terms: Terms,
}

impl Config {
    /// The error names the limit that the module is past.
    pub fn new(
        root: Arc<Module>,
        loader: &Loader,
        providers: &'static dyn Providers,
        bounds: Bounds,
    ) -> Result<Self, String> {
        let has_tofu_files = root
            .files
            .iter()
            .any(|file| file.path.trim_end_matches(".json").ends_with(".tofu"));
        let mut config = Self {
            dialect: loader.dialect.unwrap_or(if has_tofu_files {
                Dialect::OpenTofu
            } else {
                Dialect::Terraform
            }),
            opaque: Vec::new(),
            mounts: Vec::new(),
            mount_of: Vec::new(),
            children: FxHashMap::default(),
            by_type: OnceCell::new(),
            providers,
            graph: OnceCell::new(),
            terms: Terms::new(bounds.deadline),
        };
        if bounds.depth >= MAX_CALL_DEPTH
            && local_nodes(&root, loader, &mut FxHashMap::default()) > MAX_NODES
        {
            return Err(too_many_nodes());
        }
        config.add(Some(root.clone()), Origin::Local, None);
        config.mount_calls(Mount::ROOT, &root, "", loader, bounds)?;
        Ok(config)
    }

    fn add(&mut self, module: Option<Arc<Module>>, origin: Origin, call: Option<Node>) -> Mount {
        let mount = Mount(self.mounts.len() as u32);
        let completion = Node(self.mount_of.len() as u32);
        self.mount_of.extend(std::iter::repeat_n(
            mount,
            1 + module.as_ref().map_or(0, |module| module.items.len()),
        ));
        let depth = call.map_or(0, |call| self.mounted(self.mount(call)).depth + 1);
        let inherits = |call: &Node| {
            self.item(*call).body().argument("providers").is_none()
                && !module.as_ref().is_some_and(|m| m.has_providers)
        };
        let provider_source = call
            .filter(inherits)
            .map_or(mount, |call| self.provider_source(self.mount(call)));
        self.mounts.push(Mounted {
            module,
            origin,
            call,
            depth,
            provider_source,
            completion,
        });
        self.children.extend(call.map(|call| (call, mount)));
        mount
    }

    fn mount_calls(
        &mut self,
        mount: Mount,
        module: &Module,
        path: &str,
        loader: &Loader,
        bounds: Bounds,
    ) -> Result<(), String> {
        let Mounted {
            depth, ref origin, ..
        } = *self.mounted(mount);
        let origin = origin.clone();
        for (index, item) in module
            .items
            .iter()
            .enumerate()
            .filter(|(_, item)| item.kind == Kind::Call)
        {
            let call = self.node(mount, index as u32);
            if self.mount_of.len() > MAX_NODES {
                return Err(too_many_nodes());
            } else if depth >= MAX_CALL_DEPTH {
                return Err(format!(
                    "it is past the limit of {MAX_CALL_DEPTH} levels of module calls"
                ));
            } else if depth >= bounds.depth {
                self.add(None, origin.clone(), Some(call));
                continue;
            }
            let key = if path.is_empty() {
                item.name().to_owned()
            } else {
                format!("{path}.{}", item.name())
            };
            let [source, version] =
                ["source", "version"].map(|name| item.body().value(name).and_then(Expr::as_str));
            let root = &self.module(Mount::ROOT).folder;
            let called = source
                .ok_or_else(|| "its source is not a plain string".to_owned())
                .and_then(|source| {
                    loader.called((module, &origin), (source, version), (root, &key))
                })
                .and_then(|(child, origin)| {
                    let recurs = self
                        .ancestry(mount)
                        .any(|outer| std::ptr::eq(self.module(outer), &*child));
                    if recurs {
                        Err("it calls itself".to_owned())
                    } else {
                        Ok((child, origin))
                    }
                });
            match called {
                Ok((child, origin)) => {
                    let inner = self.add(Some(child.clone()), origin, Some(call));
                    self.mount_calls(inner, &child, &key, loader, bounds)?;
                }
                Err(reason) => {
                    self.add(None, origin.clone(), Some(call));
                    self.opaque.push(Opaque {
                        call,
                        source: source.unwrap_or(&item.address).to_owned(),
                        reason,
                    });
                }
            }
        }
        Ok(())
    }

    fn mounted(&self, mount: Mount) -> &Mounted {
        &self.mounts[mount.0 as usize]
    }

    pub(super) fn provider_source(&self, mount: Mount) -> Mount {
        self.mounted(mount).provider_source
    }

    pub(super) fn node_count(&self) -> usize {
        self.mount_of.len()
    }

    /// Every mount whose module could be read, callers first.
    pub fn mounts(&self) -> impl Iterator<Item = Mount> {
        (0..self.mounts.len() as u32)
            .map(Mount)
            .filter(|mount| self.mounted(*mount).module.is_some())
    }

    pub fn mount(&self, node: Node) -> Mount {
        self.mount_of[node.0 as usize]
    }

    pub fn module(&self, mount: Mount) -> &Module {
        self.mounted(mount)
            .module
            .as_deref()
            .expect("only a completion stands in an opaque module")
    }

    /// Whether the mount's files are the user's to change.
    pub fn is_local(&self, mount: Mount) -> bool {
        matches!(self.mounted(mount).origin, Origin::Local)
    }

    pub fn call_of(&self, mount: Mount) -> Option<Node> {
        self.mounted(mount).call
    }

    /// What a module call mounts; None if it is opaque.
    pub fn child(&self, call: Node) -> Option<Mount> {
        self.children
            .get(&call)
            .copied()
            .filter(|mount| self.mounted(*mount).module.is_some())
    }

    /// The node that waits for all of a call's module. The call's own node is what the module waits for.
    pub fn completion(&self, call: Node) -> Node {
        self.mounted(self.children[&call]).completion
    }

    /// The call that a completion stands for; any other node stands for itself.
    pub fn declaration(&self, node: Node) -> Node {
        let mounted = self.mounted(self.mount(node));
        mounted
            .call
            .filter(|_| mounted.completion == node)
            .unwrap_or(node)
    }

    /// The mount and those around it, out to the root.
    pub fn ancestry(&self, mount: Mount) -> impl Iterator<Item = Mount> {
        std::iter::successors(Some(mount), |mount| {
            self.call_of(*mount).map(|call| self.mount(call))
        })
    }

    /// The innermost mount that holds both.
    pub fn common_mount(&self, a: Node, b: Node) -> Mount {
        let (mut a, mut b) = (self.mount(a), self.mount(b));
        while a != b {
            let inner = if a > b { &mut a } else { &mut b };
            *inner = self
                .call_of(*inner)
                .map_or(Mount::ROOT, |call| self.mount(call));
        }
        a
    }

    /// The node itself if it stands in `mount`, else the call in `mount` that leads to it.
    pub fn seen_from(&self, mount: Mount, node: Node) -> Node {
        let calls = self
            .ancestry(self.mount(node))
            .filter_map(|inner| self.call_of(inner));
        [node]
            .into_iter()
            .chain(calls)
            .find(|outer| self.mount(*outer) == mount)
            .unwrap_or(node)
    }

    pub fn node(&self, mount: Mount, item: u32) -> Node {
        Node(self.mounted(mount).completion.0 + 1 + item)
    }

    /// Looks up an address such as `var.name` or `output.id`.
    pub fn find(&self, mount: Mount, address: &str) -> Option<Node> {
        self.module(mount)
            .find(address)
            .map(|item| self.node(mount, item))
    }

    /// A completion gives its call's item.
    pub fn item(&self, node: Node) -> &Item {
        let node = self.declaration(node);
        let mount = self.mount(node);
        &self.module(mount).items[(node.0 - self.mounted(mount).completion.0 - 1) as usize]
    }

    pub fn nodes_in(&self, mount: Mount) -> impl Iterator<Item = Node> {
        (0..self.module(mount).items.len() as u32).map(move |item| self.node(mount, item))
    }

    /// Every declaration of every mount.
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        self.mounts().flat_map(|mount| self.nodes_in(mount))
    }

    /// Resources of every mode, in every mount.
    pub fn resources(&self) -> impl Iterator<Item = Node> {
        self.nodes()
            .filter(|node| self.item(*node).mode().is_some())
    }

    /// The managed resources of a type, in every mount.
    pub fn managed(&self, type_name: &str) -> &[Node] {
        let by_type = self.by_type.get_or_init(|| {
            let mut by_type = FxHashMap::<Box<str>, Vec<Node>>::default();
            for node in self
                .nodes()
                .filter(|node| self.item(*node).kind == Kind::Resource(Mode::Managed))
            {
                by_type
                    .entry(self.item(node).type_name().into())
                    .or_default()
                    .push(node);
            }
            by_type
        });
        by_type.get(type_name).map_or(&[], Vec::as_slice)
    }

    /// Such as `module.a.aws_vpc.this`.
    pub fn address(&self, node: Node) -> String {
        self.address_from(Mount::ROOT, node)
    }

    /// The address as seen from a mount around the node.
    pub fn address_from(&self, mount: Mount, node: Node) -> String {
        let node = self.declaration(node);
        let calls = self
            .ancestry(self.mount(node))
            .take_while(|inner| *inner != mount)
            .filter_map(|m| self.call_of(m));
        let mut parts: Vec<&str> = [node]
            .into_iter()
            .chain(calls)
            .map(|part| &*self.item(part).address)
            .collect();
        parts.reverse();
        parts.join(".")
    }

    /// The source of a span within a node, for quoting it and for building fixes; never for matching.
    pub fn text(&self, node: Node, span: Span) -> &str {
        self.module(self.mount(node)).file(span).slice(span)
    }
}

fn too_many_nodes() -> String {
    format!("with the modules that it calls, it is past the limit of {MAX_NODES} declarations")
}

/// Counts each module once, so calls that multiply are refused before any is mounted.
fn local_nodes(module: &Module, loader: &Loader, counted: &mut FxHashMap<String, usize>) -> usize {
    let mut nodes = module.items.len();
    for folder in module.local_calls() {
        if !counted.contains_key(&folder) {
            counted.insert(folder.clone(), 0);
            let inner = loader
                .module(&folder)
                .map_or(0, |called| local_nodes(&called, loader, counted));
            counted.insert(folder.clone(), inner);
        }
        nodes = nodes.saturating_add(counted[&folder]);
    }
    nodes
}
