//! The objects of `java.lang.reflect` that describe members. A member's `slot` is its index in its class.

use jaot_classfile::{Attributes, Mutf8, Reader, access};
use jaot_vm::native::Library;
use jaot_vm::{
    Array, Class, Field, KnownClass, KnownField, KnownMethod, Method, Object, Pool, Result, Throw, args, natives,
    string, throw, traits,
};

use crate::class::{attribute_bytes, signature};

const FIELD: &str = "java/lang/reflect/Field";
const METHOD: &str = "java/lang/reflect/Method";
const CONSTRUCTOR: &str = "java/lang/reflect/Constructor";
const COMPONENT: &str = "java/lang/reflect/RecordComponent";

static NEW_FIELD: KnownMethod =
    KnownMethod::new(FIELD, "<init>", "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/Class;IZILjava/lang/String;[B)V");
static NEW_METHOD: KnownMethod = KnownMethod::new(
    METHOD,
    "<init>",
    "(Ljava/lang/Class;Ljava/lang/String;[Ljava/lang/Class;Ljava/lang/Class;[Ljava/lang/Class;IILjava/lang/String;[B[B[B)V",
);
static NEW_CONSTRUCTOR: KnownMethod = KnownMethod::new(
    CONSTRUCTOR,
    "<init>",
    "(Ljava/lang/Class;[Ljava/lang/Class;[Ljava/lang/Class;IILjava/lang/String;[B[B)V",
);
static NEW_PARAMETER: KnownMethod =
    KnownMethod::new("java/lang/reflect/Parameter", "<init>", "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V");
static RECORD_COMPONENT: KnownClass = KnownClass::new(COMPONENT);

/// The fields by which a reflection object names its member.
struct Position(KnownField<Option<Object>>, KnownField<i32>);

impl Position {
    const fn of(class: &'static str) -> Self {
        Self(KnownField::new(class, "clazz"), KnownField::new(class, "slot"))
    }

    fn get(&self, member: Object) -> (&'static Class, usize) {
        (Class::of_mirror(self.0.get(member).expect("a constructed member")), self.1.get(member) as usize)
    }
}

static FIELD_POSITION: Position = Position::of(FIELD);
static METHOD_POSITION: Position = Position::of(METHOD);
static CONSTRUCTOR_POSITION: Position = Position::of(CONSTRUCTOR);

const ANNOTATIONS: &str = "RuntimeVisibleAnnotations";
const TYPE_ANNOTATIONS: &str = "RuntimeVisibleTypeAnnotations";
const FIELD_MODIFIERS: u16 = 0x50df;
const METHOD_MODIFIERS: u16 = 0x1dff;

pub const NATIVES: Library = natives! {
    "java/lang/Class" {
        "getDeclaredFields0" => declared_fields,
        "getDeclaredMethods0" => |this, public_only| declared_methods(this, public_only, false),
        "getDeclaredConstructors0" => |this, public_only| declared_methods(this, public_only, true),
        "getRecordComponents0" => record_components,
    }
    "java/lang/reflect/Field" {
        "getTypeAnnotationBytes0" => |this| attribute_bytes(pool_of(field_of(this)), field_of(this).attributes, TYPE_ANNOTATIONS),
    }
    "java/lang/reflect/Executable" {
        "getTypeAnnotationBytes0" => |this| attribute_bytes(method_of(this).pool(), method_of(this).attributes, TYPE_ANNOTATIONS),
        "getParameters0" => parameters,
    }
};

/// The field of a `java.lang.reflect.Field`.
pub fn field_of(reflected: Object) -> &'static Field {
    let (class, slot) = FIELD_POSITION.get(reflected);
    &class.fields()[slot]
}

/// The method of a `java.lang.reflect.Method` or `Constructor`.
pub fn method_of(reflected: Object) -> &'static Method {
    let is_method = reflected.class() == NEW_METHOD.get().holder();
    let (class, slot) = if is_method { &METHOD_POSITION } else { &CONSTRUCTOR_POSITION }.get(reflected);
    &class.methods()[slot]
}

fn pool_of(field: &Field) -> &'static Pool {
    field.holder().pool().expect("a class with fields")
}

fn slot<T>(members: &[T], member: &T) -> i32 {
    members.element_offset(member).expect("a member of its holder") as i32
}

fn is_listed(flags: u16, member_traits: u8, public_only: bool) -> bool {
    member_traits & traits::INJECTED == 0 && (!public_only || flags & access::PUBLIC != 0)
}

fn declared_fields(class: &'static Class, public_only: bool) -> Result<Array> {
    class.link()?;
    let fields: Vec<_> =
        class.fields().iter().filter(|field| is_listed(field.access, field.traits, public_only)).collect();
    Array::collect(NEW_FIELD.get().holder(), fields, reflect_field)
}

pub fn reflect_field(field: &'static Field) -> Result<Object> {
    let (holder, pool) = (field.holder(), pool_of(field));
    NEW_FIELD.construct(args![
        holder,
        string::intern_mutf8(field.name())?,
        holder.loader().load_type(field.descriptor())?,
        i32::from(field.access & FIELD_MODIFIERS),
        field.is_trusted_final(),
        slot(holder.fields(), field),
        signature(pool, field.attributes)?,
        attribute_bytes(pool, field.attributes, ANNOTATIONS)?,
    ])
}

