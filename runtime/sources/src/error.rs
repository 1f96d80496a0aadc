//! What can go wrong while finding and opening sources.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no JDK 25 was found; install one (`make setup` does), or set JAOT_JDK to its folder")]
    NoJdk,
    #[error("JAOT_JDK is {}, which {problem}; set it to the folder of a JDK 25", home.display())]
    WrongJdk { home: PathBuf, problem: String },
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{} has no Main-Class in its manifest; name the main class and put the jar on the class path", jar.display())]
    NoMainClass { jar: PathBuf },
    #[error("the class path has more than {} entries", crate::MAX_ENTRIES)]
    TooManyEntries,
    #[error("the JDK has no module {0}")]
    NoModule(String),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
}

impl Error {
    pub(crate) fn reading(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Read { path: path.into(), cause }
    }

    #[cfg(feature = "build")]
    pub(crate) fn writing(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Write { path: path.into(), cause }
    }
}

pub(crate) fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}
