//! The JDK's native methods that concern the virtual machine.
