//! Why a class is refused.

use std::fmt;

use jaot_classfile::{FormatError, Member, Mutf8};

pub(crate) const VERIFY_ERROR: &str = "java/lang/VerifyError";
pub(crate) const FORMAT_ERROR: &str = "java/lang/ClassFormatError";
pub(crate) const VERSION_ERROR: &str = "java/lang/UnsupportedClassVersionError";
pub(crate) const NOT_A_CLASS_ERROR: &str = "java/lang/NoClassDefFoundError";

/// A broken rule. It displays as the message for the Java error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    java_class: &'static str,
    problem: String,
    class: Option<String>,
    member: Option<String>,
    offset: Option<u32>,
}

impl Rejection {
    #[cold]
    pub(crate) fn new(java_class: &'static str, problem: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Details { java_class, problem: problem.to_string(), class: None, member: None, offset: None }))
    }

    /// The error that `java` throws, such as `java/lang/VerifyError`.
    pub fn java_class(&self) -> &'static str {
        self.0.java_class
    }

    pub(crate) fn in_class(mut self, name: &Mutf8) -> Self {
        self.0.class = Some(name.dotted());
        self
    }

    pub(crate) fn in_member(mut self, member: &Member<'_>, offset: Option<u32>) -> Self {
        let (kind, gap) = if member.descriptor.starts_with(b"(") { ("method", "") } else { ("field", " ") };
        self.0.member = Some(format!("{kind} {}{gap}{}", member.name, member.descriptor));
        self.0.offset = offset;
        self
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { problem, class, member, offset, .. } = &*self.0;
        f.write_str(problem)?;
        let Some(class) = class else { return Ok(()) };
        write!(f, " (class {class}")?;
        member.iter().try_for_each(|member| write!(f, ", {member}"))?;
        offset.iter().try_for_each(|offset| write!(f, ", offset {offset}"))?;
        f.write_str(")")
    }
}

impl std::error::Error for Rejection {}

/// Gives an error of [`jaot_classfile::ClassFile::parse`] its Java class.
impl From<FormatError> for Rejection {
    fn from(error: FormatError) -> Self {
        let java_class = if matches!(error, FormatError::Version { .. }) { VERSION_ERROR } else { FORMAT_ERROR };
        Self::new(java_class, format_args!("{error}"))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Failure<E> {
    #[error(transparent)]
    Rejected(#[from] Rejection),
    /// A class that verification needs could not be loaded.
    #[error(transparent)]
    Hierarchy(E),
}

/// Returns a rejection with this Java error and message.
macro_rules! reject {
    ($java_class:ident, $($message:tt)+) => {
        return Err($crate::Rejection::new($crate::rejection::$java_class, format_args!($($message)+)).into())
    };
}

/// Returns a `ClassFormatError` unless the condition holds.
macro_rules! well_formed {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::rejection::reject!(FORMAT_ERROR, $($message)+);
        }
    };
}

/// Returns a `VerifyError` unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::rejection::reject!(VERIFY_ERROR, $($message)+);
        }
    };
}

pub(crate) use {reject, require, well_formed};
