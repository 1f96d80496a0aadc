/* The entry point of every built executable. The linker leaves it out of programs that have their own. */

#include <stdio.h>
#include <sys/platform/x86.h>

extern int jaot_main(void);

/* glibc has asked the processor already. Asking again would trap, and so be slow, in a virtual machine. */
static int can_run_compiled_code(void) {
    return CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI2) && CPU_FEATURE_ACTIVE(FMA)
        && CPU_FEATURE_ACTIVE(LZCNT) && CPU_FEATURE_ACTIVE(MOVBE);
}

int main(void) {
    if (!can_run_compiled_code()) {
        fputs("This program needs an x86-64-v3 processor (AVX2, BMI2, FMA, LZCNT and MOVBE).\n", stderr);
        return 1;
    }
    return jaot_main();
}
