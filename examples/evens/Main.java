public class Main {
    public static void main(String[] args) {
        int limit = args.length > 0 ? Integer.parseInt(args[0]) : 20;
        for (long number = 0; number <= limit; number += 2) {
            System.out.println(number);
        }
    }
}
