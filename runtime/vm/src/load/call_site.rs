//! Linking `invokedynamic` instructions and signature-polymorphic calls (JVMS 5.4.3.6).

use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use jaot_abi::call::{Entry, LinkedCall};
use jaot_callsite::{Caller, LINK_METHOD};
use jaot_classfile::{Constant, Instruction, Mutf8, reference_kind};

use super::constant::{NATIVES, member_target};
use super::{Definition, Hidden, SavedError};
use crate::arena::{self, Arena, Ptr, Slot};
use crate::model::{Method, Origin};
use crate::{Array, Handle, KnownMethod, Object, Result, Throw, args, known, string, throw};

static LINK_CALL_SITE: KnownMethod = KnownMethod::new(
    NATIVES,
    "linkCallSite",
    "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)\
     Ljava/lang/invoke/MemberName;",
);
static LINK_POLYMORPHIC: KnownMethod = KnownMethod::new(
    NATIVES,
    "linkMethod",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)\
     Ljava/lang/invoke/MemberName;",
);

static PUBLISHING: Mutex<()> = Mutex::new(());

/// One instruction that is linked on its own.
#[repr(C)]
pub struct CallSite {
    pub linked: LinkedCall,
    caller: Ptr<Method>,
    offset: u16,
    generated: Slot<Method>,
    failure: Slot<SavedError>,
}

impl Method {
    /// The call site of the instruction at `offset`.
    pub fn call_site(&'static self, offset: u32) -> &'static CallSite {
        let _publishing = crate::lock(&PUBLISHING);
        self.call_sites.iter().find(|site| u32::from(site.offset) == offset).unwrap_or_else(|| {
            let site = Arena::of(self).put(CallSite {
                linked: LinkedCall::default(),
                caller: Ptr::new(self),
                offset: offset as u16,
                generated: Slot::default(),
                failure: Slot::default(),
            });
            self.call_sites.push(site);
            site
        })
    }
}

impl CallSite {
    fn instruction(&self) -> Option<Instruction<'static>> {
        Some(Instruction::decode(self.caller.code()?.bytecode, self.offset.into()).ok()?.0)
    }

    /// For an `invokedynamic` with one of the standard bootstraps: a static method, of a class generated for this
    /// site, that the instruction may call instead. It runs no Java code for the built-in loaders.
    pub fn generated(&self) -> Option<&'static Method> {
        self.generated.get().or_else(|| Some(self.generated.fill(self.generate()?)))
    }

    /// Any failure leaves the site to the real bootstrap method, which reports it as the JDK does.
    fn generate(&self) -> Option<&'static Method> {
        let Instruction::InvokeDynamic(index) = self.instruction()? else { return None };
        let (holder, pool) = (self.caller.holder(), self.caller.pool());
        // A generated class could not name a hidden caller.
        if holder.is_hidden() {
            return None;
        }
        let caller = Caller { name: holder.name(), pool: pool.constants(), attributes: pool.attributes };
        let generated = jaot_callsite::generate(&caller, index)?;
        for name in &generated.classes {
            holder.check_class_access(holder.loader().load(Mutf8::from_bytes(name)).ok()?).ok()?;
        }
        for &member in &generated.members {
            match pool.constants().get(member) {
                Constant::Field { .. } => pool.field(member, false).map(drop).ok()?,
                _ => pool.method(member).map(drop).ok()?,
            }
        }
        let definition = Definition {
            origin: Origin::CallSite(self.caller, self.offset),
            hidden: Some(Hidden { nest_host: Some(holder.nest_host()), is_weak: false }),
            ..Definition::new(holder.loader(), &generated.bytes)
        };
        definition.define().ok()?.declared_method(LINK_METHOD, pool.constants().name_and_type(index).ok()?.1)
    }

    /// The method to call and the appendix to pass after the arguments, once linked.
    #[inline]
    fn target(&self) -> Option<(&'static Method, Option<Object>)> {
        let entry = Entry(self.linked.entry.load(Acquire));
        // SAFETY: `link` stored a method's entry after a handle's address.
        (entry.0 != 0).then(|| unsafe {
            (Method::at(entry.method()), arena::at::<Handle>(self.linked.appendix.load(Relaxed)).get())
        })
    }

    /// Like [`Self::target`], having the JDK link the site if need be.
    #[inline]
    pub(crate) fn link(&self) -> Result<(&'static Method, Option<Object>)> {
        self.target().map_or_else(|| self.link_slowly(), Ok)
    }

    #[cold]
    fn link_slowly(&self) -> Result<(&'static Method, Option<Object>)> {
        if self.failure.get().is_none() {
            let outcome = match self.ask_jdk() {
                Ok(linked) => Ok(linked),
                Err(error) => Err(SavedError::of_linkage(Arena::of(self), error)?),
            };
            let _publishing = crate::lock(&PUBLISHING);
            match outcome {
                _ if self.target().is_some() || self.failure.get().is_some() => {}
                Ok((method, appendix)) => {
                    self.linked.appendix.store(arena::address(appendix), Relaxed);
                    self.linked.entry.store(method.entry().0, Release);
                }
                Err(failure) => self.failure.set(failure),
            }
        }
        self.target().ok_or_else(|| self.failure.get().expect("linking failed").repeat())
    }

    fn ask_jdk(&self) -> Result<(&'static Method, &'static Handle)> {
        let (holder, pool) = (self.caller.holder(), self.caller.pool());
        let appendix = Array::of_references(known::OBJECT.get(), 1)?;
        let member_name = match self.instruction() {
            Some(Instruction::InvokeDynamic(index))
                if let Constant::InvokeDynamic { bootstrap, .. } = pool.constants().get(index) =>
            {
                let (name, descriptor) = pool.constants().name_and_type(index)?;
                let site_type = pool.method_type(descriptor)?;
                let (method, arguments) = pool.bootstrap(bootstrap)?;
                LINK_CALL_SITE.call(args![
                    holder,
                    method,
                    string::intern_mutf8(name)?,
                    site_type,
                    arguments,
                    appendix
                ])?
            }
            Some(Instruction::Invoke(_, index)) => {
                let (member, declaring) = (pool.constants().member(index)?, pool.method(index)?.holder());
                let (name, site_type) = (string::intern_mutf8(member.name)?, pool.method_type(member.descriptor)?);
                let kind = i32::from(reference_kind::INVOKE_VIRTUAL);
                LINK_POLYMORPHIC.call(args![holder, kind, declaring, name, site_type, appendix])?
            }
            _ => return Err(Throw::new(throw::INTERNAL, "not a call site")),
        };
        // SAFETY: both linkers return a resolved method.
        let method = unsafe { member_target(member_name) };
        method.holder().initialize()?;
        Arena::of(self).keep(method.holder())?;
        Ok((method, Handle::within(Arena::of(self), appendix.get(0))?))
    }

    /// Brings the entry up to date with its method's code address.
    pub(crate) fn refresh(&self) {
        if let Some((method, _)) = self.target() {
            self.linked.entry.store(method.entry().0, Relaxed);
        }
    }
}
