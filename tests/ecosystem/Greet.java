// A command whose options picocli finds, converts and sets through annotations and reflection.
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "greet", mixinStandardHelpOptions = true, description = "Greets each name.")
public class Greet implements Callable<Integer> {
    enum Tone { QUIET, LOUD }

    @Option(names = {"-t", "--tone"}, description = "One of ${COMPLETION-CANDIDATES}.")
    private Tone tone = Tone.QUIET;

    @Option(names = "--on", required = true)
    private LocalDate date;

    @Parameters(arity = "1..*")
    private List<String> names;

    @Override
    public Integer call() {
        System.out.println(tone + " " + date.getDayOfWeek() + " " + names);
        return names.size();
    }

    public static void main(String[] args) {
        new CommandLine(new Greet()).execute("--help");
        System.exit(new CommandLine(new Greet()).execute("-t", "LOUD", "--on=2024-02-29", "north", "south"));
    }
}
