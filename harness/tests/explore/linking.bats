# Programs that have the probe somewhere other than first among their libraries.
load explore

@test "C11 threads pass through an interposer ahead of the probe, as a sanitizer is" {
    cat >ahead.c <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <threads.h>
static int creates, joins;
int pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *with) {
    creates++;
    return ((__typeof__(&pthread_create))dlsym(RTLD_NEXT, __func__))(thread, how, run, with);
}
int pthread_join(pthread_t thread, void **result) {
    joins++;
    return ((__typeof__(&pthread_join))dlsym(RTLD_NEXT, __func__))(thread, result);
}
static int nothing(void *unused) { return 0; }
int main(void) {
    thrd_t thread;
    thrd_create(&thread, nothing, 0);
    thrd_join(thread, 0);
    return creates == 1 && joins == 1 ? 0 : 5;
}
END
    cc ahead.c -rdynamic -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -lpoolproof-probe -o ahead
    ./ahead
}

@test "the probe reaches the C library from behind it" {
    cat >behind.c <<'END'
#include <dlfcn.h>
int main(int argc, char **argv) {
    int (*copy)(int) = dlsym(dlopen(argv[1], RTLD_NOW), "dup");
    return copy(1) > 1 ? 0 : 5;
}
END
    cc behind.c -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib",--no-as-needed -lc -lpoolproof-probe -o behind
    ./behind "$BUILD/lib/libpoolproof-probe.so"
}
