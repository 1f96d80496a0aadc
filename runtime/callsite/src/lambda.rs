//! Lambdas and method references (`LambdaMetafactory` and `InnerClassLambdaMetafactory`).

use jaot_classfile::access::{BRIDGE, FINAL, PRIVATE, PUBLIC, STATIC};
use jaot_classfile::descriptor::class_name;
use jaot_classfile::instruction::{Invoke, Shuffle};
use jaot_classfile::write::{Assembler, ClassWriter};
use jaot_classfile::{Instruction as I, Kind, MemberRef, Mutf8, reference_kind};

use crate::convert::{box_primitive, convert, is_adaptable};
use crate::site::{Signature, Site};
use crate::{LINK_METHOD, OBJECT};

pub const FACTORY: &str = "java/lang/invoke/LambdaMetafactory";
pub const PLAIN: &str = "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;\
                         Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;";

const FLAG_SERIALIZABLE: i32 = 1;
const FLAG_MARKERS: i32 = 2;
const FLAG_BRIDGES: i32 = 4;

const INSTANCE_FIELD: &str = "LAMBDA_INSTANCE$";
const THIS: I<'_> = I::Load(Kind::Reference, 0);
const DUP: I<'_> = I::Shuffle(Shuffle::Dup);

struct Lambda<'s> {
    site: &'s Site<'s>,
    /// The types that the functional method has at this site.
    dynamic: Signature<'s>,
    reference_kind: u8,
    target: MemberRef<'s>,
    invoke: Invoke,
    /// The type of the target's method handle: a receiver comes first, and a constructor returns its class.
    handle: Signature<'s>,
}

pub fn generate(site: &mut Site<'_>, has_flags: bool) -> Option<ClassWriter> {
    let (erased, (reference_kind, target), dynamic) = (site.method_type()?, site.handle()?, site.method_type()?);
    let flags = if has_flags { site.integer()? } else { 0 };
    let mut interfaces = vec![site.signature.result.starts_with(b"L").then(|| class_name(site.signature.result))?];
    interfaces.extend(list(site, flags & FLAG_MARKERS != 0, Site::class)?);
    let mut methods = vec![erased];
    methods.extend(list(site, flags & FLAG_BRIDGES != 0, Site::method_type)?);

    let owner = match target.class.first()? {
        b'[' => target.class.to_vec(),
        _ => [b"L", &**target.class, b";"].concat(),
    };
    let mut handle: Signature<'_> = site.resolve_signature(target.descriptor)?;
    let is_constructor = reference_kind == reference_kind::NEW_INVOKE_SPECIAL;
    let invoke = match reference_kind {
        reference_kind::INVOKE_STATIC => Invoke::Static,
        reference_kind::INVOKE_VIRTUAL if !target.is_interface => Invoke::Virtual,
        reference_kind::INVOKE_INTERFACE if target.is_interface => Invoke::Interface,
        reference_kind::INVOKE_SPECIAL if target.class == site.caller.name => Invoke::Special,
        reference_kind::NEW_INVOKE_SPECIAL if target.name == "<init>" && handle.result == "V" => Invoke::Special,
        _ => return None,
    };
    if is_constructor {
        handle.result = Mutf8::from_bytes(&owner);
    } else if invoke != Invoke::Static {
        handle.parameters.insert(0, Mutf8::from_bytes(&owner));
    }
    if target.name.starts_with(b"<") != is_constructor || is_constructor && target.class.starts_with(b"[") {
        return None;
    }

    let mut class = site.start_class("$$Lambda");
    let lambda = Lambda { site, dynamic, reference_kind, target, invoke, handle };
    (lambda.is_valid() && methods.iter().all(|method| lambda.can_implement(method))).then_some(())?;
    lambda.write_construction(&mut class);
    for (position, method) in methods.iter().enumerate() {
        methods[..position].iter().all(|earlier| earlier.descriptor != method.descriptor).then_some(())?;
        let access = if position == 0 { PUBLIC } else { PUBLIC | BRIDGE };
        class.method(access, site.name, method.descriptor, |code| lambda.forward(code, method))?;
    }
    if flags & FLAG_SERIALIZABLE != 0 {
        // The serialized form names the class that declares the target, which is known only for a constructor and for
        // a body that a compiler generated.
        (is_constructor || target.class == site.caller.name && target.name.contains(&b'$')).then_some(())?;
        interfaces.push(Mutf8::new("java/io/Serializable"));
        class.method(PRIVATE | FINAL, "writeReplace", "()Ljava/lang/Object;", |code| lambda.replace(code, &methods[0]));
    }
    for (position, interface) in interfaces.iter().enumerate() {
        if !interfaces[..position].contains(interface) {
            class.interface(interface);
        }
    }
    Some(class)
}

/// Reads a count and that many arguments, if the list is present.
fn list<'a, T>(site: &mut Site<'a>, is_present: bool, read: fn(&mut Site<'a>) -> Option<T>) -> Option<Vec<T>> {
    let count = if is_present { u32::try_from(site.integer()?).ok()? } else { 0 };
    (0..count).map(|_| read(site)).collect()
}

fn field_name(position: usize) -> String {
    format!("arg${}", position + 1)
}

