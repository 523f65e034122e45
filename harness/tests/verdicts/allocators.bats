#!/usr/bin/env bats
# The heap's verdicts are the same whichever allocator there is, or else there is no pass.
# shellcheck disable=SC2154 # bats sets `output`
load one_step

ALLOCATORS=(jemalloc tcmalloc_minimal tcmalloc mimalloc tbbmalloc_proxy)
HARD='sweep = { "malloc" }, explore = 5,'

@test "a leak, a double free and a failed call are found under each preloaded allocator" {
    local name
    backend c <<<'kept = malloc(40);'
    for name in "${ALLOCATORS[@]}"; do
        PRELOAD="libm.so.6 lib$name.so" gives fail
        says "leaked 1 heap block (40 bytes)"
    done
    backend c <<<'kept = malloc(40); free(kept); free(kept);'
    PRELOAD=libjemalloc.so gives fail
    says "freed twice"
    backend c <<<'void *a = malloc(40), *b = malloc(8); if (!b) return 1; free(a); free(b);'
    PRELOAD=libmimalloc.so gives fail "$HARD"
    PRELOAD=libmimalloc.so replays "malloc point 2 (once): leaked"
}

@test "what a scenario starts gets the user's LD_PRELOAD and no more" {
    LD_PRELOAD=libjemalloc.so body_gives pass "" <<<'t:equal(os.getenv("LD_PRELOAD"), "libjemalloc.so")'
}

@test "every form of new and delete works with each allocator, linked or preloaded" {
    local name
    for name in "${ALLOCATORS[@]}"; do
        backend c++ "-l$name" <<'C'
struct alignas(256) wide { char bytes[256]; ~wide() { kept = this; } };
try {
    delete new long;
    delete[] new char[0];
    wide *one = new wide;
    CHECK((size_t)one % 256 == 0);
    delete one;
    delete[] new wide[3];
} catch (const std::bad_alloc &) { return 1; }
delete new (std::nothrow) long;
delete[] new (std::nothrow) wide[2];
C
        gives pass "$HARD"
        PRELOAD=lib$name.so gives pass "$HARD"
    done
}

@test "a leak by new is found in a backend that links an allocator" {
    local name
    for name in jemalloc tcmalloc_minimal mimalloc; do
        backend c++ "-l$name" <<<'kept = new char[40];'
        gives fail
        says "leaked 1 heap block (40 bytes)"
        replays "step.src:"
    done
}

@test "a failed new calls the handler, and throws from a static C++ library too" {
    ABOVE='static bool called;' backend c++ -static-libstdc++ <<'C'
called = false;
std::set_new_handler([] { called = true; std::set_new_handler(nullptr); });
try { delete new long; } catch (const std::bad_alloc &) { CHECK(called); return 1; }
C
    gives pass "$HARD"
}

