//! Array classes (JVMS 5.3.3).

use std::sync::atomic::Ordering::{AcqRel, Acquire};

use jaot_abi::class::{DISPLAY_DEPTH, Shape, flag};
use jaot_abi::object::array_base;
use jaot_classfile::{Kind, Mutf8, access};

use super::define::{blank_class, finish_class, reserve_class};
use super::dispatch::VirtualTable;
use crate::arena::{Arena, Ptr, Span};
use crate::model::{Class, Origin, State};
use crate::{KnownClass, Result, known, root};

static ARRAY_INTERFACES: [KnownClass; 2] =
    [KnownClass::new("java/lang/Cloneable"), KnownClass::new("java/io/Serializable")];

impl Class {
    pub fn primitive(kind: Kind) -> &'static Class {
        root().primitives[kind as usize].get().expect("a primitive kind")
    }

    /// The class of arrays of this class, which must not be `void`.
    #[inline]
    pub fn array_class(&'static self) -> Result<&'static Class> {
        match self.head.array_class.load(Acquire) {
            0 => self.make_array_class(),
            // SAFETY: a non-zero value is a class's address.
            address => Ok(unsafe { Class::at(address) }),
        }
    }

    #[cold]
    fn make_array_class(&'static self) -> Result<&'static Class> {
        let (object, arena) = (known::OBJECT.get(), Arena::of(self));
        let parent = self.array_parent()?;
        let mut supertypes = vec![parent];
        supertypes.extend(ARRAY_INTERFACES.iter().map(KnownClass::get));
        for secondary in self.secondaries.get().iter().filter(|it| it.get() != self) {
            supertypes.push(secondary.get().array_class()?);
        }

        let name = Mutf8::from_bytes(arena.bytes(&[b"[", &self.descriptor()[..]].concat()));
        let mut class = blank_class(name, Origin::Array, self.loader(), Some(object));
        let shift = self.kind().size_shift();
        class.head.shape = if self.is_primitive() { Shape::PrimitiveArray } else { Shape::ReferenceArray };
        class.head.element_shift = shift as u8;
        class.head.base_size = array_base(shift) as u32;
        class.head.flags = flag::ARRAY | flag::ABSTRACT;
        class.head.component = self.address();
        class.access = self.access & access::PUBLIC | access::FINAL | access::ABSTRACT;
        class.module = self.module;
        class.interfaces = Span::new(arena.list(ARRAY_INTERFACES.iter().map(|it| Ptr::new(it.get()))));
        class.vtable_length = object.vtable_length;
        class.set_state(State::Initialized);

        let is_secondary = usize::from(self.head.depth) == DISPLAY_DEPTH;
        let class = finish_class(
            arena,
            reserve_class(arena, object.vtable_length),
            class,
            Some(parent),
            supertypes.into_iter(),
            is_secondary,
        );
        VirtualTable::inherit(class, object);
        class.make_mirror(None)?;
        if self.head.array_class.compare_exchange(0, class.address(), AcqRel, Acquire).is_ok() {
            arena.classes().push(class);
        }
        self.array_class()
    }

    /// The class whose display that of arrays of this class extends: arrays of the superclass, or `Object`.
    fn array_parent(&self) -> Result<&'static Class> {
        match (self.component(), self.superclass()) {
            (Some(component), _) => component.array_parent()?.array_class(),
            (None, Some(superclass)) => superclass.array_class(),
            (None, None) => Ok(known::OBJECT.get()),
        }
    }
}
