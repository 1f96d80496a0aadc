final class Book {
    final String title;
    final String author;
    final int year;
    boolean onLoan;

    Book(String title, String author, int year) {
        this.title = title;
        this.author = author;
        this.year = year;
    }

    @Override
    public String toString() {
        return title + " by " + author + " (" + year + ")" + (onLoan ? ", on loan" : "");
    }
}
