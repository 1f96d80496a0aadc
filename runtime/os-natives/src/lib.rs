//! The JDK's native methods that concern the operating system.
