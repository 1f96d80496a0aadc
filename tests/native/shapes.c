/* Functions whose parameters and results are of each class that the calling convention knows. */

#include <pthread.h>

typedef struct { float x, y, z; } Floats;
typedef struct { float f; int i; double d; } Mixed;
typedef struct { char bytes[3]; } Odd;
typedef struct { long words[5]; } Large;
typedef union { float f; int i; } IntegerUnion;
typedef union { float f[2]; double d; } FloatUnion;
typedef struct { double d; long rest[0]; } Open;

/* `name` changes its argument, and `name_through` has a callback do that. */
#define SHAPE(Type, name, change)                                                         \
    Type name(Type it) { change; return it; }                                             \
    Type name##_through(Type (*callback)(Type), Type it) { return name(callback(name(it))); }

SHAPE(Floats, floats, it.z += it.x + it.y)
SHAPE(Mixed, mixed, it.d += it.f * it.i++)
SHAPE(Odd, odd, it.bytes[2] += it.bytes[0])
SHAPE(Large, large, it.words[4] += it.words[0])
SHAPE(IntegerUnion, integer_union, it.i++)
SHAPE(FloatUnion, float_union, it.d *= 2)
SHAPE(Open, open_ended, it.d *= 2)

signed char negate(signed char it) { return -it; }

double spill(long a, long b, long c, long d, long e, Mixed f, short g, Mixed h, float i) {
    return a + b + c + d + e + f.i * f.d + g + h.i * h.f + i;
}

static void *run(void *callback) {
    ((void (*)(int))callback)(1);
    ((void (*)(int))callback)(2);
    return 0;
}

void on_new_thread(void (*callback)(int)) {
    pthread_t thread;
    pthread_create(&thread, 0, run, callback);
    pthread_join(thread, 0);
}
