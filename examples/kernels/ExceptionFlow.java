// Exercises throwing, wrapping and catching exceptions, with and without stack traces, as ordinary control flow.
import java.util.SplittableRandom;

public final class ExceptionFlow {
    private static final int REQUESTS = 250_000;

    @SuppressWarnings("serial")
    private static final class RejectedException extends Exception {
        final int code;

        RejectedException(int code, Throwable cause) {
            super("rejected with code " + code, cause);
            this.code = code;
        }
    }

    @SuppressWarnings("serial")
    private static final class Found extends RuntimeException {
        final int position;

        Found(int position) {
            super(null, null, false, false);
            this.position = position;
        }
    }

    private final int[] accounts;
    private long audit;

    private final class Transaction implements AutoCloseable {
        int amount;

        @Override
        public void close() {
            audit = audit * 31 + amount;
        }
    }

    private ExceptionFlow(int[] accounts) {
        this.accounts = accounts;
    }

    private void search(int low, int high, int wanted) {
        if (low < high) {
            int middle = (low + high) >>> 1;
            if (accounts[middle] == wanted) {
                throw new Found(middle);
            }
            if (accounts[middle] < wanted) {
                search(middle + 1, high, wanted);
            } else {
                search(low, middle, wanted);
            }
        }
    }

    private int handle(String amount, int account, int instalments) throws RejectedException {
        try (Transaction transaction = new Transaction()) {
            transaction.amount = Integer.parseInt(amount) / instalments;
            search(0, accounts.length, accounts[account] + (transaction.amount & 1));
            return transaction.amount;
        } catch (Found found) {
            return -found.position;
        } catch (NumberFormatException e) {
            throw new RejectedException(400 + amount.length(), e);
        } catch (ArithmeticException | ArrayIndexOutOfBoundsException e) {
            return e instanceof ArithmeticException ? 1 : 2;
        }
    }

    public static long run(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        ExceptionFlow service = new ExceptionFlow(random.ints(100, 0, 100_000).sorted().toArray());
        long checksum = 0;
        for (int i = 0; i < REQUESTS; i++) {
            String amount = random.nextInt(100_000) + (random.nextInt(12) == 0 ? " EUR" : "");
            try {
                checksum += service.handle(amount, random.nextInt(108), random.nextInt(12));
            } catch (RejectedException e) {
                checksum += e.code + e.getMessage().length();
            } finally {
                checksum *= 31;
            }
        }
        return checksum + service.audit;
    }

    public static void main(String[] args) throws Exception { Harness.measure(args, ExceptionFlow::run); }
}
