public class Main {
    private static final int THREADS = 4;
    private static final int RANGE = 250_000;

    private static int total;

    public static void main(String[] args) throws InterruptedException {
        Thread[] threads = new Thread[THREADS];
        int[] counts = new int[THREADS];
        for (int i = 0; i < THREADS; i++) {
            int part = i;
            threads[i] = new Thread(() -> {
                counts[part] = countPrimes(part * RANGE, (part + 1) * RANGE);
                addToTotal(counts[part]);
            }, "worker-" + i);
            threads[i].start();
        }
        for (int i = 0; i < THREADS; i++) {
            threads[i].join();
            System.out.println(threads[i].getName() + " found " + counts[i] + " primes");
        }
        System.out.println("There are " + total + " primes below " + THREADS * RANGE);
    }

    private static synchronized void addToTotal(int count) {
        total += count;
    }

    private static int countPrimes(int from, int to) {
        int count = 0;
        for (int number = from; number < to; number++) {
            if (isPrime(number)) {
                count++;
            }
        }
        return count;
    }

    private static boolean isPrime(int number) {
        for (int divisor = 2; divisor * divisor <= number; divisor++) {
            if (number % divisor == 0) {
                return false;
            }
        }
        return number >= 2;
    }
}
