//! The run-time constant pool: resolving classes, fields and calls (JVMS 5.4.3).

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use jaot_classfile::instruction::Invoke;
use jaot_classfile::{Attributes, ClassFile, ConstantPool, InnerClass, Mutf8};

use crate::arena::{self, Arena, Ptr, Span};
use crate::model::{Class, Field, Method, Origin};
use crate::{Handle, KnownClass, KnownMethod, Object, Result, Throw, args, throw, vm};

static LINKAGE_ERROR: KnownClass = KnownClass::new(throw::LINKAGE);
static FILL_IN_STACK_TRACE: KnownMethod =
    KnownMethod::new("java/lang/Throwable", "fillInStackTrace", "()Ljava/lang/Throwable;");

/// What is left of a class file once its class is defined.
pub struct Pool {
    pub major_version: u16,
    pub minor_version: u16,
    this_class: u16,
    holder: Ptr<Class>,
    bytes: Span<u8>,
    offsets: Span<u32>,
    /// For each constant, zero or the address of what it resolved to; with the low bit set, of a [`SavedError`].
    resolved: Span<AtomicU32>,
    /// The class's attributes.
    pub attributes: Attributes<'static>,
}

/// A failure that later attempts must repeat.
pub struct SavedError(&'static Handle);

impl SavedError {
    pub(super) fn new(arena: Arena, error: Throw) -> Result<&'static Self> {
        Ok(arena.put(Self(Handle::within(arena, Some(error.into_object()))?)))
    }

    /// Keeps `error` if it is a `LinkageError`, and otherwise passes it on.
    pub(super) fn of_linkage(arena: Arena, error: Throw) -> Result<&'static Self> {
        if error.is_instance_of(LINKAGE_ERROR.get()) { Self::new(arena, error) } else { Err(error) }
    }

    pub(super) fn throw(&self) -> Throw {
        Throw::from(self.0.get().expect("a saved exception"))
    }

    /// A copy with the current stack trace.
    pub(super) fn repeat(&self) -> Throw {
        let copy = self.throw().into_object().duplicate();
        copy.and_then(|copy| FILL_IN_STACK_TRACE.call::<Object>(args![copy])).map_or_else(|error| error, Throw::from)
    }
}

