//! Defining classes, and the VM's records of loaders.

use jaot_classfile::Mutf8;
use jaot_vm::load::{Definition, Hidden, LoaderKind};
use jaot_vm::native::Library;
use jaot_vm::{Array, Class, KnownClass, KnownField, KnownMethod, Loader, Object, Result, args, natives, string, vm};

use crate::class::internal_name;

const DIRECTIVES: &str = "java/lang/AssertionStatusDirectives";
static ASSERTION_DIRECTIVES: KnownClass = KnownClass::new(DIRECTIVES);
static CLASS_DATA: KnownField<Option<Object>> = KnownField::new("java/lang/Class", "classData");
static ADD_CLASS: KnownMethod = KnownMethod::new("java/lang/ClassLoader", "addClass", "(Ljava/lang/Class;)V");
static BUFFER_ADDRESS: KnownField<i64> = KnownField::new("java/nio/Buffer", "address");

/// Flags of `defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;

type Nullable = Option<Object>;

pub const NATIVES: Library = natives! {
    "java/lang/ClassLoader" {
        "defineClass0" => define_for_lookup,
        "defineClass1" => |loader, name, bytes: Array<u8>, offset, length, domain, _source: Nullable| {
            define(loader, name, &bytes.as_slice()[bytes.range(offset, length)?], domain, None)
        },
        "defineClass2" => define_from_buffer,
        "findBootstrapClass" => |name: Nullable| find(Loader::boot(), name),
        "findLoadedClass0" => |this: Object, name| find(Loader::of(Some(this))?, name),
        "retrieveDirectives" => assertion_directives,
    }
    "jdk/internal/misc/Unsafe" {
        "defineClass0" => |_: Object, name, bytes: Array<u8>, offset, length, loader, domain| {
            define(loader, name, &bytes.as_slice()[bytes.range(offset, length)?], domain, None)
        },
    }
    "jdk/internal/loader/BootLoader" {
        "setBootLoaderUnnamedModule0" => |module| Loader::boot().unnamed_module().attach(module),
    }
};

fn define(
    loader: Nullable,
    name: Nullable,
    bytes: &[u8],
    protection_domain: Nullable,
    hidden: Option<Hidden>,
) -> Result<&'static Class> {
    let name: Option<Vec<u8>> =
        name.map(|name| string::to_mutf8(name).into_iter().map(|it| if it == b'.' { b'/' } else { it }).collect());
    let name = name.as_deref().map(Mutf8::from_bytes);
    let class =
        Definition { name, protection_domain, hidden, ..Definition::new(Loader::of(loader)?, bytes) }.define()?;
    if loader.is_some() && hidden.is_none() {
        ADD_CLASS.call::<()>(args![loader, class])?;
    }
    Ok(class)
}

fn define_from_buffer(
    loader: Nullable,
    name: Nullable,
    buffer: Object,
    offset: i32,
    length: i32,
    domain: Nullable,
    _source: Nullable,
) -> Result<&'static Class> {
    // SAFETY: the JDK passes a direct buffer, and a range within it.
    let bytes = unsafe {
        std::slice::from_raw_parts((BUFFER_ADDRESS.get(buffer) + i64::from(offset)) as *const u8, length as usize)
    };
    let class = define(loader, name, bytes, domain, None);
    std::hint::black_box(buffer);
    class
}

#[expect(clippy::too_many_arguments, reason = "the JDK's signature")]
fn define_for_lookup(
    loader: Nullable,
    lookup: &'static Class,
    name: Nullable,
    bytes: Array<u8>,
    offset: i32,
    length: i32,
    domain: Nullable,
    initialize: bool,
    flags: i32,
    class_data: Nullable,
) -> Result<&'static Class> {
    let hidden = (flags & HIDDEN != 0).then(|| Hidden {
        nest_host: (flags & NESTMATE != 0).then(|| lookup.nest_host()),
        is_weak: flags & STRONG == 0,
    });
    let class = define(loader, name, &bytes.as_slice()[bytes.range(offset, length)?], domain, hidden)?;
    CLASS_DATA.set(class.mirror(), class_data);
    if initialize { class.initialize() } else { class.link() }.map(|()| class)
}

/// The VM loads for the built-in loaders, so to them every class that it can find looks loaded already.
fn find(loader: &'static Loader, name: Nullable) -> Result<Option<&'static Class>> {
    let Some(name) = name.and_then(internal_name).filter(|name| !name.starts_with(b"[")) else { return Ok(None) };
    let name = Mutf8::from_bytes(&name);
    if loader.kind == LoaderKind::Custom { Ok(loader.loaded(name)) } else { loader.find(name) }
}

fn assertion_directives() -> Result<Object> {
    static DEFAULT: KnownField<bool> = KnownField::new(DIRECTIVES, "deflt");
    static NAMES: [KnownField<Nullable>; 2] =
        [KnownField::new(DIRECTIVES, "classes"), KnownField::new(DIRECTIVES, "packages")];
    static ENABLED: [KnownField<Nullable>; 2] =
        [KnownField::new(DIRECTIVES, "classEnabled"), KnownField::new(DIRECTIVES, "packageEnabled")];
    let directives = Object::new(ASSERTION_DIRECTIVES.get())?;
    DEFAULT.set(directives, vm().options.assertions);
    for is_package in [false, true] {
        let rules: Vec<_> = vm().options.assertion_rules.iter().filter(|rule| rule.is_package == is_package).collect();
        let enabled =
            Object::new_array(Class::primitive(jaot_classfile::Kind::Boolean).array_class()?, rules.len() as i32)?;
        ENABLED[usize::from(is_package)].set(directives, Some(enabled));
        let flags = Array::<bool>::cast(enabled).expect("a boolean array");
        rules.iter().enumerate().for_each(|(index, rule)| flags.set(index, rule.enabled));
        NAMES[usize::from(is_package)]
            .set(directives, Some(string::array(rules.iter().map(|rule| &rule.name))?.object()));
    }
    Ok(directives)
}
