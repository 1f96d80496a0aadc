//! What signals print where that cannot equal the output of `java`.

use jaot_tests::{Program, Way};

const QUITTING: &str = r#"
public class Quitting {
    public static void main(String[] args) throws Exception {
        Thread.ofPlatform().daemon().name("idler").start(java.util.concurrent.locks.LockSupport::park);
        new ProcessBuilder("sh", "-c", "kill -QUIT " + ProcessHandle.current().pid()).start().waitFor();
        // Signals are dispatched in the order of their numbers, so this one comes after the dump.
        var handled = new java.util.concurrent.Semaphore(0);
        sun.misc.Signal.handle(new sun.misc.Signal("USR1"), signal -> handled.release());
        sun.misc.Signal.raise(new sun.misc.Signal("USR1"));
        handled.acquire();
        System.out.println("still running");
    }
}"#;

#[test]
fn quit_prints_the_threads_and_goes_on() {
    let program = Program::new("Quitting");
    std::fs::write(program.path("Quitting.java"), QUITTING).unwrap();
    program.compile(&program.path("Quitting.java"));
    let printed = String::from_utf8(program.run(Way::Interpreted).stdout).unwrap();
    assert!(printed.starts_with("Full thread dump") && printed.ends_with("still running\n"), "{printed}");
    assert!(printed.contains("\"idler\"") && printed.contains("Quitting.main(Quitting.java:"), "{printed}");
}
