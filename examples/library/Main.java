public class Main {
    public static void main(String[] args) {
        Library library = new Library();
        library.add(new Book("Pride and Prejudice", "Jane Austen", 1813));
        library.add(new Book("Frankenstein", "Mary Shelley", 1818));
        library.add(new Book("Moby-Dick", "Herman Melville", 1851));

        for (String title : new String[] {"Frankenstein", "Frankenstein", "Dracula"}) {
            System.out.println(library.lend(title) ? "Lent " + title + "." : title + " is not available.");
        }
        library.printCatalogue();
    }
}