/// What an `invoke` instruction calls.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// Its class must be initialised first.
    Static(&'static Method),
    /// An instance method that needs no dispatch, only a null check.
    Direct(&'static Method),
    /// Through the virtual table, at the method's `vtable_index`.
    Virtual(&'static Method),
    /// Through the interface table.
    Interface(&'static Method),
    /// A signature-polymorphic method. The arguments are those of the instruction's own descriptor.
    Polymorphic(Polymorphic, &'static Method),
}

/// The four `LinkTo` kinds call the method of the `MemberName` that is their last argument, with the other arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Polymorphic {
    /// `MethodHandle.invoke`, `invokeExact`, or a `VarHandle` access: the JDK links the instruction's call site.
    Linked,
    /// Calls the method of the receiver's `form.vmentry` with the same arguments.
    InvokeBasic,
    LinkToStatic,
    LinkToSpecial,
    LinkToVirtual,
    LinkToInterface,
}

fn incompatible<T>(message: String) -> Result<T> {
    Err(Throw::new(throw::INCOMPATIBLE_CLASS_CHANGE, message))
}

impl Pool {
    pub(super) fn new(arena: Arena, file: &ClassFile<'static>, holder: Ptr<Class>) -> &'static Self {
        arena.put(Self {
            major_version: file.major_version,
            minor_version: file.minor_version,
            this_class: file.this_class,
            holder,
            bytes: Span::new(file.bytes),
            offsets: Span::new(arena.list(file.constant_offsets.iter().copied())),
            resolved: Span::new(arena.list(file.constant_offsets.iter().map(|_| AtomicU32::new(0)))),
            attributes: file.attributes,
        })
    }

    pub fn holder(&self) -> &'static Class {
        self.holder.get()
    }

    pub fn class_file(&self) -> &'static [u8] {
        self.bytes.get()
    }

    #[inline]
    pub fn constants(&self) -> ConstantPool<'static, 'static> {
        ConstantPool::new(self.bytes.get(), self.offsets.get())
    }

    /// The tag of a constant, or zero for the second half of a wide one.
    pub fn tag(&self, index: u16) -> u8 {
        self.offsets
            .get()
            .get(usize::from(index))
            .filter(|&&offset| offset != 0)
            .map_or(0, |&it| self.class_file()[it as usize])
    }

    /// One of the class's attributes.
    pub fn attribute(&self, name: &str) -> Option<&'static [u8]> {
        self.attributes.find(self.constants(), name)
    }

    pub fn attribute_index(&self, name: &str) -> Option<u16> {
        self.attributes.index(self.constants(), name)
    }

    pub fn source_file(&self) -> Option<&'static Mutf8> {
        self.constants().utf8(self.attribute_index("SourceFile")?).ok()
    }

    /// The row of `InnerClasses` that describes this class.
    pub fn own_inner_class(&self) -> Option<InnerClass> {
        let constants = self.constants();
        let own = constants.class_name(self.this_class);
        self.attributes.inner_classes(constants).into_iter().find(|row| constants.class_name(row.inner) == own)
    }

    /// Resolves constant `index` once. All threads get the first result, and with `keeps_errors` the first failure.
    ///
    /// # Safety
    /// Every call for one index must have the same `T`.
    #[inline]
    pub(super) unsafe fn once<T>(
        &self,
        index: u16,
        keeps_errors: bool,
        resolve: impl FnOnce() -> Result<&'static T>,
    ) -> Result<&'static T> {
        let slot = self
            .resolved
            .get()
            .get(usize::from(index))
            .ok_or_else(|| Throw::new(throw::CLASS_FORMAT, "Invalid constant pool index"))?;
        let mut address = slot.load(Acquire);
        if address == 0 {
            let outcome = match resolve() {
                Ok(value) => arena::address(value),
                Err(error) if keeps_errors => arena::address(SavedError::of_linkage(Arena::of(self), error)?) | 1,
                Err(error) => return Err(error),
            };
            address = slot.compare_exchange(0, outcome, AcqRel, Acquire).map_or_else(|first| first, |_| outcome);
        }
        // SAFETY: the address was stored above, by a call with the same `T`.
        unsafe {
            if address & 1 == 0 { Ok(arena::at(address)) } else { Err(arena::at::<SavedError>(address - 1).repeat()) }
        }
    }

    pub fn class(&self, index: u16) -> Result<&'static Class> {
        let (holder, name) = (self.holder(), self.constants().class_name(index)?);
        let resolve = || {
            // No loader can find a hidden class by name.
            if index == self.this_class
                || holder.is_hidden() && Ok(name) == self.constants().class_name(self.this_class)
            {
                return Ok(holder);
            }
            let class = holder.loader().load(name)?;
            holder.check_class_access(class)?;
            Ok(class)
        };
        // SAFETY: the constant is a class. The builder cannot make exceptions, and a run finds the failure again.
        unsafe { self.once(index, !vm().is_building, resolve) }
    }

    /// The class of a `new` instruction. The caller initialises it.
    pub fn instantiable_class(&self, index: u16) -> Result<&'static Class> {
        let class = self.class(index)?;
        if class.is_abstract() { Err(Throw::new("java/lang/InstantiationError", class)) } else { Ok(class) }
    }

    /// The field of a `getfield` or `getstatic`. The caller initialises the holder of a static one.
    pub fn field(&self, index: u16, is_static: bool) -> Result<&'static Field> {
        let member = self.constants().member(index)?;
        let resolve = || {
            let named = self.class(member.class_index)?;
            let field = named.resolve_field(member.name, member.descriptor)?;
            self.holder().check_field_access(named, field)?;
            self.holder().constrain_field(field)?;
            Ok(field)
        };
        // SAFETY: verified code uses only field references as fields.
        let field = unsafe { self.once(index, false, resolve) }?;
        if field.is_static() != is_static {
            let expected = if is_static { "static" } else { "non-static" };
            return incompatible(format!("Expected {expected} field {}.{}", member.class.dotted(), member.name));
        }
        Ok(field)
    }

    /// The method that a reference names, before any selection.
    pub fn method(&self, index: u16) -> Result<&'static Method> {
        let member = self.constants().member(index)?;
        let resolve = || {
            let named = self.class(member.class_index)?;
            match (named.is_interface(), member.is_interface) {
                (true, false) => return incompatible(format!("Found interface {named}, but class was expected")),
                (false, true) => return incompatible(format!("Found class {named}, but interface was expected")),
                _ => {}
            }
            let method = named.resolve_method(member.name, member.descriptor)?;
            self.holder().check_method_access(named, method)?;
            self.holder().constrain_call(named, method)?;
            Ok(method)
        };
        // SAFETY: verified code uses only method references as methods.
        unsafe { self.once(index, false, resolve) }
    }

    pub fn target(&self, invoke: Invoke, index: u16) -> Result<Target> {
        let method = self.method(index)?;
        match (invoke == Invoke::Static, method.is_static()) {
            (true, false) => return incompatible(format!("Expected static method '{method}'")),
            (false, true) if invoke == Invoke::Virtual => {
                return incompatible(format!("Expecting non-static method '{method}'"));
            }
            (false, true) => return incompatible(format!("Expected instance not static method '{method}'")),
            _ => {}
        }
        Ok(match invoke {
            _ if method.is_signature_polymorphic() => Target::Polymorphic(Polymorphic::of(method)?, method),
            Invoke::Static => Target::Static(method),
            Invoke::Special => Target::Direct(self.select_special(index, method)?),
            _ if !method.is_overridable() => Target::Direct(method),
            _ if method.holder().is_interface() => Target::Interface(method),
            _ => Target::Virtual(method),
        })
    }

    fn select_special(&self, index: u16, resolved: &'static Method) -> Result<&'static Method> {
        let (holder, named) = (self.holder(), self.class(self.constants().member(index)?.class_index)?);
        let is_super_call = !resolved.is_constructor()
            && !named.is_interface()
            && named != holder
            && holder.is_subtype_of(named)
            && !matches!(holder.origin, Origin::CallSite(..));
        let start = holder.superclass().filter(|_| is_super_call).unwrap_or(named);
        let mut selected =
            if start == named { resolved } else { start.resolve_method(resolved.name(), resolved.descriptor())? };
        if selected.holder().is_interface() && selected.holder() != start {
            selected = start.default_method(selected.name(), selected.descriptor())?.unwrap_or(selected);
        }
        match selected {
            _ if selected.is_static() => incompatible(format!("Expected instance not static method '{selected}'")),
            _ if selected.is_abstract() => Err(Throw::new("java/lang/AbstractMethodError", format!("'{selected}'"))),
            _ => Ok(selected),
        }
    }
}

