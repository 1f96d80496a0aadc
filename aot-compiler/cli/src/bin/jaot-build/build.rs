//! `jaot build`.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use jaot::arguments::Build;
use jaot::main_class::find_class;
use jaot::program::{Program, Purpose};
use jaot::verify::Report;
use jaot::{count, megabytes, number};
use jaot_builder::Assembled;
use jaot_classfile::Mutf8;
use jaot_code::{Cache, Contents, Linker, Provenance};
use jaot_sources::{InstalledSources, JdkPacks};

use crate::output::Output;
use crate::progress::{Phase, phase};

const RUNTIME_LIBRARY: &str = "libjaot_launcher.a";
const MOST_MISSING_SHOWN: usize = 5;

pub fn build(options: &Build) -> Result<()> {
    let start = Instant::now();
    let (linker, runtime) = (Linker::find()?, jaot::installed_file(RUNTIME_LIBRARY)?);
    let program = Program::open(&options.program, options.main.as_deref(), Purpose::Build)?;
    let output = Output::choose(options, &program)?;
    let cache_folder: PathBuf =
        Cache::default_folder().context("there is no home folder for the cache; set JAOT_CACHE_DIR")?;
    let sources: &'static InstalledSources = Box::leak(Box::new(program.sources));

    let verified = phase("Verifying", |_| {
        let report = jaot::verify::verify(sources)?;
        let detail = count(report.classes, "class");
        Ok((report, detail))
    })?;
    let packs = phase("Packing", |_| {
        if let Some(unknown) = options
            .program
            .add_modules
            .iter()
            .find(|module| options.program.module_path.is_none() && !sources.image.has_module(module))
        {
            return Err(jaot_sources::Error::NoModule(unknown.clone()).into());
        }
        let seeds: Vec<_> =
            options.program.add_modules.iter().chain([&program.main_class]).map(String::as_str).collect();
        let modules = jaot_sources::required_modules(sources, &seeds);
        Ok((JdkPacks::prepare(sources, &modules, &cache_folder)?, count(modules.len(), "JDK module")))
    })?;

    let booting = Phase::start("Booting");
    let assembled =
        jaot_launcher::image::boot(sources, &program.main_class, &program.vm_options, |booted| -> Result<_> {
            booting.finish("");
            let cache = Cache::open(&cache_folder, Cache::DEFAULT_SIZE_LIMIT);
            let compilation = phase("Compiling", |phase| {
                let compilation =
                    jaot_builder::compile(&booted, sources, &cache, &|done, total| phase.count_methods(done, total))?;
                let detail = format!(
                    "{}, {} new",
                    count(compilation.method_count(), "method"),
                    number(compilation.generated_count())
                );
                Ok((compilation, detail))
            })?;
            cache.close().into_iter().for_each(warn);
            compilation.failures().iter().for_each(|failure| warn(format!("left to the interpreter: {failure}")));
            check_needed_classes(&compilation.needed_classes, &verified, sources)?;
            phase("Imaging", |_| {
                let assembled = compilation.assemble(booted)?;
                let sizes = [assembled.code.bytes(), assembled.image.heap, assembled.image.metadata];
                let [code, heap, metadata] = sizes.map(|bytes| megabytes(bytes.len() as u64));
                Ok((assembled, format!("{code} of code, {heap} of objects, {metadata} of classes")))
            })
        });
    let Assembled { code, image, reasons, interpreted } = assembled.map_err(|message| anyhow!(message))??;
    let provenance = Provenance {
        jaot_version: env!("CARGO_PKG_VERSION").into(),
        jdk_version: sources.jdk.version().into(),
        main_class: program.main_class,
        vm_options: program.vm_options,
        reasons,
    };
    let contents = Contents { code, image, provenance };

    let size = phase("Linking", |_| {
        let mut linked = linker.link(&contents, &runtime)?;
        let mut file = output.begin()?;
        io::copy(&mut linked, file.as_file_mut()).with_context(|| output.cannot_write())?;
        jaot_sources::append_archive(file.path(), &packs, &sources.class_path)?;
        Ok((output.commit(file)?, String::new()))
    })?;
    eprintln!(
        "Built {}: {} compiled, {} left as bytecode, {}, {:.1} s",
        output.path.display(),
        count(contents.code.methods().len(), "method"),
        number(interpreted),
        megabytes(size),
        start.elapsed().as_secs_f64()
    );
    Ok(())
}

fn warn(message: String) {
    eprintln!("jaot: warning: {message}");
}

/// A bad class fails the build if the program needs it. A missing one never does: optional libraries are normal.
fn check_needed_classes(needed: &BTreeSet<Vec<u8>>, verified: &Report, sources: &InstalledSources) -> Result<()> {
    let (fatal, unused): (Vec<_>, Vec<_>) = verified.bad.iter().partition(|class| needed.contains(&class.name));
    unused.iter().for_each(|class| warn(class.to_string()));
    let fatal: String = fatal.iter().map(|class| format!("\n  {class}")).collect();
    ensure!(fatal.is_empty(), "the program uses classes that java would reject:{fatal}");

    let names = needed.iter().map(|name| Mutf8::from_bytes(name));
    let missing: Vec<_> =
        names.filter(|name| matches!(find_class(sources, name), Ok(None))).map(Mutf8::dotted).collect();
    if !missing.is_empty() {
        let shown = missing[..missing.len().min(MOST_MISSING_SHOWN)].join(", ");
        let more = if missing.len() > MOST_MISSING_SHOWN { ", ..." } else { "" };
        warn(format!(
            "{} missing, which will throw NoClassDefFoundError if used: {shown}{more}",
            count(missing.len(), "class")
        ));
    }
    Ok(())
}
