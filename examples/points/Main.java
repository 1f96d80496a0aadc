public class Main {
    public static void main(String[] args) {
        Point start = new Point(1, 2);
        Point step = new Point(3, 4);
        Point end = start.plus(step);
        System.out.println(start + " + " + step + " = " + end);
        System.out.println("Distance travelled: " + start.distanceTo(end));
    }
}
