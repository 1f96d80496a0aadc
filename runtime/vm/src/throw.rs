//! Java exceptions as Rust errors.

use std::fmt;
use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;

use jaot_classfile::FormatError;

use crate::known::{construct, jdk_class};
use crate::{Class, Handle, KnownClass, KnownField, Object, Thread, args, backtrace, fatal, root, string};

pub const ARRAY_INDEX_OUT_OF_BOUNDS: &str = "java/lang/ArrayIndexOutOfBoundsException";
pub const ARRAY_STORE: &str = "java/lang/ArrayStoreException";
pub const CLASS_FORMAT: &str = "java/lang/ClassFormatError";
pub const CLASS_NOT_FOUND: &str = "java/lang/ClassNotFoundException";
pub const ILLEGAL_ACCESS: &str = "java/lang/IllegalAccessError";
pub const ILLEGAL_ARGUMENT: &str = "java/lang/IllegalArgumentException";
pub const INCOMPATIBLE_CLASS_CHANGE: &str = "java/lang/IncompatibleClassChangeError";
pub const INTERNAL: &str = "java/lang/InternalError";
pub const IO: &str = "java/io/IOException";
pub const LINKAGE: &str = "java/lang/LinkageError";
pub const NEGATIVE_ARRAY_SIZE: &str = "java/lang/NegativeArraySizeException";
pub const NO_CLASS_DEF_FOUND: &str = "java/lang/NoClassDefFoundError";
pub const NO_SUCH_METHOD: &str = "java/lang/NoSuchMethodError";
pub const NULL_POINTER: &str = "java/lang/NullPointerException";
pub const OUT_OF_MEMORY: &str = "java/lang/OutOfMemoryError";
pub const UNSUPPORTED_CLASS_VERSION: &str = "java/lang/UnsupportedClassVersionError";
pub const VERIFY: &str = "java/lang/VerifyError";

static MESSAGE: KnownField<Option<Object>> = KnownField::new("java/lang/Throwable", "detailMessage");
static CAUSE: KnownField<Option<Object>> = KnownField::new("java/lang/Throwable", "cause");
static STACK_OVERFLOW_ERROR: KnownClass = KnownClass::new("java/lang/StackOverflowError");
static OUT_OF_MEMORY_ERROR: KnownClass = KnownClass::new(OUT_OF_MEMORY);

const HEAP_IS_FULL: &str = "Java heap space";

pub type Result<T> = std::result::Result<T, Throw>;

/// An exception on its way up. It is either an [`Object`], and may be kept only where one may, or the description of
/// one that is made when Java code needs it. The builder, which runs no Java code, sees only descriptions.
pub struct Throw(NonZeroUsize);

/// The low bit of a `Throw` that is a `Box<Description>`.
const DESCRIBED: usize = 1;

struct Description {
    class: &'static str,
    message: Option<String>,
    cause: Option<Throw>,
}

impl Throw {
    /// An exception of a JDK class that has a constructor from a `String`.
    #[cold]
    pub fn new(class: &'static str, message: impl fmt::Display) -> Self {
        Self::described(Description { class, message: Some(message.to_string()), cause: None })
    }

    /// An exception with no message.
    #[cold]
    pub fn bare(class: &'static str) -> Self {
        Self::described(Description { class, message: None, cause: None })
    }

    fn described(description: Description) -> Self {
        Self(NonZeroUsize::MIN | Box::into_raw(Box::new(description)) as usize)
    }

    fn as_object(&self) -> std::result::Result<Object, *mut Description> {
        match self.0.get() {
            // SAFETY: an untagged word came from an object.
            word if word & DESCRIBED == 0 => Ok(unsafe { Object::at(word) }),
            word => Err((word - DESCRIBED) as *mut Description),
        }
    }

    fn description(&self) -> Option<&Description> {
        // SAFETY: this value owns the box.
        self.as_object().err().map(|description| unsafe { &*description })
    }

    fn into_parts(self) -> std::result::Result<Object, Description> {
        // SAFETY: this value owned the box, and is not dropped.
        ManuallyDrop::new(self).as_object().map_err(|description| *unsafe { Box::from_raw(description) })
    }

    pub fn caused_by(self, cause: Throw) -> Self {
        match self.into_parts() {
            Err(description) if cause.description().is_some() => {
                Self::described(Description { cause: Some(cause), ..description })
            }
            parts => {
                let exception = parts.unwrap_or_else(Description::make);
                CAUSE.set(exception, Some(cause.into_object()));
                exception.into()
            }
        }
    }

