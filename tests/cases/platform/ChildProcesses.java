// Starting processes: streams, directories, scripts, failures, signals and handles.
import java.io.File;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.Callable;

public class ChildProcesses {
    static void show(String what, Callable<Object> action) {
        try {
            System.out.println(what + ": " + action.call());
        } catch (Exception e) {
            System.out.println(what + ": " + e);
        }
    }

    static String run(ProcessBuilder builder) throws Exception {
        Process process = builder.start();
        process.getOutputStream().close();
        return process.inputReader().lines().toList() + " " + process.errorReader().lines().toList() + " " + process.waitFor();
    }

    static ProcessBuilder shell(String script) {
        return new ProcessBuilder("sh", "-c", script);
    }

    public static void main(String[] args) throws Exception {
        show("streams", () -> run(shell("echo out; echo err >&2; exit 3")));
        show("merged", () -> run(shell("echo out; echo err >&2").redirectErrorStream(true)));
        show("inherited", () -> run(shell("echo direct").inheritIO()));
        show("arguments", () -> run(new ProcessBuilder("printf", "<%s>", "", "a b", "")));
        show("directory", () -> run(new ProcessBuilder("pwd").directory(new File("/proc"))));
        show("killed", () -> run(shell("kill -USR1 $$")));
        show("broken pipe", () -> run(shell("kill -PIPE $$")));
        var bare = new ProcessBuilder("env");
        bare.environment().clear();
        show("no variables", () -> run(bare));
        bare.environment().put("PATH", "/nowhere");
        show("the parent's path", () -> run(bare));
        for (String name : List.of("", "no-such-program", "/etc/passwd", "/")) {
            show("failure", () -> run(new ProcessBuilder(name)));
        }
        show("no directory", () -> run(new ProcessBuilder("true").directory(new File("/no/such"))));

        Path script = Files.writeString(Files.createTempFile("script", ""), "echo no first line $1");
        script.toFile().setExecutable(true);
        try (var open = Files.newInputStream(script)) {
            show("script", () -> run(new ProcessBuilder(script.toString(), "x")));
            show("descriptors", () -> run(new ProcessBuilder("ls", "/proc/self/fd")));
        }
        var pipeline = ProcessBuilder.startPipeline(
                List.of(new ProcessBuilder("cat").redirectInput(script.toFile()), new ProcessBuilder("wc", "-w")));
        show("pipeline", pipeline.getLast().inputReader()::readLine);
        pipeline.getFirst().waitFor();
        pipeline.getLast().waitFor();
        Files.delete(script);

        for (boolean forcibly : new boolean[] {false, true}) {
            Process child = new ProcessBuilder("cat", "-u", "-").start();
            child.getOutputStream().write('\n');
            child.getOutputStream().flush();
            child.getInputStream().read();
            var info = child.info();
            show("info", () -> List.of(info.command(), info.commandLine(), List.of(info.arguments().get()), info.user()));
            show("family", () -> child.toHandle().parent().get().equals(ProcessHandle.current()) + " "
                    + ProcessHandle.current().children().toList().equals(List.of(child.toHandle())));
            show("ended", () -> (forcibly ? child.toHandle().destroyForcibly() : child.toHandle().destroy()) + " "
                    + child.onExit().get().exitValue() + " " + child.toHandle().isAlive() + " " + child.info().command());
        }
    }
}
