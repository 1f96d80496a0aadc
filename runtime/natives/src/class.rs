//! `java.lang.Class`: a class's name, supertypes, nesting and attributes.

use jaot_classfile::{Attributes, Kind, Mutf8, Reader};
use jaot_vm::native::Library;
use jaot_vm::{Array, Class, Loader, Object, Pool, Result, Throw, known, natives, string, throw, vm};

pub const NATIVES: Library = natives! {
    "java/lang/Class" {
        "forName0" => for_name,
        "getPrimitiveClass" => primitive_class,
        "initClassName" => init_class_name,
        "isInstance" => |this: &'static Class, object: Option<Object>| object.is_some_and(|it| it.is_instance_of(this)),
        "isAssignableFrom" => |this: &'static Class, other: &'static Class| other.is_subtype_of(this),
        "getSuperclass" => |this: &'static Class| this.superclass().filter(|_| !this.is_interface()),
        "getInterfaces0" => |this: &'static Class| Array::of_classes(this.interfaces()),
        "isHidden" => |this: &'static Class| this.is_hidden(),
        "isRecord0" => |this: &'static Class| this.is_record(),
        "getEnclosingMethod0" => enclosing_method,
        "getDeclaringClass0" => declaring_class,
        "getDeclaredClasses0" => declared_classes,
        "getSimpleBinaryName0" => simple_binary_name,
        "getNestHost0" => Class::nest_host,
        "getNestMembers0" => nest_members,
        "getPermittedSubclasses0" => permitted_subclasses,
        "getGenericSignature0" => |this: &'static Class| this.pool().map_or(Ok(None), |pool| signature(pool, pool.attributes)),
        "getRawAnnotations" => |this| class_attribute(this, "RuntimeVisibleAnnotations"),
        "getRawTypeAnnotations" => |this| class_attribute(this, "RuntimeVisibleTypeAnnotations"),
        "getClassFileVersion0" => class_file_version,
        "getClassAccessFlagsRaw0" => |this: &'static Class| i32::from(this.access),
        "desiredAssertionStatus0" => |class: &'static Class| {
            vm().options.enables_assertions(&class.name().dotted(), class.loader().is_boot())
        },
    }
    "jdk/internal/reflect/Reflection" {
        "getClassAccessFlags" => |class: &'static Class| i32::from(class.access),
        "areNestMates" => |one: &'static Class, other: &'static Class| one.nest_host() == other.nest_host(),
    }
    "java/io/ObjectStreamClass" {
        "initNative" => || (),
        "hasStaticInitializer" => |class: &'static Class| class.initialize().map(|()| class.initializer().is_some()),
    }
};

/// A binary name with slashes for its dots, or `None` if it has a slash already.
pub fn internal_name(name: Object) -> Option<Vec<u8>> {
    let name = string::to_mutf8(name);
    (!name.contains(&b'/')).then(|| name.into_iter().map(|byte| if byte == b'.' { b'/' } else { byte }).collect())
}

fn for_name(name: Object, initialize: bool, loader: Option<Object>, _caller: Option<Object>) -> Result<&'static Class> {
    let internal = internal_name(name).ok_or_else(|| Throw::new(throw::CLASS_NOT_FOUND, string::to_rust(name)))?;
    let (internal, loader) = (Mutf8::from_bytes(&internal), Loader::of(loader)?);
    let class = loader.find(internal)?.ok_or_else(|| {
        // A loader that is written in Java is asked for the element class by its binary name, and reports that.
        let element = internal
            .to_string()
            .trim_start_matches('[')
            .strip_prefix('L')
            .and_then(|it| it.strip_suffix(';'))
            .map(str::to_owned);
        let missing = element.filter(|_| internal.starts_with(b"[")).unwrap_or_else(|| internal.to_string());
        Throw::new(
            throw::CLASS_NOT_FOUND,
            if loader.is_boot() { internal.to_string() } else { missing.replace('/', ".") },
        )
    })?;
    if initialize {
        class.initialize()?;
    }
    Ok(class)
}

fn primitive_class(name: Object) -> Result<&'static Class> {
    let name = string::to_rust(name);
    let kind = Kind::PRIMITIVES.into_iter().find(|kind| kind.name() == name);
    kind.map(Class::primitive).ok_or_else(|| Throw::new(throw::CLASS_NOT_FOUND, name))
}

