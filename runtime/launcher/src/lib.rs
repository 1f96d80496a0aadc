//! Starts the VM and runs a program's main method.
