//! The VM's side of a build: boot the JDK, let the compiler work, then write the image.
//!
//! 1. [`boot`] calls back on the VM's thread with the JDK booted. [`jaot_vm::compiler`] says what may be done then.
//! 2. Once all code is compiled, every symbol resolved, and interface tables filled with `Class::select`,
//!    [`Booted::freeze`] gives each object its final address.
//! 3. With the code laid out, [`Frozen::seal`] completes the metadata.

use std::collections::HashSet;

use jaot_sources::Sources;
use jaot_vm::image::{self, Snapshot};
use jaot_vm::{Class, KnownMethod, Loader, Method, Options, Result, Vm, arena, args, threads};

use crate::executable::Launch;
use crate::main_method::{self, Main};
use crate::{LIBRARIES, boot};

static FORGET_PLACEHOLDERS: KnownMethod = KnownMethod::new("java/lang/System", "forgetPlaceholders", "()V");
static SUSPEND: KnownMethod = KnownMethod::new("java/lang/System", "suspendForImage", "()V");

/// Stands for paths of the build machine, so that it can be found if it leaks.
const PLACEHOLDER: &str = "/jaot-placeholder";

/// Large enough that no collection, whose timing would vary, happens before the snapshot.
const BUILD_HEAP: usize = 1 << 30;

pub struct Booted {
    main: Main,
    launch: Launch,
}

pub struct Frozen {
    snapshot: Snapshot,
    launch: Launch,
}

/// Boots the JDK for a program, once in a process. `main_class` has dots, and `options` become the executable's
/// default VM options. The error is a message for the user.
pub fn boot<R: Send>(
    sources: &'static dyn Sources,
    main_class: &str,
    options: &[String],
    work: impl FnOnce(Booted) -> R + Send,
) -> std::result::Result<R, String> {
    let Options { preview, module_path_length, properties: given, .. } =
        crate::options::parse(options.iter().cloned())?;
    let mut properties = boot::properties(PLACEHOLDER, "", PLACEHOLDER, None);
    // With a module path, these decide what is in the boot layer, which the image keeps.
    let shapes_boot_layer = |key: &str| key == "jdk.module.main" || key.starts_with("jdk.module.addmods");
    properties.extend(given.into_iter().filter(|(key, _)| module_path_length > 0 && shapes_boot_layer(key)));
    let own = Options {
        max_heap: Some(2 * BUILD_HEAP),
        initial_heap: Some(BUILD_HEAP),
        stack_size: Some(64 << 20),
        preview,
        module_path_length,
        properties,
        ..Options::default()
    };
    let prepare = || {
        prepare_jdk().map_err(|error| format!("cannot boot the JDK: {error:?}"))?;
        let keep = |text: &str| std::str::from_utf8(arena::bytes(text.as_bytes())).expect("a copy of a string");
        let launch = Launch {
            main_class: keep(main_class),
            options: arena::list(options.iter().map(|it| keep(it)).collect::<Vec<_>>()),
        };
        Ok(work(Booted { main: Main::find(main_class)?, launch }))
    };
    let started = Vm::start_empty(own, sources, &LIBRARIES, true);
    started
        .and_then(|()| threads::run_first_thread(false, prepare))
        .map_err(|error| format!("cannot start the VM: {error}"))?
}

fn prepare_jdk() -> Result<()> {
    boot::boot()?;
    boot::initialize("java/util/Locale")?;
    FORGET_PLACEHOLDERS.call::<()>(args![])?;
    for name in jaot_jdk_subset::initialized_again() {
        image::forget_initialization(Loader::boot().load(name)?);
    }
    jaot_natives::withdraw_placeholders();
    jaot_jdk_subset::initialized_in_image().try_for_each(boot::initialize)?;
    SUSPEND.call(args![])
}

impl Booted {
    pub fn main_class(&self) -> &'static Class {
        self.main.class
    }

    /// The methods that the VM calls in a typical run. Those of instances are called virtually.
    pub fn entry_points(&self) -> Vec<&'static Method> {
        let of_launcher = [&boot::RESUME, &main_method::SHUT_DOWN].map(KnownMethod::get);
        let of_vm = jaot_jdk_subset::entry_points()
            .map(|(class, name, descriptor)| KnownMethod::new(class, name, descriptor).get());
        [self.main.method].into_iter().chain(self.main.constructor).chain(of_launcher).chain(of_vm).collect()
    }

    /// The classes that have instances in the image, and those that the VM instantiates through an entry point.
    pub fn instantiated_classes(&self) -> Vec<&'static Class> {
        let constructors = self.entry_points().into_iter().filter(|method| method.is_constructor());
        let mut classes: HashSet<_> = constructors.map(Method::holder).collect();
        image::for_each_object(|object| _ = classes.insert(object.class()));
        let mut classes: Vec<_> = classes.into_iter().collect();
        classes.sort_by_key(|class| class.address());
        classes
    }

    pub fn freeze(self) -> std::result::Result<Frozen, String> {
        image::initialize_promised_classes()
            .map_err(|error| format!("cannot initialise a class for the image: {error:?}"))?;
        let snapshot = Snapshot::take()?;
        if snapshot.heap_bytes.windows(PLACEHOLDER.len()).any(|window| window == PLACEHOLDER.as_bytes()) {
            return Err("the JDK kept a property of the build machine in the image".to_owned());
        }
        Ok(Frozen { snapshot, launch: self.launch })
    }
}

impl Frozen {
    /// What goes at `IMMORTAL.start`, writable.
    pub fn heap(&self) -> &'static [u8] {
        self.snapshot.heap_bytes
    }

    /// Takes the address of each compiled method and of the frame table. Returns what goes at `METADATA.start`,
    /// writable.
    pub fn seal(self, code: impl IntoIterator<Item = (&'static Method, u32)>, frame_table: u32) -> &'static [u8] {
        self.snapshot.seal(code, frame_table, self.launch)
    }
}