impl Polymorphic {
    fn of(method: &Method) -> Result<Self> {
        Ok(match &**method.name() {
            b"invokeBasic" => Self::InvokeBasic,
            b"linkToStatic" => Self::LinkToStatic,
            b"linkToSpecial" => Self::LinkToSpecial,
            b"linkToVirtual" => Self::LinkToVirtual,
            b"linkToInterface" => Self::LinkToInterface,
            b"linkToNative" => return Err(crate::native::unimplemented(method)),
            _ => Self::Linked,
        })
    }
}

impl Method {
    /// The field of a `putfield` or `putstatic` in this method.
    pub fn field_to_write(&self, index: u16, is_static: bool) -> Result<&'static Field> {
        let (field, holder) = (self.pool().field(index, is_static)?, self.holder());
        if !field.is_final() || holder.is_trusted() {
            return Ok(field);
        }
        let (kind, initializer) = if is_static { ("static", "<clinit>") } else { ("non-static", "<init>") };
        let culprit = if field.holder() != holder {
            format!("class ({holder}) than the field's declaring class")
        } else if self.pool().major_version >= 53 && self.name() != initializer {
            format!("method ({}) than the initializer method {initializer} ", self.name())
        } else {
            return Ok(field);
        };
        let message = format!("Update to {kind} final field {field:?} attempted from a different {culprit}");
        Err(Throw::new(throw::ILLEGAL_ACCESS, message))
    }
}
