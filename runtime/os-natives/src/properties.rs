//! The system properties that describe the machine, and the environment.

use std::os::unix::ffi::{OsStrExt, OsStringExt};

use jaot_vm::native::Library;
use jaot_vm::{Array, Object, Result, Throw, known, natives, vm};

use crate::locale::{self, Locale};
use crate::sys::{Plain, byte_array, require_machine, until_nul};
use crate::{encoding, users};

pub const NATIVES: Library = natives! {
    "jdk/internal/util/SystemProps$Raw" {
        "platformProperties" => platform_properties,
    }
    "java/lang/ProcessEnvironment" {
        "environ" => environment,
    }
};

struct Machine {
    os_version: Vec<u8>,
    directory: Vec<u8>,
    home: Vec<u8>,
    user: Vec<u8>,
}

impl Machine {
    fn placeholder() -> Self {
        Self { os_version: "0".into(), directory: "/".into(), home: "?".into(), user: "?".into() }
    }

    fn this() -> Result<Self> {
        let mut system = libc::utsname::zeroed();
        syscall!(uname(&mut system))?;
        let directory = std::env::current_dir().map_err(|_| {
            Throw::new("java/lang/Error", "Properties init: Could not determine current working directory.")
        })?;
        let (user, home) = users::current_user().map_or(("?".into(), Vec::new()), |it| (it.name, it.home));
        let from_environment = || std::env::var_os("HOME").filter(|it| !it.is_empty()).unwrap_or("?".into());
        Ok(Self {
            os_version: until_nul(&system.release).into(),
            directory: directory.into_os_string().into_vec(),
            home: if home.len() < 2 { from_environment().into_vec() } else { home },
            user,
        })
    }
}

fn platform_properties() -> Result<Array> {
    let machine = if vm().is_building { Machine::placeholder() } else { Machine::this()? };
    let settings = locale::current();
    let (display, format) = (Locale::parse(&settings.display), Locale::parse(&settings.format));
    let encoding = Some(settings.encoding.as_str());
    // The indices are the constants of `SystemProps.Raw`. The encodings of the standard streams stay unset, since
    // they default to `native.encoding`.
    let texts = [
        (0, display.country),
        (1, Some(display.language)),
        (2, display.script),
        (3, display.variant),
        (4, Some("/")),
        (5, format.country),
        (6, Some(format.language)),
        (7, format.script),
        (8, format.variant),
        (17, Some("/tmp")),
        (18, Some("\n")),
        (19, encoding),
        (20, Some("amd64")),
        (21, Some("Linux")),
        (23, Some(":")),
        (31, Some("64")),
        (32, Some("little")),
        (34, Some("UnicodeLittle")),
        (35, encoding),
    ];
    let bytes = [(22, &machine.os_version), (37, &machine.directory), (38, &machine.home), (39, &machine.user)];
    let properties = Array::of_references(known::STRING.get(), 40)?;
    let texts = texts.into_iter().filter_map(|(index, text)| Some((index, text?.as_bytes())));
    for (index, value) in texts.chain(bytes.map(|(index, value)| (index, value.as_slice()))) {
        properties.set(index, Some(encoding::decode(value)?));
    }
    Ok(properties)
}

/// Names and values in turn.
fn environment() -> Result<Array> {
    require_machine("the environment")?;
    let texts: Vec<_> = std::env::vars_os().flat_map(|(name, value)| [name, value]).collect();
    Array::collect(byte_array(&[])?.class(), texts, |text| -> Result<Object> { byte_array(text.as_bytes()) })
}
