//! Builds a program by following module calls from its root.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{InstanceData, ModuleInstance, Node, Program};
use crate::terraform::Dialect;
use crate::terraform::budget::Budget;
use crate::terraform::loader::{Loader, ModuleRequest, Origin};
use crate::terraform::module::Module;
use crate::terraform::syntax::Expr;

const MAX_CALL_DEPTH: usize = 256;
const MAX_NODES: usize = 1_000_000;
/// What it costs to give a declaration its node and its edges.
const STEPS_TO_LOAD: usize = 20;

/// A call whose module cannot be had.
pub struct OpaqueCall {
    pub call: Node,
    pub source: String,
    pub reason: String,
}

/// With a `depth`, deeper calls are left opaque and are not listed as such.
///
/// The error names the limit that the program is past.
pub fn load(
    (root, origin): (Arc<Module>, Origin),
    loader: &Loader,
    depth: Option<usize>,
    budget: Budget,
) -> Result<Program, String> {
    if depth.is_none()
        && matches!(origin, Origin::Local)
        && count_local_nodes(&root, loader, &mut FxHashMap::default()) > MAX_NODES
    {
        return Err(too_many_nodes());
    }
    let program = Program {
        dialect: loader.dialect.unwrap_or_else(|| dialect_of(&root)),
        opaque_calls: Vec::new(),
        budget: Rc::new(budget),
        has_providers: false,
        instances: Vec::new(),
        instance_of_node: Vec::new(),
        instance_of_call: FxHashMap::default(),
        managed_by_type: OnceCell::new(),
        graph: OnceCell::new(),
    };
    let mut builder = Builder {
        program,
        loader,
        depth,
        call_names: Vec::new(),
    };
    builder.add_instance(Some(root.clone()), origin, None);
    builder.follow_calls(ModuleInstance::ROOT, &root)?;
    Ok(builder.program)
}

struct Builder<'a> {
    program: Program,
    loader: &'a Loader<'a>,
    depth: Option<usize>,
    /// The names of the calls that lead to the module at hand.
    call_names: Vec<String>,
}

impl Builder<'_> {
    fn follow_calls(&mut self, instance: ModuleInstance, module: &Module) -> Result<(), String> {
        let origin = self.program.data(instance).origin.clone();
        for (index, declaration) in (0..).zip(&module.declarations) {
            if !declaration.is_module_call() {
                continue;
            }
            if self.program.instance_of_node.len() > MAX_NODES {
                return Err(too_many_nodes());
            }
            if self.call_names.len() >= MAX_CALL_DEPTH {
                return Err(format!(
                    "it is past the limit of {MAX_CALL_DEPTH} levels of module calls"
                ));
            }
            let call = self.program.node(instance, index);
            if self
                .depth
                .is_some_and(|depth| self.call_names.len() >= depth)
            {
                self.add_instance(None, origin.clone(), Some(call));
                continue;
            }

            self.call_names.push(declaration.name().to_owned());
            match self.called_module(call, &origin) {
                Ok((called, origin)) => {
                    let inner = self.add_instance(Some(called.clone()), origin, Some(call));
                    self.follow_calls(inner, &called)?;
                }
                Err(reason) => {
                    self.add_instance(None, origin.clone(), Some(call));
                    let source = declaration
                        .source()
                        .unwrap_or(&declaration.address)
                        .to_owned();
                    self.program.opaque_calls.push(OpaqueCall {
                        call,
                        source,
                        reason,
                    });
                }
            }
            self.call_names.pop();
        }
        Ok(())
    }

    /// The error says why the module cannot be had.
    fn called_module(&self, call: Node, origin: &Origin) -> Result<(Arc<Module>, Origin), String> {
        let program = &self.program;
        let declaration = program.declaration(call);
        let (called, origin) = self.loader.called(&ModuleRequest {
            source: declaration
                .source()
                .ok_or("its source is not a plain string")?,
            version: declaration.body().value("version").and_then(Expr::as_str),
            caller_folder: &program.module_of(call).folder,
            caller_origin: origin,
            root_folder: &program.module(ModuleInstance::ROOT).folder,
            call_names: &self.call_names,
        })?;
        let mut callers = program
            .with_calls_around(call)
            .map(|outer| program.module_of(outer));
        if callers.any(|caller| std::ptr::eq(caller, &*called)) {
            return Err("it calls itself".to_owned());
        }
        Ok((called, origin))
    }

    fn add_instance(
        &mut self,
        module: Option<Arc<Module>>,
        origin: Origin,
        call: Option<Node>,
    ) -> ModuleInstance {
        let program = &mut self.program;
        let instance = ModuleInstance(program.instances.len() as u32);
        let completion = Node(program.instance_of_node.len() as u32);
        let declarations = module
            .as_ref()
            .map_or(0, |module| module.declarations.len());
        program.budget.allow_for(declarations);
        program.budget.spend(declarations * STEPS_TO_LOAD);
        program
            .instance_of_node
            .extend(std::iter::repeat_n(instance, 1 + declarations));

        let declares_providers = module.as_ref().is_some_and(|module| module.has_providers);
        program.has_providers |= declares_providers;
        let mut provider_source = instance;
        if let Some(call) = call {
            let is_passed_providers = program
                .declaration(call)
                .body()
                .argument("providers")
                .is_some();
            if !declares_providers && !is_passed_providers {
                provider_source = program.data(program.module_instance(call)).provider_source;
            }
            program.instance_of_call.insert(call, instance);
        }
        program.instances.push(InstanceData {
            module,
            origin,
            call,
            provider_source,
            completion,
        });
        instance
    }
}

fn dialect_of(root: &Module) -> Dialect {
    let is_tofu_file = |path: &str| path.trim_end_matches(".json").ends_with(".tofu");
    if root.files.iter().any(|file| is_tofu_file(&file.path)) {
        Dialect::OpenTofu
    } else {
        Dialect::Terraform
    }
}

fn too_many_nodes() -> String {
    format!("with the modules that it calls, it is past the limit of {MAX_NODES} declarations")
}

/// Visits each module once, so that calls which multiply are refused before any is followed.
fn count_local_nodes(
    module: &Module,
    loader: &Loader,
    counted: &mut FxHashMap<String, usize>,
) -> usize {
    let mut nodes = module.declarations.len();
    for folder in module.local_calls() {
        if !counted.contains_key(&folder) {
            // A module that calls itself meets this entry, and stops.
            counted.insert(folder.clone(), 0);
            if let Ok(called) = loader.module(&folder) {
                let inside = count_local_nodes(&called, loader, counted);
                counted.insert(folder.clone(), inside);
            }
        }
        nodes = nodes.saturating_add(counted[&folder]);
    }
    nodes
}