fn declared_methods(class: &'static Class, public_only: bool, constructors: bool) -> Result<Array> {
    class.link()?;
    let is_wanted = |method: &&Method| {
        is_listed(method.access, method.traits, public_only)
            && method.is_constructor() == constructors
            && method.name() != "<clinit>"
    };
    let component = if constructors { &NEW_CONSTRUCTOR } else { &NEW_METHOD }.get().holder();
    Array::collect(component, class.methods().iter().filter(is_wanted).collect::<Vec<_>>(), reflect_method)
}

/// The classes in a method's `throws` clause.
pub fn thrown_classes(method: &Method) -> Result<Vec<&'static Class>> {
    let pool = method.pool();
    let indices = method.attributes.indices(pool.constants(), "Exceptions").unwrap_or_default();
    indices.into_iter().map(|index| pool.class(index)).collect()
}

/// A `Method` or a `Constructor`.
pub fn reflect_method(method: &'static Method) -> Result<Object> {
    let (holder, pool) = (method.holder(), method.pool());
    let bytes = |name| attribute_bytes(pool, method.attributes, name);
    let parameters = method.signature().parameters().map(|it| holder.loader().load_type(it));
    let parameters = Array::of_classes(parameters.collect::<Result<Vec<_>>>()?)?;
    let thrown = Array::of_classes(thrown_classes(method)?)?;
    let (modifiers, slot) = (i32::from(method.access & METHOD_MODIFIERS), slot(holder.methods(), method));
    let (generic, annotations) = (signature(pool, method.attributes)?, bytes(ANNOTATIONS)?);
    let of_parameters = bytes("RuntimeVisibleParameterAnnotations")?;
    if method.is_constructor() {
        return NEW_CONSTRUCTOR.construct(args![
            holder,
            parameters,
            thrown,
            modifiers,
            slot,
            generic,
            annotations,
            of_parameters
        ]);
    }
    let (name, result) = (string::intern_mutf8(method.name())?, holder.loader().load_type(method.signature().result)?);
    let default = bytes("AnnotationDefault")?;
    NEW_METHOD.construct(args![
        holder,
        name,
        parameters,
        result,
        thrown,
        modifiers,
        slot,
        generic,
        annotations,
        of_parameters,
        default
    ])
}

fn parameters(executable: Object) -> Result<Option<Array>> {
    let method = method_of(executable);
    let constants = method.pool().constants();
    let Some(data) = method.attributes.find(constants, "MethodParameters") else { return Ok(None) };
    let mut reader = Reader::new(data);
    let count = i32::from(reader.u8()?);
    let parameter = |index| {
        let (name, flags) = (reader.u16()?, reader.u16()?);
        let name = (name != 0).then(|| constants.utf8(name)).transpose();
        let name = name.map_err(|_| Throw::new(throw::ILLEGAL_ARGUMENT, "Wrong type at constant pool index"))?;
        NEW_PARAMETER.construct(args![name.map(string::from_mutf8).transpose()?, i32::from(flags), executable, index])
    };
    Array::collect(NEW_PARAMETER.get().holder(), 0..count, parameter).map(Some)
}

fn record_components(class: &'static Class) -> Result<Option<Array>> {
    let Some((pool, data)) = class.pool().and_then(|pool| Some((pool, pool.attribute("Record")?))) else {
        return Ok(None);
    };
    let mut reader = Reader::new(data);
    let count = reader.u16()?;
    let component = |_| {
        let (name, descriptor) = (pool.constants().utf8(reader.u16()?)?, pool.constants().utf8(reader.u16()?)?);
        record_component(pool, name, descriptor, Attributes::read(&mut reader)?)
    };
    Array::collect(RECORD_COMPONENT.get(), 0..count, component).map(Some)
}

fn record_component(pool: &Pool, name: &Mutf8, descriptor: &Mutf8, attributes: Attributes) -> Result<Object> {
    static FIELDS: [KnownField<Option<Object>>; 7] = [
        KnownField::new(COMPONENT, "clazz"),
        KnownField::new(COMPONENT, "name"),
        KnownField::new(COMPONENT, "type"),
        KnownField::new(COMPONENT, "accessor"),
        KnownField::new(COMPONENT, "signature"),
        KnownField::new(COMPONENT, "annotations"),
        KnownField::new(COMPONENT, "typeAnnotations"),
    ];
    let holder = pool.holder();
    let accessor = holder.declared_method(name, Mutf8::from_bytes(&[b"()", &**descriptor].concat()));
    let values = [
        Some(holder.mirror()),
        Some(string::intern_mutf8(name)?),
        Some(holder.loader().load_type(descriptor)?.mirror()),
        accessor.map(reflect_method).transpose()?,
        signature(pool, attributes)?,
        attribute_bytes(pool, attributes, ANNOTATIONS)?.map(Array::object),
        attribute_bytes(pool, attributes, TYPE_ANNOTATIONS)?.map(Array::object),
    ];
    let component = Object::new(RECORD_COMPONENT.get())?;
    FIELDS.iter().zip(values).for_each(|(field, value)| field.set(component, value));
    Ok(component)
}
