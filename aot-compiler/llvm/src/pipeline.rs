//! LLVM's options and passes.

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, RelocMode, Target, TargetMachine, TargetTriple};
use jaot_ir::Lowered;
use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::core::{
    LLVMContextSetDiagnosticHandler, LLVMDisposeMessage, LLVMGetDiagInfoDescription, LLVMGetDiagInfoSeverity,
};
use llvm_sys::prelude::LLVMDiagnosticInfoRef;

use crate::{Error, Result, translate, x86_64};

const ARGUMENTS: [&CStr; 4] = [
    c"jaot",
    // Without this, every root is spilled at every call.
    c"-use-registers-for-deopt-values",
    // Roots that are computed again just before a call cannot be spilled, and there may be more than registers.
    c"-restrict-statepoint-remat",
    // Without this, a value that only a slow path must keep costs every call a push and a pop.
    c"-regalloc-csr-first-time-cost=1000",
];

/// The IR arrives inlined and optimised, so code without a loop needs only tidying.
const STRAIGHT_PASSES: &str = "early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg<switch-range-to-icmp>,\
    jump-threading,correlated-propagation,dse,sink,\
    simplifycfg<switch-range-to-icmp;switch-to-lookup;hoist-common-insts>";

/// The function passes of `O2`, without its repetitions and without those that look for C's idioms.
const LOOP_PASSES: &str = "early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg<switch-range-to-icmp>,\
    jump-threading,correlated-propagation,reassociate,constraint-elimination,\
    loop-mssa(loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm,simple-loop-unswitch),\
    simplifycfg,instcombine<no-verify-fixpoint>,loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),\
    gvn,sccp,instcombine<no-verify-fixpoint>,jump-threading,correlated-propagation,adce,dse,\
    loop-mssa(loop-rotate,licm),simplifycfg,loop-vectorize,loop-load-elim,instcombine<no-verify-fixpoint>,\
    simplifycfg<forward-switch-cond;switch-range-to-icmp;switch-to-lookup;no-keep-loops;hoist-common-insts>,\
    slp-vectorizer,vector-combine,loop-unroll<O2>,instcombine<no-verify-fixpoint>,loop-mssa(licm),sink,div-rem-pairs,\
    simplifycfg";

pub struct Pipeline {
    machine: TargetMachine,
}

impl Pipeline {
    pub fn new() -> Result<Self> {
        static INITIALIZE: Once = Once::new();
        INITIALIZE.call_once(|| {
            x86_64::initialize();
            let arguments: Vec<_> = ARGUMENTS.iter().chain(&x86_64::OPTIONS).map(|option| option.as_ptr()).collect();
            // SAFETY: the strings are static, and no other thread is in LLVM until `call_once` returns.
            unsafe {
                llvm_sys::support::LLVMParseCommandLineOptions(arguments.len() as i32, arguments.as_ptr(), c"".as_ptr())
            };
        });
        let triple = TargetTriple::create(x86_64::TRIPLE);
        let machine = Target::from_triple(&triple)?
            .create_target_machine(
                &triple,
                x86_64::CPU,
                "",
                OptimizationLevel::Default,
                RelocMode::Static,
                CodeModel::Small,
            )
            .ok_or_else(|| Error::Llvm(format!("no target machine for {}", x86_64::TRIPLE)))?;
        Ok(Self { machine })
    }

    pub fn optimized_module<'c>(&self, context: &'c Context, functions: &[&Lowered]) -> Result<Module<'c>> {
        let module = context.create_module("batch");
        module.set_triple(&self.machine.get_triple());
        module.set_data_layout(&self.machine.get_target_data().get_data_layout());
        let translated = translate::translate(context, &module, functions)?;
        module.verify()?;
        for (function, lowered) in translated.into_iter().zip(functions) {
            let options = PassBuilderOptions::create();
            options.set_loop_vectorization(true);
            options.set_loop_interleaving(true);
            function.run_passes(
                if has_loop(lowered) { LOOP_PASSES } else { STRAIGHT_PASSES },
                &self.machine,
                options,
            )?;
        }
        // A section can be split from the batch only as a whole, and the passes have added tables for switches.
        for (index, table) in module.get_globals().filter(|global| !global.is_declaration()).enumerate() {
            table.set_section(Some(&format!(".rodata.table.{index}")));
        }
        Ok(module)
    }

    pub fn emit(&self, module: &Module<'_>, file_type: FileType) -> Result<Vec<u8>> {
        let (context, mut errors) = (module.get_context().raw(), Vec::<String>::new());
        // SAFETY: the handler is removed again before `errors` is read or dropped.
        let output = unsafe {
            LLVMContextSetDiagnosticHandler(context, Some(collect_error), (&raw mut errors).cast());
            let output = self.machine.write_to_memory_buffer(module, file_type);
            LLVMContextSetDiagnosticHandler(context, None, ptr::null_mut());
            output
        };
        if errors.is_empty() { Ok(output?.as_slice().to_vec()) } else { Err(Error::Llvm(errors.join("; "))) }
    }
}

/// LLVM's own handler would end the process.
extern "C" fn collect_error(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and the list that `emit` gave it.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            let message = LLVMGetDiagInfoDescription(diagnostic);
            (*errors.cast::<Vec<String>>()).push(CStr::from_ptr(message).to_string_lossy().into());
            LLVMDisposeMessage(message);
        }
    }
}

fn has_loop(lowered: &Lowered) -> bool {
    let function = &lowered.function;
    function.block_ids().any(|block| function[block].edges.iter().any(|edge| edge.target <= block))
}
