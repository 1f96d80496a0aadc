//! Translates loaded methods to optimised IR.
//!
//! Everything here may run on any thread between booting for a build and taking the snapshot, except that
//! [`resolve_symbol`] of an object belongs to the thread that booted.

mod constants;
mod context;
mod guesses;
mod ids;
mod intrinsics;
mod parse;
mod survey;
mod symbols;
mod uses;

use jaot_ir::{Budget, Graph, Lowered, passes};
use jaot_vm::{Class, Method, Origin};

use crate::context::Context;
use crate::ids::Id;
pub use crate::survey::Options;
pub use crate::symbols::{Resolved, UnknownSymbol, class_symbol, method_symbol, resolve_symbol};
pub use crate::uses::{Use, UseKind};

pub struct Compiled {
    /// Its `Hash` covers all that decides the machine code.
    pub lowered: Lowered,
    /// What the code may make run, once each.
    pub uses: Vec<Use>,
}

/// Why a method is left to the interpreter.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unsupported {
    #[error("it has no bytecode")]
    NoCode,
    #[error("its class cannot be linked, or has no name")]
    BadClass,
    #[error("it has {0}")]
    Bytecode(&'static str),
}

/// Whether the code of the class's methods depends only on the JDK and on jaot, and not on any [`Options`].
pub fn is_jdk(class: &Class) -> bool {
    match class.origin {
        Origin::Jdk => true,
        Origin::CallSite(caller, _) => is_jdk(caller.get().holder()),
        _ => false,
    }
}

/// A few native methods, such as `Object.hashCode`, can be compiled too.
pub fn compile(method: &'static Method, options: &Options) -> Result<Compiled, Unsupported> {
    let (graph, context) = optimize(method, options)?;
    let uses = uses::collect(&graph, &context);
    let lowered = jaot_ir::lower(graph, &context, method.id());
    if cfg!(debug_assertions) {
        jaot_ir::verify(&lowered.function).unwrap_or_else(|error| panic!("{error} in\n{lowered}"));
    }
    Ok(Compiled { lowered, uses })
}

fn optimize<'o>(method: &'static Method, options: &'o Options) -> Result<(Graph, Context<'o>), Unsupported> {
    let application = (!is_jdk(method.holder())).then_some(options);
    let context = Context { root: method, application };
    let mut graph = match intrinsics::standalone(&context, method) {
        Some(graph) => graph,
        None => parse::parse(&context, method)?,
    };
    passes::prepare(&mut graph, &context);
    passes::optimize(&mut graph, &context, method.id(), application.map_or(Budget::FRUGAL, Options::budget));
    Ok((graph, context))
}