@test "each allocator's own entry points are in the ledger" {
    local entry
    for entry in "jemalloc:mallocx(40, 0)" "mimalloc:mi_malloc(40)" "mimalloc:mi_new_n(5, 8)" \
        "mimalloc:mi_zalloc_aligned(40, 64)" "tcmalloc_minimal:tc_malloc(40)" \
        "tcmalloc_minimal:tc_new(40)" "tbbmalloc:scalable_malloc(40)"; do
        local call=${entry#*:}
        ABOVE="void *${call%%(*}();" backend c "-l${entry%%:*}" <<<"kept = $call;"
        gives fail
        says "leaked 1 heap block (40 bytes)"
    done
}

@test "an allocator that the backend opens for itself is in the ledger" {
    backend c <<'C'
void *(*allocate)(size_t) = dlsym(dlopen("libtbbmalloc.so.2", RTLD_NOW), "scalable_malloc");
kept = allocate(40);
C
    gives fail
    says "leaked 1 heap block (40 bytes)"
}

@test "blocks cross between entry points, and keep what their flags promise" {
    HEADERS="jemalloc/jemalloc mimalloc gperftools/tcmalloc" \
        backend c -ljemalloc -lmimalloc -ltcmalloc_minimal <<'C'
char *block = mallocx(100, MALLOCX_ALIGN(512) | MALLOCX_ZERO), *moved;
if (!block) return 1;
CHECK((size_t)block % 512 == 0 && !block[99]);
memset(block, 7, nallocx(100, 0));
CHECK(sallocx(block, 0) >= 100 && xallocx(block, 50, 0, 0) == malloc_usable_size(block));
if (!(moved = rallocx(block, 9000, MALLOCX_ZERO))) return sdallocx(block, 100, 0), 1;
CHECK(moved[99] == 7 && !moved[8999] && tc_malloc_size(moved) == mi_usable_size(moved));
mi_free(moved);
free(tc_calloc(3, 5));
tc_free(mi_strdup("text"));
if ((block = malloc(1))) dallocx(block, 0);
C
    gives pass "$HARD"
}

@test "an allocator linked in statically is seen if its calls can be intercepted" {
    backend c -ljemalloc_pic -lm -lstdc++ <<<'free(malloc(40));'
    gives pass "$HARD"
    backend c -ljemalloc_pic -lm -lstdc++ <<<'kept = malloc(40);'
    gives fail
}

@test "an allocator that cannot be intercepted leaves the case inconclusive" {
    local flags
    for flags in -Bsymbolic --exclude-libs,ALL --exclude-libs,ALL,-s; do
        backend c "-Wl,$flags" -ljemalloc_pic -lm -lstdc++ <<<'kept = malloc(40000);'
        gives inconclusive
        says "leaks and failed allocations could not be checked: step.so"
    done
}

@test "so do a private operator new, a deeply bound library and mimalloc's own heaps" {
    ABOVE='static char room[1 << 20]; static size_t used;
        void *operator new(size_t size) { return room + (used += size); }' \
        backend c++ -Wl,-Bsymbolic <<<'kept = new long;'
    gives inconclusive
    says "operator new"
    cc -shared -fPIC -x c -o deep.so - <<<'void *malloc(unsigned long); void *make(void) { return malloc(40); }'
    backend c <<C
kept = ((void *(*)(void))dlsym(dlopen("$PWD/deep.so", RTLD_LAZY | RTLD_DEEPBIND), "make"))();
C
    gives inconclusive
    says "deep.so calls malloc"
    HEADERS=mimalloc backend c -lmimalloc <<'C'
mi_heap_t *heap = mi_heap_new();
free(mi_heap_malloc(heap, 8));
mi_free(mi_realloc(mi_heap_malloc(heap, 8), 16));
mi_heap_malloc(heap, 8);
mi_heap_destroy(heap);
C
    gives inconclusive
    says mi_heap_malloc
}

@test "a hidden C++ library, which allocates with malloc, raises no doubt" {
    backend c++ -static-libstdc++ -Wl,--exclude-libs,ALL,-Bsymbolic <<<'delete new long;'
    gives pass
}

@test "a program is explored whichever allocator it links or preloads" {
    cat >program.cpp <<'C'
#include <cstdlib>
#include <pthread.h>
static char *volatile block;
static void *work(void *) { block = new char[40]; delete[] block; return nullptr; }
int main(int count, char **) {
    pthread_t thread;
    pthread_create(&thread, nullptr, work, nullptr);
    free(malloc(8));
    pthread_join(thread, nullptr);
    if (count > 1) delete[] block;
}
C
    local name
    c++ -c -fno-builtin program.cpp
    c++ program.o -o plain
    for name in "${ALLOCATORS[@]}"; do
        c++ program.o -o linked -Wl,--no-as-needed "-l$name"
        run -0 poolproof explore --schedules 10 -- ./linked
        LD_PRELOAD=lib$name.so run -0 poolproof explore --schedules 10 -- ./plain
        run -1 poolproof explore --schedules 10 -- ./linked twice
        says "freed twice"
    done
}

@test "an explored program keeps its own operator new" {
    c++ -x c++ -o own - <<'C'
#include <new>
static char room[4096];
static int made, freed;
void *operator new(std::size_t) { return room + 64 * made++; }
void operator delete(void *) noexcept { freed++; }
int main() {
    delete new long;
    delete[] new char[3];
    delete new (std::nothrow) long;
    return made != 3 || freed != 3;
}
C
    run -0 poolproof explore --schedules 2 -- ./own
}