/// The interned result of `Class.getName`, which the mirror keeps.
pub fn init_class_name(this: &'static Class) -> Result<Object> {
    static NAME: jaot_vm::KnownField<Option<Object>> = jaot_vm::KnownField::new("java/lang/Class", "name");
    if let Some(name) = NAME.get(this.mirror()) {
        return Ok(name);
    }
    let dotted = this.name().utf16().map(|unit| if unit == u16::from(b'/') { u16::from(b'.') } else { unit });
    let name = if this.element().is_hidden() { string::new(&this.java_name())? } else { string::from_utf16(dotted)? };
    let name = string::intern(name)?;
    NAME.set(this.mirror(), Some(name));
    Ok(name)
}

fn enclosing_method(this: &'static Class) -> Result<Option<Array>> {
    let Some((pool, data)) = this.pool().and_then(|pool| Some((pool, pool.attribute("EnclosingMethod")?))) else {
        return Ok(None);
    };
    let mut reader = Reader::new(data);
    let (class, method) = (reader.u16()?, reader.u16()?);
    let info = Array::of_references(known::OBJECT.get(), 3)?;
    info.set(0, Some(pool.class(class)?.mirror()));
    if method != 0 {
        let (name, descriptor) = pool.constants().name_and_type(method)?;
        info.set(1, Some(string::intern_mutf8(name)?));
        info.set(2, Some(string::from_mutf8(descriptor)?));
    }
    Ok(Some(info))
}

fn declaring_class(this: &'static Class) -> Result<Option<&'static Class>> {
    let row = this.pool().and_then(|pool| Some((pool, pool.own_inner_class().filter(|row| row.outer != 0)?)));
    row.map(|(pool, row)| pool.class(row.outer)).transpose()
}

fn declared_classes(this: &'static Class) -> Result<Array> {
    let mut members = Vec::new();
    if let Some(pool) = this.pool() {
        let rows = pool.attributes.inner_classes(pool.constants());
        for row in rows.into_iter().filter(|row| pool.constants().class_name(row.outer) == Ok(this.name())) {
            members.push(pool.class(row.inner)?);
        }
    }
    Array::of_classes(members)
}

fn simple_binary_name(this: &'static Class) -> Result<Option<Object>> {
    let name = this.pool().and_then(|pool| pool.constants().utf8(pool.own_inner_class()?.simple_name).ok());
    name.map(string::intern_mutf8).transpose()
}

/// The classes that an attribute lists, less those that cannot be loaded.
fn listed_classes(class: &Class, attribute: &str) -> Option<Vec<&'static Class>> {
    let pool = class.pool()?;
    Some(
        pool.attributes
            .indices(pool.constants(), attribute)?
            .into_iter()
            .filter_map(|index| pool.class(index).ok())
            .collect(),
    )
}

fn nest_members(this: &'static Class) -> Result<Array> {
    let host = this.nest_host();
    let mut members = listed_classes(host, "NestMembers").unwrap_or_default();
    members.retain(|member| member.nest_host() == host);
    members.insert(0, host);
    Array::of_classes(members)
}

fn permitted_subclasses(this: &'static Class) -> Result<Option<Array>> {
    listed_classes(this, "PermittedSubclasses").map(Array::of_classes).transpose()
}

pub fn signature(pool: &Pool, attributes: Attributes) -> Result<Option<Object>> {
    let index = attributes.index(pool.constants(), "Signature");
    index.map(|index| string::from_mutf8(pool.constants().utf8(index)?)).transpose()
}

/// An attribute's contents as a `byte[]`.
pub fn attribute_bytes(pool: &Pool, attributes: Attributes, name: &str) -> Result<Option<Array<u8>>> {
    attributes.find(pool.constants(), name).map(Array::from_slice).transpose()
}

fn class_attribute(class: &'static Class, name: &str) -> Result<Option<Array<u8>>> {
    class.pool().map_or(Ok(None), |pool| attribute_bytes(pool, pool.attributes, name))
}

fn class_file_version(this: &'static Class) -> i32 {
    let version = |pool: &Pool| i32::from(pool.minor_version) << 16 | i32::from(pool.major_version);
    this.element().pool().map_or(jaot_classfile::NEWEST_VERSION.into(), version)
}
