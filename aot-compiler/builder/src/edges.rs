//! Finds where a method leads: from its optimised code, or else from its bytecode.

use jaot_classfile::Instruction;
use jaot_frontend::{Resolved, Use, UseKind, resolve_symbol};
use jaot_vm::{Class, Method, Target};
use serde::{Deserialize, Serialize};

use crate::reach::{Distance, Edge, MAX_DISTANCE, Step};

const CALL: Distance = 1;
/// An initialiser runs once, but the objects that it makes may be used often.
const INITIALIZER: Distance = 2;
/// An application's own handlers are compiled with what they call directly; those of `java.base` are not.
const EXCEPTIONAL: Distance = MAX_DISTANCE;

/// The bytes of bytecode from which a method without a branch is taken to be a table.
const TABLE_SIZE: usize = 8000;

#[derive(Serialize, Deserialize)]
#[serde(remote = "UseKind")]
enum StoredKind {
    Calls,
    Dispatches,
    Instantiates,
    Initializes,
}

/// A [`Use`] as the cache keeps it.
#[derive(Serialize, Deserialize)]
pub struct StoredUse {
    #[serde(with = "StoredKind")]
    kind: UseKind,
    symbol: String,
    cold: bool,
}

impl From<Use> for StoredUse {
    fn from(Use { kind, symbol, cold }: Use) -> Self {
        Self { kind, symbol, cold }
    }
}

pub fn of_code(uses: &[StoredUse]) -> Vec<Edge> {
    let mut edges = Vec::new();
    for used in uses {
        let length = if used.cold { EXCEPTIONAL } else { CALL };
        match (used.kind, resolve_symbol(&used.symbol)) {
            (UseKind::Calls, Ok(Resolved::Method(method))) => edges.push(Edge { step: Step::Call(method), length }),
            (UseKind::Dispatches, Ok(Resolved::Method(method))) => {
                edges.push(Edge { step: Step::Dispatch(method), length })
            }
            (UseKind::Instantiates, Ok(Resolved::Class(class))) => {
                edges.push(Edge { step: Step::Instantiate(class), length })
            }
            (UseKind::Initializes, Ok(Resolved::Class(class))) if !used.cold => add_initializers(class, &mut edges),
            _ => {}
        }
    }
    edges
}

pub fn of_bytecode(method: &'static Method) -> Vec<Edge> {
    let (pool, mut edges) = (method.pool(), Vec::new());
    if method.holder().link().is_err() {
        return edges;
    }
    for (offset, instruction) in instructions(method) {
        let (step, initialized) = match instruction {
            Instruction::New(index) if let Ok(class) = pool.instantiable_class(index) => {
                (Some(Step::Instantiate(class)), Some(class))
            }
            Instruction::GetStatic(index) | Instruction::PutStatic(index) => {
                (None, pool.field(index, true).ok().map(|field| field.holder()))
            }
            Instruction::InvokeDynamic(_) => (method.call_site(offset).generated().map(Step::Call), None),
            Instruction::Invoke(invoke, index) => match pool.target(invoke, index) {
                Ok(Target::Static(callee)) => (Some(Step::Call(callee)), Some(callee.holder())),
                Ok(Target::Direct(callee)) => (Some(Step::Call(callee)), None),
                Ok(Target::Virtual(declared) | Target::Interface(declared)) => (Some(Step::Dispatch(declared)), None),
                Ok(Target::Polymorphic(..)) | Err(_) => continue,
            },
            _ => continue,
        };
        edges.extend(step.map(|step| Edge { step, length: CALL }));
        initialized
            .into_iter()
            .filter(|&class| class != method.holder())
            .for_each(|class| add_initializers(class, &mut edges));
    }
    edges
}

/// Adds the initialisers that have yet to run when `class` is first used.
pub fn add_initializers(class: &'static Class, edges: &mut Vec<Edge>) {
    if !class.is_initialized() {
        edges.extend(class.initializer().map(|method| Edge { step: Step::Call(method), length: INITIALIZER }));
        class.initialized_before().into_iter().for_each(|supertype| add_initializers(supertype, edges));
    }
}

pub fn instructions(method: &Method) -> impl Iterator<Item = (u32, Instruction<'static>)> + use<> {
    method.code().into_iter().flat_map(|code| code.instructions().flatten())
}

/// An initialiser without a loop, or a long table written as code. The interpreter finishes either sooner than its
/// machine code could be paged in.
pub fn runs_only_once(method: &Method) -> bool {
    let is_initializer = method.name() == "<clinit>";
    if !is_initializer && method.code().is_none_or(|code| code.bytecode.len() < TABLE_SIZE) {
        return false;
    }
    let (mut branches, mut loops) = (false, false);
    for (offset, instruction) in instructions(method) {
        instruction.for_each_target(|target| (branches, loops) = (true, loops || target <= offset));
    }
    if is_initializer { !loops } else { !branches }
}
