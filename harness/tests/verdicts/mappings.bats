#!/usr/bin/env bats
# Mapped memory is a resource like any other.
load one_step

ABOVE='#define MAP(at, size, more) (char *)mmap(at, size, 3, MAP_PRIVATE | MAP_ANONYMOUS | more, -1, 0)
#define K 65536'
ABOVE=$'\n'$ABOVE

@test "a mapping leaks by each route, with its stack" {
    local route
    for route in 'MAP(0, K, 0);' 'mmap64(0, K, 0, MAP_SHARED | MAP_ANONYMOUS, -1, 0);' \
        'munmap(MAP(0, 3 * K, 0), 2 * K);' 'mremap(MAP(0, 4 * K, 0), 4 * K, K, 0);' \
        'munmap(mremap(MAP(0, K, 0), K, 9 * K, MREMAP_MAYMOVE), 8 * K);' 'sbrk(K);' \
        'syscall(SYS_mmap, 0L, (long)K, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);' \
        'syscall(SYS_munmap, syscall(SYS_mremap, MAP(0, K, 0), 1L * K, 9L * K, MREMAP_MAYMOVE), 8L * K);' \
        'char *at = MAP(0, K, 0); munmap(at, K); MAP(at, K, MAP_FIXED);' \
        'int id = shmget(IPC_PRIVATE, K, 0600); shmat(id, 0, 0); shmctl(id, IPC_RMID, 0);'; do
        backend c <<<"$route"
        gives fail
        says "leaked 1 mapping (65536 bytes)"
        says "made at take_step (step.src:"
    done
}

@test "mappings that are given back, in whatever pieces, are no leak" {
    backend c <<'C'
char *at = MAP(0, 5 * K, 0);
if (at == MAP_FAILED) return 1;
MAP(at + K, K, MAP_FIXED);
syscall(SYS_munmap, at + 2 * K, (long)K);
munmap(at, 2 * K - 1);
char *moved = mremap(at + 3 * K, 2 * K, 64 * K, MREMAP_MAYMOVE);
if (moved == MAP_FAILED) return munmap(at + 3 * K, 2 * K), 1;
munmap(moved, 64 * K);
int id = shmget(IPC_PRIVATE, K, 0600);
void *attached = shmat(id, 0, 0);
shmctl(id, IPC_RMID, 0);
if (attached == MAP_FAILED) return 1;
shmdt(attached);
C
    gives pass 'sweep = { "mmap" }, explore = 5,'
    [ "$(jq 'select(.status).fault_points' out/results.jsonl)" = 6 ]
}

@test "committing more of a range that was reserved once is no leak" {
    backend c <<<'static char *at; if (!at) at = MAP(0, 4096L * K, MAP_NORESERVE); MAP(at += K, K, MAP_FIXED);'
    gives pass
}

@test "an unchecked mmap crashes in the sweep, and replays" {
    backend c <<<'char *at = MAP(0, K, 0); *at = 1; munmap(at, K);'
    gives crash 'sweep = { "mmap" },'
    replays "mmap point 1 (once)"
}

@test "a backend that never maps passes a sweep of malloc and mmap" {
    backend c <<<'free(malloc(8));'
    gives pass 'sweep = { "malloc", "mmap" },'
}

@test "a scenario can count mappings" {
    backend c <<<'static char *at; if (!at) at = MAP(0, K, 0);'
    body_gives pass "" --backend ./step.so <<<'t:thread_pool(); t:equal(t:live("mappings"), 1)'
}