impl Lambda<'_> {
    fn captured(&self) -> &[&Mutf8] {
        &self.site.signature.parameters
    }

    fn is_constructor(&self) -> bool {
        self.reference_kind == reference_kind::NEW_INVOKE_SPECIAL
    }

    /// The checks of `AbstractValidatingLambdaMetafactory` that descriptors can answer.
    fn is_valid(&self) -> bool {
        let has_receiver = self.invoke != Invoke::Static && !self.is_constructor();
        let given = self.captured().iter().chain(&self.dynamic.parameters);
        let fits = |(position, (given, wanted)): (usize, (&&Mutf8, &&Mutf8))| match position {
            0 if has_receiver => Kind::of(given) == Kind::Reference,
            _ if position < self.captured().len() => given == wanted,
            _ => is_adaptable(given, wanted, true),
        };
        let name = self.site.name;
        ["", LINK_METHOD, "writeReplace"].into_iter().all(|reserved| name != reserved)
            && !name.iter().any(|byte| b".;[/<>".contains(byte))
            && given.clone().count() == self.handle.parameters.len()
            && given.zip(&self.handle.parameters).enumerate().all(fits)
            && (self.dynamic.result == "V" || is_adaptable(self.handle.result, self.dynamic.result, false))
    }

    fn can_implement(&self, method: &Signature<'_>) -> bool {
        let [declared, dynamic] = [method, &self.dynamic].map(|it| it.parameters.iter().map(|it| Kind::of(it)));
        declared.eq(dynamic) && is_adaptable(self.dynamic.result, method.result, true)
    }

    /// Writes the fields, the constructor and the method that stands in for the call site.
    fn write_construction(&self, class: &mut ClassWriter) {
        let (own_name, factory) = (self.site.own_name(), &self.site.signature);
        let constructor = [&factory.descriptor[..factory.descriptor.len() - factory.result.len()], b"V"].concat();
        let constructor = Mutf8::from_bytes(&constructor);
        for (position, descriptor) in self.captured().iter().enumerate() {
            class.field(PRIVATE | FINAL, &*field_name(position), descriptor);
        }
        class.method(PRIVATE, "<init>", constructor, |code| {
            code.max_stack = 3;
            code.emit(THIS).invoke(Invoke::Special, OBJECT, "<init>", "()V");
            for (position, (kind, slot)) in factory.variables(1).enumerate() {
                code.emit(THIS).emit(I::Load(kind, slot));
                code.field(I::PutField, own_name, &*field_name(position), self.captured()[position]);
            }
            code.emit(I::Return(Kind::Void));
        });
        let construct = |code: &mut Assembler<'_>| {
            code.max_stack = 2 + factory.slots();
            code.class(I::New, own_name).emit(DUP);
            for (kind, slot) in factory.variables(0) {
                code.emit(I::Load(kind, slot));
            }
            code.invoke(Invoke::Special, own_name, "<init>", constructor);
        };
        if self.captured().is_empty() {
            class.field(PRIVATE | STATIC | FINAL, INSTANCE_FIELD, factory.result);
            class.method(STATIC, "<clinit>", "()V", |code| {
                construct(code);
                code.field(I::PutStatic, own_name, INSTANCE_FIELD, factory.result).emit(I::Return(Kind::Void));
            });
        }
        class.method(STATIC, LINK_METHOD, factory.descriptor, |code| {
            if self.captured().is_empty() {
                code.field(I::GetStatic, own_name, INSTANCE_FIELD, factory.result).max_stack = 1;
            } else {
                construct(code);
            }
            code.emit(I::Return(Kind::Reference));
        });
    }

    fn load_captured(&self, code: &mut Assembler<'_>, position: usize) {
        code.emit(THIS).field(I::GetField, self.site.own_name(), &*field_name(position), self.captured()[position]);
    }

    /// The body of the functional method, or of a bridge to it.
    fn forward(&self, code: &mut Assembler<'_>, method: &Signature<'_>) -> Option<()> {
        code.max_stack = self.handle.slots() + 3;
        if self.is_constructor() {
            code.class(I::New, self.target.class).emit(DUP);
        }
        let mut wanted = self.handle.parameters.iter();
        for (position, captured) in self.captured().iter().enumerate() {
            self.load_captured(code, position);
            convert(code, captured, wanted.next()?)?;
        }
        for (position, (kind, slot)) in method.variables(1).enumerate() {
            code.emit(I::Load(kind, slot));
            convert(code, method.parameters[position], self.dynamic.parameters[position])?;
            convert(code, self.dynamic.parameters[position], wanted.next()?)?;
        }
        code.invoke_member(self.invoke, self.target);
        if method.result != "V" {
            convert(code, self.handle.result, method.result)?;
        }
        code.emit(I::Return(Kind::of(method.result)));
        Some(())
    }

    /// The body of `writeReplace`.
    fn replace(&self, code: &mut Assembler<'_>, erased: &Signature<'_>) {
        const SERIALIZED: &str = "java/lang/invoke/SerializedLambda";
        const CONSTRUCTOR: &str = "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;I\
            Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;[Ljava/lang/Object;)V";
        code.max_stack = 16;
        code.class(I::New, SERIALIZED).emit(DUP).class(I::Constant, self.site.caller.name);
        code.string(class_name(self.site.signature.result)).string(self.site.name).string(erased.descriptor);
        code.emit(I::Int(self.reference_kind.into()));
        code.string(self.target.class).string(self.target.name).string(self.target.descriptor);
        code.string(self.dynamic.descriptor);
        code.emit(I::Int(self.captured().len() as i32)).class(I::NewReferenceArray, OBJECT);
        for (position, captured) in self.captured().iter().enumerate() {
            code.emit(DUP).emit(I::Int(position as i32));
            self.load_captured(code, position);
            if Kind::of(captured) != Kind::Reference {
                box_primitive(code, Kind::of(captured));
            }
            code.emit(I::ArrayStore(Kind::Reference));
        }
        code.invoke(Invoke::Special, SERIALIZED, "<init>", CONSTRUCTOR).emit(I::Return(Kind::Reference));
    }
}
