/* The JNI functions that call Java methods. Stable Rust cannot define a variadic function or read a va_list, so all
 * three forms of each are here, and hand jaot_jni_call a way to read the arguments. jni.rs declares the Rust side. */

#include <stdarg.h>
#include <stdint.h>

typedef union {
    uint8_t z;
    int8_t b;
    uint16_t c;
    int16_t s;
    int32_t i;
    int64_t j;
    float f;
    double d;
    void *l;
} jvalue;

enum dispatch { VIRTUAL, NONVIRTUAL, STATIC, CONSTRUCT };

/* `letter` starts the descriptor of the argument's type, or of the wanted result's. */
typedef jvalue reader(void *source, char letter);
extern jvalue jaot_jni_call(void *env, enum dispatch dispatch, char letter, void *target, void *method, reader *next,
                            void *source);

static jvalue from_list(void *source, char letter) {
    va_list *list = source;
    jvalue value = {.j = 0};
    switch (letter) {
    case 'Z': value.z = (uint8_t)va_arg(*list, int); break;
    case 'B': value.b = (int8_t)va_arg(*list, int); break;
    case 'C': value.c = (uint16_t)va_arg(*list, int); break;
    case 'S': value.s = (int16_t)va_arg(*list, int); break;
    case 'I': value.i = va_arg(*list, int32_t); break;
    case 'J': value.j = va_arg(*list, int64_t); break;
    case 'F': value.f = (float)va_arg(*list, double); break;
    case 'D': value.d = va_arg(*list, double); break;
    default: value.l = va_arg(*list, void *); break;
    }
    return value;
}

static jvalue from_array(void *source, char letter) {
    const jvalue **next = source;
    (void)letter;
    return *(*next)++;
}

/* The parameters before the method. A non-virtual call also names a class, which the method implies. */
#define PLAIN void *env, void *target
#define WITH_CLASS void *env, void *target, __attribute__((unused)) void *class

#define FORMS(name, parameters, dispatch, type, letter, finish)                               \
    static type name##_variadic(parameters, void *method, ...) {                              \
        va_list list;                                                                         \
        va_start(list, method);                                                               \
        jvalue value = jaot_jni_call(env, dispatch, letter, target, method, from_list, &list); \
        va_end(list);                                                                         \
        finish;                                                                               \
    }                                                                                         \
    static type name##_list(parameters, void *method, va_list given) {                        \
        va_list list;                                                                         \
        va_copy(list, given);                                                                 \
        jvalue value = jaot_jni_call(env, dispatch, letter, target, method, from_list, &list); \
        va_end(list);                                                                         \
        finish;                                                                               \
    }                                                                                         \
    static type name##_array(parameters, void *method, const jvalue *array) {                 \
        jvalue value = jaot_jni_call(env, dispatch, letter, target, method, from_array, &array); \
        finish;                                                                               \
    }

/* In the order of the function table. */
#define EACH_RESULT(apply)                      \
    apply(object, void *, 'L', return value.l)  \
    apply(boolean, uint8_t, 'Z', return value.z) \
    apply(byte, int8_t, 'B', return value.b)    \
    apply(char, uint16_t, 'C', return value.c)  \
    apply(short, int16_t, 'S', return value.s)  \
    apply(int, int32_t, 'I', return value.i)    \
    apply(long, int64_t, 'J', return value.j)   \
    apply(float, float, 'F', return value.f)    \
    apply(double, double, 'D', return value.d)  \
    apply(void, void, 'V', (void)value)

#define DEFINE(name, type, letter, finish)                                \
    FORMS(virtual_##name, PLAIN, VIRTUAL, type, letter, finish)           \
    FORMS(nonvirtual_##name, WITH_CLASS, NONVIRTUAL, type, letter, finish) \
    FORMS(static_##name, PLAIN, STATIC, type, letter, finish)

EACH_RESULT(DEFINE)
FORMS(construct, PLAIN, CONSTRUCT, void *, 'L', return value.l)

typedef void (*function)(void);

#define ENTRIES(name) (function)name##_variadic, (function)name##_list, (function)name##_array,
#define VIRTUAL_ENTRIES(name, ...) ENTRIES(virtual_##name)
#define NONVIRTUAL_ENTRIES(name, ...) ENTRIES(nonvirtual_##name)
#define STATIC_ENTRIES(name, ...) ENTRIES(static_##name)

const function jaot_jni_virtual_calls[30] = {EACH_RESULT(VIRTUAL_ENTRIES)};
const function jaot_jni_nonvirtual_calls[30] = {EACH_RESULT(NONVIRTUAL_ENTRIES)};
const function jaot_jni_static_calls[30] = {EACH_RESULT(STATIC_ENTRIES)};
const function jaot_jni_constructions[3] = {ENTRIES(construct)};
