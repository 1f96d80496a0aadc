//! Classes that implement the standard invokedynamic bootstraps.
//!
//! For a lambda, a string concatenation, a record's method or a pattern switch, [`generate`] writes a class that does
//! what the call site would do once linked, so that the bootstrap method need not run. Each module mirrors one
//! bootstrap class of JDK 25.
//!
//! The VM defines the class as a hidden nestmate of the caller, and neither verifies it nor checks its accesses. The
//! code is therefore type-safe by construction: it casts wherever two descriptors differ. This crate sees no class but
//! the caller, so where a bootstrap method would refuse two unrelated types, the cast fails when it runs.

mod concat;
mod convert;
mod lambda;
mod record;
mod site;
mod switch;

use jaot_classfile::{Attributes, ConstantPool, Mutf8};

use site::Site;

/// The package-private static method of a generated class that has the call site's descriptor and stands in for it.
pub const LINK_METHOD: &str = "link$site";

/// The class that holds the call site.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub name: &'a Mutf8,
    pub pool: ConstantPool<'a, 'a>,
    pub attributes: Attributes<'a>,
}

/// A generated class. If resolving any of `classes` or `members` in the caller fails, or defining the class does, the
/// site must be linked through its bootstrap method instead, which then throws the right error.
pub struct SiteClass {
    pub bytes: Vec<u8>,
    /// The classes, array classes included, that linking the site resolves.
    pub classes: Vec<Vec<u8>>,
    /// The caller's pool indices of the fields and methods that linking the site resolves.
    pub members: Vec<u16>,
}

/// The class for the `InvokeDynamic` constant at `pool_index`, or `None` if only its bootstrap method can link it.
pub fn generate(caller: &Caller<'_>, pool_index: u16) -> Option<SiteClass> {
    let (mut site, bootstrap) = Site::read(*caller, pool_index)?;
    let parameters =
        bootstrap.descriptor.strip_prefix(b"(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;")?;
    let [class, name, parameters] = [&**bootstrap.class, bootstrap.name, parameters].map(str::from_utf8);
    let class = match (class.ok()?, name.ok()?, parameters.ok()?) {
        (lambda::FACTORY, "metafactory", lambda::PLAIN) => lambda::generate(&mut site, false),
        (lambda::FACTORY, "altMetafactory", WITH_ARRAY) => lambda::generate(&mut site, true),
        (concat::FACTORY, "makeConcat", concat::PLAIN) => concat::generate(&mut site, false),
        (concat::FACTORY, "makeConcatWithConstants", concat::WITH_RECIPE) => concat::generate(&mut site, true),
        (record::FACTORY, "bootstrap", record::PARAMETERS) => record::generate(&mut site),
        (switch::FACTORY, "typeSwitch", WITH_ARRAY) => switch::generate(&mut site, false),
        (switch::FACTORY, "enumSwitch", WITH_ARRAY) => switch::generate(&mut site, true),
        _ => None,
    }?;
    site.finish(class)
}

/// How the descriptor of a bootstrap method with any number of arguments goes on after the lookup and the name.
const WITH_ARRAY: &str = "Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;";

const OBJECT: &str = "java/lang/Object";
const STRING: &str = "java/lang/String";
