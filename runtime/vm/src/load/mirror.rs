//! The `java.lang.Class` object of each class, and the static fields that follow it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use jaot_classfile::{Kind, access};

use crate::arena::Arena;
use crate::model::Class;
use crate::{KnownField, Object, Result, known, root};

const CLASS: &str = "java/lang/Class";
static CLASS_LOADER: KnownField<Option<Object>> = KnownField::new(CLASS, "classLoader");
static MODULE: KnownField<Option<Object>> = KnownField::new(CLASS, "module");
static COMPONENT_TYPE: KnownField<Option<Object>> = KnownField::new(CLASS, "componentType");
static PROTECTION_DOMAIN: KnownField<Option<Object>> = KnownField::new(CLASS, "protectionDomain");
static MODIFIERS: KnownField<u16> = KnownField::new(CLASS, "modifiers");
static PRIMITIVE: KnownField<bool> = KnownField::new(CLASS, "primitive");

/// Loads the classes that mirrors are made of, and gives them and their supertypes theirs.
pub(crate) fn make_first_mirrors() -> Result<()> {
    known::CLASS.get();
    known::OBJECT.get().array_class()?;
    Class::primitive(Kind::Long).array_class()?;
    root().has_mirrors.store(true, Release);
    let newest_first: Vec<_> = root().classes.iter().collect();
    newest_first.into_iter().rev().try_for_each(|class| class.make_mirror(None))
}

impl Class {
    pub(super) fn make_mirror(&'static self, protection_domain: Option<Object>) -> Result<()> {
        if !root().has_mirrors.load(Acquire) {
            return Ok(());
        }
        let (mirror_class, layout) = (known::CLASS.get(), self.static_layout);
        let arrays = [known::OBJECT.get().array_class()?, Class::primitive(Kind::Long).array_class()?];
        let mirror_size = mirror_class.head.base_size as usize;
        let write_headers = |start: usize| {
            let references = start + mirror_size;
            // SAFETY: the block is zeroed and as large as these three objects.
            unsafe {
                Object::format(start, mirror_class, 0);
                if layout.references > 0 {
                    Object::format(references, arrays[0], layout.references);
                }
                if layout.words > 0 {
                    Object::format(references + layout.references_size(), arrays[1], layout.words);
                }
            }
        };
        let size = mirror_size + layout.references_size() + layout.words_size();
        let start = Arena::of(self).reserve_objects(size, write_headers)?;
        // SAFETY: its header was just written.
        let mirror = unsafe { Object::at(start) };
        self.statics.store((start + mirror_size) as u32, Relaxed);
        self.set_mirror(mirror);
        CLASS_LOADER.set(mirror, self.loader().object());
        COMPONENT_TYPE.set(mirror, self.component().map(Class::mirror));
        PROTECTION_DOMAIN.set(mirror, protection_domain);
        MODIFIERS.set(mirror, self.modifiers());
        PRIMITIVE.set(mirror, self.is_primitive());
        self.record_module();
        Ok(())
    }

    pub(crate) fn record_module(&self) {
        MODULE.set(self.mirror(), self.module().object());
    }

    /// What `Class.getModifiers` returns: for a nested class, the flags that its source had.
    fn modifiers(&self) -> u16 {
        if let Some(component) = self.component() {
            let visibility = access::PUBLIC | access::PROTECTED | access::PRIVATE;
            return component.modifiers() & visibility | access::FINAL | access::ABSTRACT;
        }
        let nested = self.pool().and_then(|pool| pool.own_inner_class());
        nested.map_or(self.access, |row| row.access) & !access::SUPER & 0x7fff
    }
}
