// Enums, givens, lazy values, futures and the collections.
import scala.concurrent.ExecutionContext.Implicits.global
import scala.concurrent.duration.*
import scala.concurrent.{Await, Future}

enum Shape:
  case Square(side: Int)
  case Box(width: Int, height: Int)

trait Area[T]:
  extension (value: T) def area: Int

given Area[Shape] with
  extension (shape: Shape)
    def area: Int = shape match
      case Shape.Square(side)       => side * side
      case Shape.Box(width, height) => width * height

object Shapes:
  lazy val fibonacci: LazyList[BigInt] = BigInt(0) #:: BigInt(1) #:: fibonacci.zip(fibonacci.tail).map(_ + _)

  def main(args: Array[String]): Unit =
    val shapes = (1 to 9).map(n => if n % 2 == 0 then Shape.Square(n) else Shape.Box(n, 2))
    println(shapes.groupMapReduce(_.ordinal)(_.area)(_ + _).toList.sorted)
    println(Await.result(Future.traverse(shapes.toList)(shape => Future(shape.area)), 1.minute))
    println(f"${fibonacci(100)} ${math.Pi}%.3f ${shapes.head}")
