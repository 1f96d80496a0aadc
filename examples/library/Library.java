import java.util.Arrays;

final class Library {
    private Book[] books = new Book[2];
    private int count;

    void add(Book book) {
        if (count == books.length) {
            books = Arrays.copyOf(books, 2 * count);
        }
        books[count++] = book;
    }

    /** Returns whether the book was on the shelf. */
    boolean lend(String title) {
        for (int i = 0; i < count; i++) {
            if (books[i].title.equals(title) && !books[i].onLoan) {
                books[i].onLoan = true;
                return true;
            }
        }
        return false;
    }

    void printCatalogue() {
        System.out.println("The library has " + count + " books:");
        for (int i = 0; i < count; i++) {
            System.out.println("  " + (i + 1) + ". " + books[i]);
        }
    }
}
