//! What jaot changes in the JDK's class library.
