/* The entry point of every built executable. The linker leaves it out of programs that have their own. */

extern int jaot_main(void);

int main(void) {
    return jaot_main();
}
