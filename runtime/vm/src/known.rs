//! Classes, fields and methods of the JDK that Rust code uses by name. Each is looked up on first use, and a JDK that
//! lacks one is a fatal error.

use std::marker::PhantomData;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use jaot_classfile::Mutf8;

use crate::arena::Slot;
use crate::{Class, Field, FromValue, Loader, Method, Object, Result, Stored, Value, call, fatal};

pub static OBJECT: KnownClass = KnownClass::new("java/lang/Object");
pub static CLASS: KnownClass = KnownClass::new("java/lang/Class");
pub static STRING: KnownClass = KnownClass::new("java/lang/String");
pub static THREAD: KnownClass = KnownClass::new("java/lang/Thread");
pub static THROWABLE: KnownClass = KnownClass::new("java/lang/Throwable");

pub(crate) fn jdk_class(name: &str) -> &'static Class {
    let loaded = Loader::boot().loaded(Mutf8::new(name)).map_or_else(|| Loader::platform().load(name), Ok);
    loaded.unwrap_or_else(|error| fatal(format_args!("cannot load {name} from the JDK: {error}")))
}

fn missing(class: &str, member: &str) -> ! {
    fatal(format_args!("the JDK's {class} has no member {member} of the expected type"))
}

pub struct KnownClass(&'static str, Slot<Class>);

impl KnownClass {
    pub const fn new(name: &'static str) -> Self {
        Self(name, Slot::empty())
    }

    /// The class, not necessarily initialised.
    #[inline]
    pub fn get(&self) -> &'static Class {
        self.1.get().unwrap_or_else(|| self.1.fill(jdk_class(self.0)))
    }
}

/// An instance field.
pub struct KnownField<T> {
    class: &'static str,
    name: &'static str,
    field: Slot<Field>,
    kind: PhantomData<fn(T) -> T>,
}

impl<T: Stored> KnownField<T> {
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        Self { class, name, field: Slot::empty(), kind: PhantomData }
    }

    #[inline]
    pub fn field(&self) -> &'static Field {
        self.field.get().unwrap_or_else(|| self.look_up())
    }

    #[cold]
    fn look_up(&self) -> &'static Field {
        let field = jdk_class(self.class).field_named(self.name).filter(|field| field.kind == T::KIND);
        self.field.fill(field.unwrap_or_else(|| missing(self.class, self.name)))
    }

    /// The field's address in an instance of its class.
    #[inline]
    pub fn place(&self, object: Object) -> usize {
        let field = self.field();
        assert!(object.is_instance_of(field.holder()), "{field:?} of a {}", object.class());
        object.address() + field.offset as usize
    }

    #[inline]
    pub fn get(&self, object: Object) -> T {
        // SAFETY: the object has this field, and its kind is `T`'s.
        unsafe { T::load(self.place(object)) }
    }

    /// A reference must fit the field's type.
    #[inline]
    pub fn set(&self, object: Object, value: T) {
        // SAFETY: the object has this field, and its kind is `T`'s.
        unsafe { value.store(self.place(object)) }
    }
}

impl KnownField<i32> {
    /// Sets the field if it is still zero.
    pub fn fill(&self, object: Object, value: i32) {
        // SAFETY: the object has this `int` field.
        let field = unsafe { AtomicI32::from_ptr(self.place(object) as *mut i32) };
        let _ = field.compare_exchange(0, value, AcqRel, Acquire);
    }
}

/// A static field. Using it does not initialise its class.
pub struct KnownStatic<T>(KnownField<T>);

impl<T: Stored> KnownStatic<T> {
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        Self(KnownField::new(class, name))
    }

    pub fn get(&self) -> T {
        // SAFETY: the field is there, and its kind is `T`'s.
        unsafe { T::load(self.0.field().static_address()) }
    }

    /// A reference must fit the field's type.
    pub fn set(&self, value: T) {
        // SAFETY: the field is there, and its kind is `T`'s.
        unsafe { value.store(self.0.field().static_address()) }
    }
}

/// A method or constructor. Arguments must fit its descriptor.
pub struct KnownMethod {
    class: &'static str,
    name: &'static str,
    descriptor: &'static str,
    method: Slot<Method>,
}

impl KnownMethod {
    pub const fn new(class: &'static str, name: &'static str, descriptor: &'static str) -> Self {
        Self { class, name, descriptor, method: Slot::empty() }
    }

    pub fn get(&self) -> &'static Method {
        self.method.get().unwrap_or_else(|| {
            let method = jdk_class(self.class).declared_method(self.name, self.descriptor);
            self.method.fill(method.unwrap_or_else(|| missing(self.class, self.name)))
        })
    }

    /// Calls a static method, initialising its class, or an instance method virtually on the first argument.
    pub fn call<R: FromValue>(&self, arguments: &[Value]) -> Result<R> {
        let mut method = self.get();
        assert!(R::LETTERS.contains(&method.result.letter()), "the result of {method:?}");
        if method.is_static() {
            method.holder().initialize()?;
        } else {
            method = Object::from_value(arguments[0])?.class().select(method)?;
        }
        R::from_value(call(method, arguments)?)
    }

    /// Makes an instance with this constructor.
    pub fn construct(&self, arguments: &[Value]) -> Result<Object> {
        construct(self.get(), arguments)
    }
}

/// Makes an instance of a concrete class with one of its constructors. Any references among the arguments must also be
/// on the caller's stack.
pub fn construct(constructor: &'static Method, arguments: &[Value]) -> Result<Object> {
    let object = Object::new(constructor.holder())?;
    call(constructor, &[&[object.into()], arguments].concat())?;
    Ok(object)
}
