//! Finding and calling `main`, and what `java` does when it returns (JLS 12.1.4, 12.8).

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use jaot_classfile::Mutf8;
use jaot_vm::{Array, Class, KnownMethod, Loader, Method, Object, Result, Value, args, call, known, string, threads};

pub static DECODE: KnownMethod = KnownMethod::new("jdk/internal/vm/Jaot", "platformString", "([B)Ljava/lang/String;");
pub static SHUT_DOWN: KnownMethod = KnownMethod::new("java/lang/Shutdown", "shutdown", "()V");

const WITH_ARGUMENTS: &str = "([Ljava/lang/String;)V";

pub struct Main {
    pub class: &'static Class,
    pub method: &'static Method,
    /// For an instance method.
    pub constructor: Option<&'static Method>,
}

impl Main {
    /// The error is what `java` prints.
    pub fn find(name: &str) -> std::result::Result<Self, String> {
        let internal = Mutf8::encode(name.replace('.', "/").encode_utf16());
        let class = match Loader::application().find(Mutf8::from_bytes(&internal)) {
            Ok(Some(class)) => class,
            Ok(None) => {
                return Err(format!(
                    "Could not find or load main class {name}\nCaused by: java.lang.ClassNotFoundException: {name}"
                ));
            }
            Err(error) if error.class().name() == jaot_vm::throw::NO_CLASS_DEF_FOUND => {
                return Err(format!("Could not find or load main class {name}\nCaused by: {error}"));
            }
            Err(error) => return Err(format!("LinkageError occurred while loading main class {name}\n\t{error}")),
        };
        class.link().map_err(|error| format!("Unable to initialize main class {name}\nCaused by: {error}"))?;
        let candidate =
            |descriptor| class.find_method(Mutf8::new("main"), Mutf8::new(descriptor)).filter(|it| !it.is_private());
        let method = candidate(WITH_ARGUMENTS).or_else(|| candidate("()V")).ok_or_else(|| {
            format!("Main method not found in class {name}, please define the main method as:\n   public static void main(String[] args)")
        })?;
        let constructor = match class.declared_method("<init>", "()V").filter(|it| !it.is_private()) {
            _ if method.is_static() => None,
            _ if class.is_abstract() => {
                return Err(format!("abstract class {name} can not be instantiated\nplease use a concrete class"));
            }
            None => return Err(format!("no non-private zero argument constructor found in class {name}")),
            found => found,
        };
        Ok(Self { class, method, constructor })
    }

    fn call(&self, arguments: &[OsString]) -> Result<()> {
        self.class.initialize()?;
        let receiver = self.constructor.map(|constructor| known::construct(constructor, args![])).transpose()?;
        let strings = (self.method.descriptor() == WITH_ARGUMENTS)
            .then(|| Array::collect(known::STRING.get(), arguments, decode));
        let strings = strings.transpose()?;
        let values: Vec<Value> = receiver.map(Value::from).into_iter().chain(strings.map(Value::from)).collect();
        call(self.method, &values).map(drop)
    }
}

fn decode(argument: &OsString) -> Result<Object> {
    match argument.as_bytes() {
        ascii if ascii.is_ascii() => string::from_latin1(ascii),
        bytes => DECODE.call(args![Array::from_slice(bytes)?]),
    }
}

pub fn run(main_class: &str, arguments: &[OsString]) -> ! {
    let main = Main::find(main_class).unwrap_or_else(|problem| {
        eprintln!("Error: {problem}");
        std::process::exit(1)
    });
    let outcome = main.call(arguments);
    let status = i32::from(outcome.is_err());
    threads::finish_current(outcome);
    // As on `java`, the status does not depend on how shutting down goes.
    let _ = threads::await_other_non_daemons().and_then(|()| SHUT_DOWN.call::<()>(args![]));
    jaot_vm::halt(status)
}
