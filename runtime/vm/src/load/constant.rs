//! Loadable constants: what `ldc` pushes and bootstrap methods receive (JVMS 5.4.3.5, 5.4.3.6).

use jaot_classfile::{Constant, Kind, MethodDescriptor, Mutf8, reference_kind};

use super::{Loader, Pool};
use crate::arena::Arena;
use crate::model::{Class, Method};
use crate::{Array, Handle, KnownField, KnownMethod, Object, Result, Throw, Value, args, boxing, known, string, throw};

pub(super) const NATIVES: &str = "java/lang/invoke/MethodHandleNatives";

static FIND_METHOD_TYPE: KnownMethod = KnownMethod::new(
    NATIVES,
    "findMethodHandleType",
    "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;",
);
static LINK_METHOD_HANDLE: KnownMethod = KnownMethod::new(
    NATIVES,
    "linkMethodHandleConstant",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;",
);
static LINK_DYNAMIC_CONSTANT: KnownMethod = KnownMethod::new(
    NATIVES,
    "linkDynamicConstant",
    "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
);
static VM_TARGET: KnownField<i32> = KnownField::new("java/lang/invoke/MemberName", "vmTarget");

/// The method of a `MemberName`.
///
/// # Safety
/// The member must be a resolved method or constructor.
#[inline]
pub unsafe fn member_target(member_name: Object) -> &'static Method {
    // SAFETY: the caller's contract.
    unsafe { Method::at(VM_TARGET.get(member_name) as u32) }
}

/// Records the address of the method or field that a `MemberName` resolved to.
pub fn set_member_target(member_name: Object, address: u32) {
    VM_TARGET.set(member_name, address as i32);
}

/// The `MethodType` of a method descriptor, with classes as `loader` sees them.
pub fn method_type(loader: &'static Loader, descriptor: &Mutf8) -> Result<Object> {
    let signature = MethodDescriptor::parse(descriptor)?;
    let parameters =
        Array::of_classes(signature.parameters().map(|it| loader.load_type(it)).collect::<Result<Vec<_>>>()?)?;
    FIND_METHOD_TYPE.call(args![loader.load_type(signature.result)?, parameters])
}

impl Pool {
    /// The kind of value that loading constant `index` gives.
    pub fn constant_kind(&self, index: u16) -> Kind {
        match self.constants().get(index) {
            Constant::Integer(_) => Kind::Int,
            Constant::Long(_) => Kind::Long,
            Constant::Float(_) => Kind::Float,
            Constant::Double(_) => Kind::Double,
            Constant::Dynamic { .. } => {
                self.constants().name_and_type(index).map_or(Kind::Reference, |it| Kind::of(it.1))
            }
            _ => Kind::Reference,
        }
    }

    /// The value of a numeric constant.
    pub fn number(&self, index: u16) -> Option<Value> {
        match self.constants().get(index) {
            Constant::Integer(value) => Some(value.into()),
            Constant::Long(value) => Some(value.into()),
            Constant::Float(value) => Some(value.into()),
            Constant::Double(value) => Some(value.into()),
            _ => None,
        }
    }

    pub fn constant(&self, index: u16) -> Result<Value> {
        if let Some(number) = self.number(index) {
            return Ok(number);
        }
        if let Constant::Class { .. } = self.constants().get(index) {
            return Ok(self.class(index)?.into());
        }
        let object = self.constant_handle(index)?.get();
        match self.constant_kind(index) {
            Kind::Reference => Ok(object.into()),
            _ => Ok(object.and_then(boxing::unbox).ok_or_else(Throw::null_pointer)?.1),
        }
    }

    /// Where a string, method type, method handle or dynamic constant is kept. A primitive is kept boxed.
    pub(crate) fn constant_handle(&self, index: u16) -> Result<&'static Handle> {
        // SAFETY: only this function resolves constants of these kinds, and `make_constant` refuses the others.
        unsafe { self.once(index, true, || Handle::within(Arena::of(self), self.make_constant(index)?)) }
    }

    fn make_constant(&self, index: u16) -> Result<Option<Object>> {
        let constants = self.constants();
        match constants.get(index) {
            Constant::String { text } => string::intern_mutf8(constants.utf8(text)?).map(Some),
            Constant::MethodType { descriptor } => self.method_type(constants.utf8(descriptor)?).map(Some),
            Constant::MethodHandle { kind, member } => {
                let member = constants.member(member)?;
                let named = self.class(member.class_index)?;
                let member_type = match kind <= reference_kind::PUT_STATIC {
                    true => self.holder().loader().load_type(member.descriptor)?.mirror(),
                    false => self.method_type(member.descriptor)?,
                };
                let name = string::intern_mutf8(member.name)?;
                LINK_METHOD_HANDLE.call(args![self.holder(), i32::from(kind), named, name, member_type])
            }
            Constant::Dynamic { bootstrap, .. } => {
                // A constant may list itself among its own arguments.
                crate::Thread::current().check_stack()?;
                let (name, descriptor) = constants.name_and_type(index)?;
                let constant_type = self.holder().loader().load_type(descriptor)?;
                let (method, arguments) = self.bootstrap(bootstrap)?;
                LINK_DYNAMIC_CONSTANT.call(args![
                    self.holder(),
                    method,
                    string::intern_mutf8(name)?,
                    constant_type,
                    arguments
                ])
            }
            _ => Err(Throw::new(
                throw::CLASS_FORMAT,
                format!("Constant {index} of class {} is not loadable", self.holder()),
            )),
        }
    }

    pub(super) fn method_type(&self, descriptor: &Mutf8) -> Result<Object> {
        let (holder, signature) = (self.holder(), MethodDescriptor::parse(descriptor)?);
        for name in signature.parameters().chain([signature.result]) {
            holder.check_class_access(holder.loader().load_type(name)?)?;
        }
        method_type(holder.loader(), descriptor)
    }

    /// The method handle of a bootstrap method, and its static arguments as an `Object[]`, or null if it has none.
    pub(super) fn bootstrap(&self, index: u16) -> Result<(Value, Option<Object>)> {
        let invalid = || Throw::new(throw::CLASS_FORMAT, "Invalid bootstrap method index");
        let bootstrap = self.attributes.bootstrap_method(self.constants(), index).ok_or_else(invalid)?;
        let method = self.constant(bootstrap.handle)?;
        if bootstrap.arguments.is_empty() {
            return Ok((method, None));
        }
        let object: &'static Class = known::OBJECT.get();
        let arguments = Array::collect(object, bootstrap.arguments, |it| {
            boxing::value_of(self.constant_kind(it), self.constant(it)?)
        })?;
        Ok((method, Some(arguments.object())))
    }
}
