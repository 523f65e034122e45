/* Usage: look-up LIBRARY VERSION... <NAMES
 *
 * Prints what a libcuda.so.1's cuGetProcAddress answers for each name at each version, plain and
 * per thread: its result, its status, and the exported symbols of the function that it gave. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void print_symbols(void *library, const char *name, const void *function) {
    static const char *const forms[] = {"", "_v2", "_v3", "_v4"}, *const kinds[] = {"", "_ptsz",
                                                                                    "_ptds"};
    for (int index = 0; function && index < 12; index++) {
        char symbol[160];
        snprintf(symbol, sizeof symbol, "%s%s%s", name, forms[index / 3], kinds[index % 3]);
        if (dlsym(library, symbol) == function)
            printf(" %s", symbol);
    }
    putchar('\n');
}

int main(int count, char **arguments) {
    void *library = count > 2 ? dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (!library) {
        fprintf(stderr, "%s\n", count > 2 ? dlerror() : "usage: look-up LIBRARY VERSION...");
        return 2;
    }
    int (*look_up)(const char *, void **, int, uint64_t, int *) =
        dlsym(library, "cuGetProcAddress_v2");
    for (char name[128]; scanf("%127s", name) == 1;) {
        for (int index = 2; index < count; index++) {
            for (unsigned flags = 0; flags <= 4; flags += 2) {
                void *function = NULL;
                int version = (int)strtol(arguments[index], NULL, 10), status = -1;
                int result = look_up(name, &function, version, flags, &status);
                printf("%s %d %u: %d %d %s", name, version, flags, result, status,
                       function ? "found" : "null");
                print_symbols(library, name, function);
            }
        }
    }
    return 0;
}