    pub fn class(&self) -> &'static Class {
        self.as_object().map_or_else(|_| jdk_class(self.description().expect("not an object").class), Object::class)
    }

    pub fn is_instance_of(&self, class: &Class) -> bool {
        self.class().is_subtype_of(class)
    }

    /// The exception, or the error that making it raised.
    pub fn into_object(self) -> Object {
        self.into_parts().unwrap_or_else(Description::make)
    }

    #[cold]
    pub fn null_pointer() -> Self {
        Self::bare(NULL_POINTER)
    }

    #[cold]
    pub fn out_of_memory(message: &str) -> Self {
        Self::new(OUT_OF_MEMORY, message)
    }

    #[cold]
    pub fn index_out_of_bounds(index: i32, length: i32) -> Self {
        Self::new(ARRAY_INDEX_OUT_OF_BOUNDS, format_args!("Index {index} out of bounds for length {length}"))
    }

    #[cold]
    pub fn division_by_zero() -> Self {
        Self::new("java/lang/ArithmeticException", "/ by zero")
    }

    #[cold]
    pub fn class_cast(from: &Class, to: &Class) -> Self {
        let message = format!("class {from} cannot be cast to class {to} ({})", from.describe_places(to));
        Self::new("java/lang/ClassCastException", message)
    }

    #[cold]
    pub fn array_store(value: &Class) -> Self {
        Self::new(ARRAY_STORE, value)
    }

    /// There is no room to run a constructor, so none runs.
    #[cold]
    pub(crate) fn stack_overflow() -> Self {
        unconstructed(STACK_OVERFLOW_ERROR.get(), None).map_or_else(|error| error, Self::from)
    }

    /// A fresh error if there is room for one without collecting again.
    #[cold]
    pub(crate) fn heap_is_full(thread: &Thread) -> Self {
        let fresh = thread.without_collecting(|| unconstructed(OUT_OF_MEMORY_ERROR.get(), Some(HEAP_IS_FULL)));
        let last_resort =
            || root().last_resort_error.get().and_then(Handle::get).unwrap_or_else(|| fatal("the heap is too small"));
        fresh.and_then(Result::ok).unwrap_or_else(last_resort).into()
    }
}

fn unconstructed(class: &'static Class, message: Option<&str>) -> Result<Object> {
    let error = Object::new(class)?;
    MESSAGE.set(error, message.map(string::new).transpose()?);
    backtrace::fill(error)?;
    Ok(error)
}

/// Makes ready the errors that must be thrown when no Java code can run.
pub fn prepare_errors() -> Result<()> {
    STACK_OVERFLOW_ERROR.get().initialize()?;
    root().last_resort_error.set(Handle::new(Some(unconstructed(OUT_OF_MEMORY_ERROR.get(), Some(HEAP_IS_FULL))?))?);
    Ok(())
}

impl Description {
    fn make(self) -> Object {
        let Self { class, message, cause } = self;
        let made = || {
            let constructor = |descriptor| {
                let found = jdk_class(class).declared_method("<init>", descriptor);
                found.unwrap_or_else(|| fatal(format_args!("{class} has no constructor {descriptor}")))
            };
            let exception = match message {
                Some(message) => construct(constructor("(Ljava/lang/String;)V"), args![string::new(&message)?])?,
                None => construct(constructor("()V"), args![])?,
            };
            if let Some(cause) = cause {
                CAUSE.set(exception, Some(cause.into_object()));
            }
            Ok(exception)
        };
        made().unwrap_or_else(Throw::into_object)
    }
}

impl Drop for Throw {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        fn free(throw: Throw) {
            drop(throw.into_parts());
        }
        if self.0.get() & DESCRIBED != 0 {
            free(Self(self.0));
        }
    }
}

impl From<Object> for Throw {
    fn from(exception: Object) -> Self {
        Self(NonZeroUsize::new(exception.address()).expect("not null"))
    }
}

impl From<FormatError> for Throw {
    fn from(error: FormatError) -> Self {
        Self::new(CLASS_FORMAT, error)
    }
}

/// The class and the message, without running Java code.
impl fmt::Display for Throw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (class, message) = match (self.as_object(), self.description()) {
            (Ok(object), _) => (object.class().java_name(), MESSAGE.get(object).map(string::to_rust)),
            (_, described) => described.map(|it| (it.class.replace('/', "."), it.message.clone())).unwrap_or_default(),
        };
        f.write_str(&class)?;
        message.map_or(Ok(()), |message| write!(f, ": {message}"))
    }
}

/// With the causes and stack traces, for failures that come before the JDK can print them.
impl fmt::Debug for Throw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")?;
        let Ok(exception) = self.as_object() else { return Ok(()) };
        backtrace::of(exception).into_iter().try_for_each(|frame| write!(f, "\n\tat {frame}"))?;
        let cause = CAUSE.get(exception).filter(|&cause| cause != exception);
        cause.map_or(Ok(()), |cause| write!(f, "\nCaused by: {:?}", Self::from(cause)))
    }
}

impl std::error::Error for Throw {}
