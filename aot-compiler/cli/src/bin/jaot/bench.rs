//! `jaot bench`: one program as an executable, in our interpreter, and on `java` with and without its compilers.

use std::env;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use jaot::arguments::Bench;
use jaot::program::{Program, Purpose};
use serde_json::json;

const BAR_WIDTH: f64 = 30.0;
/// The title, the unit and the JSON key of each figure.
const FIGURES: [(&str, &str, &str); 3] =
    [("Wall time", "ms", "wall_ms"), ("CPU time", "ms", "cpu_ms"), ("Peak memory", "MB", "memory_mb")];

struct Outcome {
    stdout: Vec<u8>,
    status: ExitStatus,
    figures: [f64; FIGURES.len()],
}

struct Way {
    name: &'static str,
    command: Vec<OsString>,
    outcomes: Vec<Outcome>,
}

struct Summary {
    median: f64,
    least: f64,
    most: f64,
}

impl Way {
    fn summary(&self, figure: usize) -> Summary {
        let mut values: Vec<_> = self.outcomes.iter().map(|outcome| outcome.figures[figure]).collect();
        values.sort_by(f64::total_cmp);
        let last = values.len() - 1;
        Summary { median: values[last / 2].midpoint(values[last.div_ceil(2)]), least: values[0], most: values[last] }
    }

    fn agrees_with(&self, expected: &Outcome) -> bool {
        self.outcomes.iter().all(|outcome| outcome.stdout == expected.stdout && outcome.status == expected.status)
    }
}

pub fn bench(options: &Bench) -> Result<ExitCode> {
    let program = Program::open(&options.program, options.main.as_deref(), Purpose::Run)?;
    let mut target: Vec<OsString> =
        options.program.module_path.iter().flat_map(|path| ["-p".into(), path.clone()]).collect();
    target.extend(options.program.add_modules.iter().map(|module| format!("--add-modules={module}").into()));
    let class_path = ["-cp".into(), program.sources.class_path.property().into()];
    match (&options.program.jar, &options.main) {
        (Some(jar), _) => target.extend(["-jar".into(), jar.into()]),
        (_, Some(main)) if options.program.module => {
            target.extend(class_path.into_iter().filter(|_| !program.sources.class_path.property().is_empty()));
            target.extend(["-m".into(), main.clone()]);
        }
        _ => target.extend(class_path.into_iter().chain([program.main_class.clone().into()])),
    }
    let with_vm_options = |prefix| -> Vec<_> {
        let vm_options = options.program.vm_options.iter().map(|option| format!("{prefix}{option}").into());
        vm_options.chain(target.iter().cloned()).collect()
    };
    let (for_jaot, for_java) = (with_vm_options("-J"), with_vm_options(""));

    let jaot = env::current_exe()?;
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let executable = folder.path().join("program");
    let built = Command::new(&jaot).args(["build", "-o"]).arg(&executable).args(&for_jaot).status()?;
    ensure!(built.success(), "the build failed");

    let java = program.sources.jdk.home().join("bin/java");
    let way = |name, start: &[OsString], target: &[OsString]| Way {
        name,
        command: [start, target, &options.arguments].concat(),
        outcomes: Vec::new(),
    };
    let mut ways = [
        way("jaot build", &[executable.into()], &[]),
        way("jaot run", &[jaot.into(), "run".into()], &for_jaot),
        way("java", &[java.clone().into()], &for_java),
        way("java -Xint", &[java.into(), "-Xint".into()], &for_java),
    ];
    // Taking turns spreads a change in the machine's load over all of them.
    for _ in 0..options.runs {
        for way in &mut ways {
            way.outcomes
                .push(measure(&way.command).with_context(|| format!("cannot run the program with {}", way.name))?);
        }
    }

    let [.., on_java, _] = &ways;
    let expected = &on_java.outcomes[0];
    let differing: Vec<_> = ways.iter().filter(|way| !way.agrees_with(expected)).map(|way| way.name).collect();
    if options.json { print_json(&ways, differing.is_empty()) } else { print_table(&ways) }?;
    ensure!(differing.is_empty(), "the output or exit status differs from java's first run: {}", differing.join(", "));
    Ok(ExitCode::SUCCESS)
}

fn measure(words: &[OsString]) -> io::Result<Outcome> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    // A hook makes this a real fork. A child that borrows our address space would inherit our peak memory.
    // SAFETY: the hook does nothing.
    unsafe { command.pre_exec(|| Ok(())) };
    let start = Instant::now();
    let mut child = command.spawn()?;
    let mut stdout = Vec::new();
    child.stdout.take().map(|mut pipe| pipe.read_to_end(&mut stdout)).transpose()?;
    let (mut status, mut usage) = (0, MaybeUninit::<libc::rusage>::uninit());
    // SAFETY: both pointers are to locals, and `usage` is filled in when the call succeeds.
    let usage = unsafe {
        if libc::wait4(child.id() as i32, &mut status, 0, usage.as_mut_ptr()) < 0 {
            return Err(io::Error::last_os_error());
        }
        usage.assume_init()
    };
    let wall = start.elapsed().as_secs_f64() * 1e3;
    let cpu = [usage.ru_utime, usage.ru_stime].map(|time| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3);
    let memory = usage.ru_maxrss as f64 * 1024.0 / 1e6;
    Ok(Outcome { stdout, status: ExitStatus::from_raw(status), figures: [wall, cpu[0] + cpu[1], memory] })
}

fn print_table(ways: &[Way]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    for (figure, (title, unit, _)) in FIGURES.into_iter().enumerate() {
        let summaries: Vec<_> = ways.iter().map(|way| way.summary(figure)).collect();
        let largest = summaries.iter().map(|summary| summary.median).fold(0.0, f64::max);
        writeln!(out, "\n{title:<14}{:>13}{:>22}{:>9}", "median", "range", "ratio")?;
        for (way, Summary { median, least, most }) in ways.iter().zip(&summaries) {
            let (range, ratio) = (format!("{least:.1} to {most:.1}"), median / summaries[0].median);
            let bar = "█".repeat((median / largest * BAR_WIDTH).ceil() as usize);
            writeln!(out, "  {:<12}{median:>10.1} {unit}{range:>22}{ratio:>8.2}×  {bar}", way.name)?;
        }
    }
    Ok(())
}

fn print_json(ways: &[Way], outputs_agree: bool) -> io::Result<()> {
    let results = ways.iter().map(|way| {
        let mut result = json!({ "name": way.name });
        for (figure, (.., key)) in FIGURES.into_iter().enumerate() {
            let Summary { median, least, most } = way.summary(figure);
            result[key] = json!({ "median": median, "min": least, "max": most });
        }
        result
    });
    let report = json!({ "runs": ways[0].outcomes.len(), "outputs_agree": outputs_agree, "results": results.collect::<Vec<_>>() });
    writeln!(io::stdout(), "{report:#}")
}
