//! What is known of a value: a range, and for a reference its class.

use crate::{ClassId, Storage, Type, World};

/// A reference's range is that of "is not null".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Knowledge {
    pub low: i64,
    pub high: i64,
    /// A supertype of the object, if there is an object. An interface here has been checked, not merely declared.
    pub class: Option<ClassId>,
    /// `class` is the object's own.
    pub exact: bool,
}

impl Knowledge {
    pub const NULL: Self = Self::range(0, 0);
    pub const NOT_NULL: Self = Self::range(1, 1);
    pub const LENGTH: Self = Self::range(0, i32::MAX as i64);

    pub const fn range(low: i64, high: i64) -> Self {
        Self { low, high, class: None, exact: false }
    }

    pub const fn any(ty: Type) -> Self {
        match ty {
            Type::Bool | Type::Ref => Self::range(0, 1),
            Type::I32 => Self::range(i32::MIN as i64, i32::MAX as i64),
            _ => Self::range(i64::MIN, i64::MAX),
        }
    }

    pub fn stored_as(storage: Storage) -> Self {
        match storage {
            Storage::I8 => Self::range(i8::MIN.into(), i8::MAX.into()),
            Storage::U8 => Self::range(0, u8::MAX.into()),
            Storage::I16 => Self::range(i16::MIN.into(), i16::MAX.into()),
            Storage::U16 => Self::range(0, u16::MAX.into()),
            other => Self::any(other.value_type()),
        }
    }

    /// Null, or an instance of the class.
    pub fn instance(class: ClassId, world: &dyn World) -> Self {
        Self { class: Some(class), exact: world.class(class).is_final, ..Self::any(Type::Ref) }
    }

    /// An object of just this class.
    pub fn exactly(class: ClassId) -> Self {
        Self { class: Some(class), exact: true, ..Self::NOT_NULL }
    }

    pub fn not_null(self) -> Self {
        Self { low: 1, high: 1, ..self }
    }

    pub fn is_null(self) -> bool {
        self.high == 0
    }

    pub fn is_not_null(self) -> bool {
        self.low == 1
    }

    pub fn single(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn exact_class(self) -> Option<ClassId> {
        self.class.filter(|_| self.exact)
    }

    pub fn within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    /// What follows if both hold. A contradiction, which only dead code can have, changes nothing.
    pub fn and(self, other: Self, world: &dyn World) -> Self {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        if low > high {
            return self;
        }
        let other_is_closer = match (self.class, other.class) {
            (_, None) => false,
            (None, _) => true,
            _ if self.exact || other.exact => !self.exact,
            (Some(own), Some(new)) => {
                own != new
                    && (world.is_subtype(new, own) || world.class(own).is_interface && !world.is_subtype(own, new))
            }
        };
        Self { low, high, ..if other_is_closer { other } else { self } }
    }

    /// What follows if either holds.
    pub fn or(self, other: Self, world: &dyn World) -> Self {
        let range = Self::range(self.low.min(other.low), self.high.max(other.high));
        let (class, exact) = match (self.class, other.class) {
            _ if self.is_null() => (other.class, other.exact),
            _ if other.is_null() => (self.class, self.exact),
            (Some(a), Some(b)) if a == b => (Some(a), self.exact && other.exact),
            (Some(a), Some(b)) if world.is_subtype(a, b) => (Some(b), false),
            (Some(a), Some(b)) => {
                let mut supertypes = std::iter::successors(Some(a), |&class| world.class(class).superclass);
                (supertypes.find(|&class| world.is_subtype(b, class)), false)
            }
            _ => (None, false),
        };
        Self { class, exact, ..range }
    }

    /// Whether the object, supposing that there is one, is an instance of `target`.
    pub fn is_instance(self, target: ClassId, world: &dyn World) -> Option<bool> {
        let wanted = world.class(target);
        if wanted.superclass.is_none() && !wanted.is_interface && wanted.depth == 0 && !wanted.is_final {
            return Some(true);
        }
        let class = self.class?;
        if world.is_subtype(class, target) {
            return Some(true);
        }
        let known = world.class(class);
        let may_overlap = |info: crate::ClassInfo| info.is_interface || info.component.is_some();
        let open = !wanted.is_final && (may_overlap(known) || may_overlap(wanted));
        (self.exact || !open && !world.is_subtype(target, class)).then_some(false)
    }
}
