//! `jaot build`.

use std::io;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use jaot::arguments::Build;
use jaot::program::Program;
use jaot::{count, megabytes};
use jaot_code::{Cache, CodeArea, Image, Linker};
use jaot_sources::{InstalledSources, JdkPacks};

use crate::output::Output;
use crate::progress::{Phase, phase};

const RUNTIME_LIBRARY: &str = "libjaot_launcher.a";

pub fn build(options: &Build) -> Result<()> {
    let start = Instant::now();
    let (linker, runtime) = (Linker::find()?, jaot::installed_file(RUNTIME_LIBRARY)?);
    let program = Program::open(&options.program, options.main.as_deref())?;
    let output = Output::choose(options, &program)?;
    let cache_folder: PathBuf =
        Cache::default_folder().context("there is no home folder for the cache; set JAOT_CACHE_DIR")?;
    let sources: &'static InstalledSources = Box::leak(Box::new(program.sources));

    let packs = phase("Packing", |_| {
        if let Some(unknown) = options.add_modules.iter().find(|module| !sources.image.has_module(module)) {
            return Err(jaot_sources::Error::NoModule(unknown.clone()).into());
        }
        let seeds: Vec<_> = options.add_modules.iter().chain([&program.main_class]).map(String::as_str).collect();
        let modules = jaot_sources::required_modules(sources, &seeds);
        Ok((JdkPacks::prepare(sources, &modules, &cache_folder)?, count(modules.len(), "JDK module")))
    })?;

    let booting = Phase::start("Booting");
    let built = jaot_launcher::image::boot(sources, &program.main_class, &program.vm_options, |booted| -> Result<_> {
        booting.finish("");
        let frozen = booted.freeze().map_err(|message| anyhow!(message))?;
        let code = CodeArea::new(&[], |_| None)?;
        let image = Image { heap: frozen.heap(), metadata: frozen.seal([], code.frame_table()) };
        Ok((code, image))
    });
    let (code, image) = built.map_err(|message| anyhow!(message))??;

    let size = phase("Linking", |_| {
        let mut linked = linker.link(&code, image, &runtime)?;
        let mut file = output.begin()?;
        io::copy(&mut linked, file.as_file_mut()).with_context(|| output.cannot_write())?;
        jaot_sources::append_archive(file.path(), &packs, &sources.class_path)?;
        Ok((output.commit(file)?, String::new()))
    })?;
    eprintln!("Built {}: {}, in {:.1} s", output.path.display(), megabytes(size), start.elapsed().as_secs_f64());
    Ok(())
}
