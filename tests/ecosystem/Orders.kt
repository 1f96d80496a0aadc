// Coroutines, channels and flows, and kotlin-reflect on a data class.
import kotlin.reflect.full.memberProperties
import kotlin.reflect.full.primaryConstructor
import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.*

data class Order(val id: Int, val item: String = "tea", val tags: List<String> = emptyList())

fun main() = runBlocking {
    val squares = (1..20).map { async(Dispatchers.Default) { delay(1); it * it } }.awaitAll()
    println(squares.sum())

    val orders = Channel<Order>()
    launch(Dispatchers.IO) {
        repeat(5) { orders.send(Order(it)) }
        orders.close()
    }
    println(orders.consumeAsFlow().filter { it.id % 2 == 0 }.map { it.copy(item = "jam") }.toList())
    println(withTimeoutOrNull(10) { awaitCancellation() })
    println(runCatching { coroutineScope { launch { error("spilt") } } }.exceptionOrNull())

    val constructor = Order::class.primaryConstructor!!
    val order = constructor.callBy(mapOf(constructor.parameters[0] to 7))
    Order::class.memberProperties.sortedBy { it.name }.forEach { println("${it.name}: ${it.returnType} = ${it.get(order)}") }
}
