//! Selecting the method that a call reaches (JVMS 5.4.5, 5.4.6), and the tables that remember the choice.

use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use jaot_abi::call::Entry;
use jaot_abi::class::InterfaceSlot;
use jaot_classfile::{Member, Mutf8, access};

use super::Loader;
use crate::arena::Arena;
use crate::model::{Class, Method};
use crate::{Result, Throw, root, throw};

/// A virtual table, planned before its class exists. It has the methods that classes declare; those that only an
/// interface declares are found through the interface table.
pub(super) struct VirtualTable {
    /// For each slot, the index of the class's own method that fills it.
    own: Vec<Option<usize>>,
    /// For each of the class's methods, its slot.
    pub indices: Vec<u32>,
}

impl VirtualTable {
    pub fn plan<'m>(
        loader: &Loader,
        name: &Mutf8,
        class_access: u16,
        superclass: Option<&'static Class>,
        methods: impl Iterator<Item = (&'m Member<'static>, u32)>,
    ) -> Result<Self> {
        let inherited: Vec<&Method> = superclass
            .iter()
            .flat_map(|parent| (0..parent.vtable_length).map(|slot| parent.virtual_method(slot)))
            .collect();
        let mut by_hash: Vec<(u32, usize)> = inherited.iter().enumerate().map(|(slot, it)| (it.hash, slot)).collect();
        by_hash.sort_unstable();
        let mut table = Self { own: vec![None; inherited.len()], indices: Vec::new() };
        for (index, (method, hash)) in methods.enumerate() {
            let mut own_slot = None;
            let is_virtual = class_access & access::INTERFACE == 0
                && method.access & (access::STATIC | access::PRIVATE) == 0
                && !method.name.starts_with(b"<");
            let candidates = by_hash[by_hash.partition_point(|it| it.0 < hash)..].iter();
            for &(_, slot) in candidates.take_while(|it| is_virtual && it.0 == hash) {
                let (other, holder) = (inherited[slot], inherited[slot].holder());
                let is_visible = other.access & (access::PUBLIC | access::PROTECTED) != 0
                    || holder.loader() == loader && holder.name().package() == name.package();
                if !is_visible || other.name() != method.name || other.descriptor() != method.descriptor {
                    continue;
                }
                if other.access & access::FINAL != 0 {
                    let message = format!("class {} overrides final method {other:?}", name.dotted());
                    return Err(Throw::new(throw::INCOMPATIBLE_CLASS_CHANGE, message));
                }
                table.own[slot] = Some(index);
                own_slot.get_or_insert(slot as u32);
            }
            if is_virtual && own_slot.is_none() && class_access & access::FINAL == 0 {
                own_slot = Some(table.length());
                table.own.push(Some(index));
            }
            table.indices.push(own_slot.unwrap_or(Method::NOT_VIRTUAL));
        }
        Ok(table)
    }

    pub fn length(&self) -> u32 {
        self.own.len() as u32
    }

    pub fn fill(&self, class: &Class) {
        class.superclass().into_iter().for_each(|parent| Self::inherit(class, parent));
        for (slot, own) in (0..).zip(&self.own) {
            own.iter().for_each(|&index| class.set_virtual_method(slot, &class.methods()[index]));
        }
    }

    pub fn inherit(class: &Class, parent: &Class) {
        (0..parent.vtable_length).for_each(|slot| class.set_virtual_method(slot, parent.virtual_method(slot)));
    }
}

const SLOT_SIZE: usize = size_of::<InterfaceSlot>();

static FILLING: Mutex<()> = Mutex::new(());

fn table_word(slots: &[InterfaceSlot]) -> u64 {
    (((slots.len() - 1) * SLOT_SIZE) as u64) << 32 | slots.as_ptr() as u64
}

/// The table that every class starts with. Its only slot stays empty.
pub(super) fn empty_interface_table() -> u64 {
    table_word(std::slice::from_ref(&root().empty_interface_slot))
}

fn probe(slots: &[InterfaceSlot], method: &Method) -> impl Iterator<Item = usize> + use<> {
    let (first, length) = (method.interface_hash() as usize / SLOT_SIZE, slots.len());
    (0..length).map(move |step| (first + step) & (length - 1))
}

fn place(slots: &[InterfaceSlot], declared: &Method, entry: Entry) {
    let free = probe(slots, declared).map(|index| &slots[index]).find(|slot| slot.key.load(Relaxed) == 0);
    let free = free.expect("the table has room");
    free.entry.store(entry.0, Relaxed);
    free.key.store(declared.address(), Release);
}

impl Class {
    fn set_virtual_method(&self, slot: u32, method: &Method) {
        assert!(slot < self.vtable_length);
        // SAFETY: the slot is in the table, which is written only before the class is shared or while making an image.
        unsafe { self.vtable_slot(slot).write(method.entry()) };
    }

    /// Brings the tables up to date with the methods' code addresses.
    pub(crate) fn refresh_tables(&self) {
        (0..self.vtable_length).for_each(|slot| self.set_virtual_method(slot, self.virtual_method(slot)));
        for slot in self.interface_slots().iter().filter(|slot| slot.key.load(Relaxed) != 0) {
            // SAFETY: an occupied slot holds a method's entry.
            slot.entry.store(unsafe { Method::at(Entry(slot.entry.load(Relaxed)).method()) }.entry().0, Relaxed);
        }
    }

