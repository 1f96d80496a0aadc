//! Filling in the objects that natives return their results in.

/// Sets fields that the named class declares, on an instance of it.
macro_rules! set_fields {
    ($object:expr, $class:literal { $($field:ident: $type:ty = $value:expr),* $(,)? }) => {$({
        static FIELD: jaot_vm::KnownField<$type> = jaot_vm::KnownField::new($class, stringify!($field));
        FIELD.set($object, $value);
    })*};
}
