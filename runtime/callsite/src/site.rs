//! Reads a call site's static arguments, and notes what resolving them would load.

use jaot_classfile::write::ClassWriter;
use jaot_classfile::{Constant, Kind, MemberRef, MethodDescriptor, Mutf8, access, descriptor, reference_kind};

use crate::{Caller, OBJECT, SiteClass};

/// A method type.
#[derive(Clone)]
pub struct Signature<'a> {
    pub descriptor: &'a Mutf8,
    pub parameters: Vec<&'a Mutf8>,
    pub result: &'a Mutf8,
}

impl<'a> Signature<'a> {
    fn parse(descriptor: &'a Mutf8) -> Option<Self> {
        let parsed = MethodDescriptor::parse(descriptor).ok()?;
        // A method handle to a constructor with these parameters must fit in 255 slots.
        (parsed.parameter_slots() <= 253).then_some(())?;
        Some(Self { descriptor, parameters: parsed.parameters().collect(), result: parsed.result })
    }

    pub fn slots(&self) -> u16 {
        self.parameters.iter().map(|parameter| Kind::of(parameter).slots()).sum()
    }

    /// Each parameter's kind and local variable, when the first is in `first_slot`.
    pub fn variables(&self, first_slot: u16) -> impl Iterator<Item = (Kind, u16)> {
        self.parameters.iter().scan(first_slot, |next, parameter| {
            let kind = Kind::of(parameter);
            Some((kind, std::mem::replace(next, *next + kind.slots())))
        })
    }
}

pub struct Site<'a> {
    pub caller: Caller<'a>,
    pub name: &'a Mutf8,
    pub signature: Signature<'a>,
    /// The pool indices of the static arguments that have not been read yet.
    pub arguments: std::vec::IntoIter<u16>,
    own_name: Vec<u8>,
    classes: Vec<Vec<u8>>,
    members: Vec<u16>,
}

impl<'a> Site<'a> {
    /// The site and its bootstrap method.
    pub fn read(caller: Caller<'a>, index: u16) -> Option<(Self, MemberRef<'a>)> {
        let Constant::InvokeDynamic { bootstrap, .. } = caller.pool.get(index) else { return None };
        let bootstrap = caller.attributes.bootstrap_method(caller.pool, bootstrap)?;
        let (name, descriptor) = caller.pool.name_and_type(index).ok()?;
        let (own_name, classes, members) = Default::default();
        let (signature, arguments) = (Signature::parse(descriptor)?, bootstrap.arguments.into_iter());
        let mut site = Self { caller, name, signature, arguments, own_name, classes, members };
        site.resolve_signature(descriptor)?;
        let method = site.static_method(bootstrap.handle).filter(|method| !method.is_interface)?;
        Some((site, method))
    }

    /// The static method of the handle at `index`.
    pub fn static_method(&self, index: u16) -> Option<MemberRef<'a>> {
        let Constant::MethodHandle { kind: reference_kind::INVOKE_STATIC, member } = self.caller.pool.get(index) else {
            return None;
        };
        self.caller.pool.member(member).ok()
    }

    pub fn resolve_class(&mut self, name: &[u8]) {
        if !self.classes.iter().any(|class| class == name) {
            self.classes.push(name.to_vec());
        }
    }

    pub fn resolve_type(&mut self, descriptor: &Mutf8) {
        if Kind::of(descriptor) == Kind::Reference {
            self.resolve_class(descriptor::class_name(descriptor));
        }
    }

    pub fn resolve_signature(&mut self, descriptor: &'a Mutf8) -> Option<Signature<'a>> {
        let signature = Signature::parse(descriptor)?;
        signature.parameters.iter().chain([&signature.result]).for_each(|it| self.resolve_type(it));
        Some(signature)
    }

    fn next(&mut self) -> Option<Constant<'a>> {
        Some(self.caller.pool.get(self.arguments.next()?))
    }

    pub fn integer(&mut self) -> Option<i32> {
        let Constant::Integer(value) = self.next()? else { return None };
        Some(value)
    }

    pub fn string_at(&self, index: u16) -> Option<&'a Mutf8> {
        let Constant::String { text } = self.caller.pool.get(index) else { return None };
        self.caller.pool.utf8(text).ok()
    }

    pub fn string(&mut self) -> Option<&'a Mutf8> {
        self.arguments.next().and_then(|index| self.string_at(index))
    }

    pub fn class(&mut self) -> Option<&'a Mutf8> {
        let name = self.caller.pool.class_name(self.arguments.next()?).ok()?;
        self.resolve_class(name);
        Some(name)
    }

    pub fn method_type(&mut self) -> Option<Signature<'a>> {
        let Constant::MethodType { descriptor } = self.next()? else { return None };
        self.resolve_signature(self.caller.pool.utf8(descriptor).ok()?)
    }

    /// A method handle's reference kind and member.
    pub fn handle(&mut self) -> Option<(u8, MemberRef<'a>)> {
        let Constant::MethodHandle { kind, member: index } = self.next()? else { return None };
        let member = self.caller.pool.member(index).ok()?;
        self.resolve_class(member.class);
        self.members.push(index);
        Some((kind, member))
    }

    /// Starts the generated class, whose name is the caller's with `suffix`.
    pub fn start_class(&mut self, suffix: &str) -> ClassWriter {
        self.own_name = [self.caller.name, suffix.as_bytes()].concat();
        ClassWriter::new(access::FINAL | access::SUPER | access::SYNTHETIC, self.own_name(), OBJECT)
    }

    pub fn own_name(&self) -> &Mutf8 {
        Mutf8::from_bytes(&self.own_name)
    }

    pub fn finish(self, class: ClassWriter) -> Option<SiteClass> {
        // Inside the generated class its name means itself, and would hide another class of that name.
        let is_hidden = |name: &Vec<u8>| name.strip_suffix(b";").unwrap_or(name).ends_with(&self.own_name);
        if self.arguments.len() > 0 || self.classes.iter().any(is_hidden) {
            return None;
        }
        Some(SiteClass { bytes: class.finish()?, classes: self.classes, members: self.members })
    }
}