    #[inline]
    fn interface_slots(&self) -> &'static [InterfaceSlot] {
        let word = self.head.interface_table.load(Acquire);
        // SAFETY: the word comes from `table_word`.
        unsafe { std::slice::from_raw_parts(word as u32 as usize as *const _, (word >> 32) as usize / SLOT_SIZE + 1) }
    }

    /// What the interface table has for a method of an interface.
    #[inline]
    pub(crate) fn known_interface_entry(&self, declared: &Method) -> Option<Entry> {
        let slots = self.interface_slots();
        for slot in probe(slots, declared).map(|index| &slots[index]) {
            match slot.key.load(Acquire) {
                0 => break,
                key if key == declared.address() => return Some(Entry(slot.entry.load(Relaxed))),
                _ => {}
            }
        }
        None
    }

    /// The method that a virtual or interface call of `declared` reaches on an instance of this class. The choice for
    /// an interface's method is entered in the interface table.
    #[inline]
    pub fn select(&'static self, declared: &'static Method) -> Result<&'static Method> {
        if declared.vtable_index != Method::NOT_VIRTUAL {
            return Ok(self.virtual_method(declared.vtable_index));
        }
        match self.known_interface_entry(declared) {
            // SAFETY: an entry holds a method's address.
            Some(entry) => Ok(unsafe { Method::at(entry.method()) }),
            None if !declared.is_overridable() => Ok(declared),
            None => self.select_interface_method(declared).inspect(|selected| self.remember(declared, selected)),
        }
    }

    fn remember(&self, declared: &'static Method, selected: &Method) {
        let _filling = crate::lock(&FILLING);
        if self.known_interface_entry(declared).is_some() {
            return;
        }
        let slots = self.interface_slots();
        let occupied = slots.iter().filter(|slot| slot.key.load(Relaxed) != 0);
        let wanted = occupied.clone().count() + 1;
        let collides = probe(slots, declared).next().is_some_and(|home| slots[home].key.load(Relaxed) != 0);
        // Compiled code looks only at the first slot, so a sparser table is worth its memory up to a point.
        if wanted * 2 <= slots.len() && !(collides && slots.len() < wanted * 8) {
            return place(slots, declared, selected.entry());
        }
        let grown = Arena::of(self).list((0..slots.len() * 2).map(|_| InterfaceSlot::default()));
        for slot in occupied {
            // SAFETY: a key is a method's address.
            place(grown, unsafe { Method::at(slot.key.load(Relaxed)) }, Entry(slot.entry.load(Relaxed)));
        }
        place(grown, declared, selected.entry());
        self.head.interface_table.store(table_word(grown), Release);
    }

    /// Like [`Self::select`] for a method of an interface, leaving the table alone.
    pub fn select_interface_method(&'static self, declared: &'static Method) -> Result<&'static Method> {
        self.check_implements(declared.holder())?;
        let (name, descriptor) = (declared.name(), declared.descriptor());
        let mut in_classes = self.lineage().filter_map(|class| class.declared_method(name, descriptor));
        match in_classes.find(|method| !method.is_static() && !method.is_private()) {
            Some(method) if method.is_abstract() => Err(self.lacks(declared)),
            Some(method) if method.is_public() => Ok(method),
            Some(_) => {
                Err(Throw::new(throw::ILLEGAL_ACCESS, format!("'{}'", Method::describe(Some(self), name, descriptor))))
            }
            None => self.default_method(name, descriptor)?.ok_or_else(|| self.lacks(declared)),
        }
    }

    pub(crate) fn check_implements(&self, interface: &Class) -> Result<()> {
        if self.is_subtype_of(interface) {
            return Ok(());
        }
        let message = format!("Class {self} does not implement the requested interface {interface}");
        Err(Throw::new(throw::INCOMPATIBLE_CLASS_CHANGE, message))
    }

    /// The one maximally specific superinterface method that is not abstract.
    pub(super) fn default_method(&self, name: &Mutf8, descriptor: &Mutf8) -> Result<Option<&'static Method>> {
        let mut defaults = self.most_specific_interface_methods(name, descriptor);
        defaults.retain(|method| !method.is_abstract());
        if defaults.len() > 1 {
            let mut names: Vec<String> = defaults.iter().map(|it| format!("{}.{name}", it.holder().name())).collect();
            names.sort();
            let message = format!("Conflicting default methods: {}", names.join(" "));
            return Err(Throw::new(throw::INCOMPATIBLE_CLASS_CHANGE, message));
        }
        Ok(defaults.pop())
    }

    /// The error for calling `declared` on an instance of this class, which does not implement it.
    pub(crate) fn lacks(&self, declared: &Method) -> Throw {
        let (holder, signature) = (declared.holder(), Method::describe(None, declared.name(), declared.descriptor()));
        let modifier = if declared.is_abstract() { "abstract " } else { "" };
        let message = format!(
            "Receiver class {self} does not define or inherit an implementation of the resolved method \
             '{modifier}{signature}' of {} {holder}.",
            holder.noun()
        );
        Throw::new("java/lang/AbstractMethodError", message)
    }
}
