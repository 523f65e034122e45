#!/usr/bin/env bats
# Leaks that are rare or out of the way are found, and growth that ends is no leak.
load one_step

churn_gives() {
    rm -rf out
    run poolproof run --filter 'thread_pool/churn/*' --out out --backend ./step.so
    [ "$(status_of churn)" = "$1" ]
}

@test "one pool in 500 that leaks is found" {
    backend c <<<'static int pools; if (++pools % 500 == 0) dup(0);'
    churn_gives fail
    says "leaked 8 descriptors"
}

@test "so is one life cycle in 500 of every component" {
    cc -g -shared -fPIC -I "$SOURCE/harness/include" "$BATS_TEST_DIRNAME/rare_leak.c" -o rare.so \
        -DREFERENCE="\"$BUILD/lib/poolproof/backends/reference.so\""
    run -1 poolproof run --filter '*/churn/*' --backend ./rare.so --out out
    while read -r component; do
        [ "$(status_of "$component/churn" | grep -vx skip | sort -u)" = fail ]
    done <"$SOURCE/harness/components/list.txt"
}

@test "a cache that stops filling is no leak, however many runs that takes" {
    backend c <<<'static int pools; if (++pools <= 25) kept = malloc(8); free(malloc(8));'
    gives pass 'sweep = { "malloc" },'
    backend c <<<'static int pools; if (++pools <= 5000) kept = malloc(8);'
    churn_gives pass
}

@test "a leak that leaves out a few runs is still a leak" {
    backend c <<<'static int pools; if (++pools % 10 < 6) kept = malloc(8);'
    gives fail
}

@test "a backend that is too slow to churn is inconclusive, and its leaks are still found" {
    backend c <<<'usleep(500000);'
    churn_gives inconclusive
    says "too slow for the 4000"
    backend c <<<'kept = malloc(8);'
    body_gives fail leaked --backend ./step.so <<<'t:thread_pool(); t:inconclusive("too little")'
}

@test "a slow spell does not end the churn" {
    backend c <<<'static int pools; if (++pools <= 200) usleep(20000);'
    churn_gives pass
}

@test "a thread that the backend starts as it loads can leak" {
    ABOVE='static sem_t asked, done;
        static void *serve(void *unused) { for (;;) sem_wait(&asked), kept = malloc(40), sem_post(&done); }
        __attribute__((constructor)) static void load(void) { pthread_t t; pthread_create(&t, 0, serve, 0); }' \
        backend c <<<'sem_post(&asked); sem_wait(&done);'
    gives fail
    says "leaked 1 heap block (40 bytes)"
}

@test "a write after free is found at any depth of a large block" {
    local size
    for size in 70000 3000000 20000000; do
        backend c <<<"char *block = malloc($size); memset(block, 1, $size); free(block);"
        gives pass
        backend c <<<"char *block = malloc($size); free(block); block[$size / 20 * 19] = 1;"
        gives fail
        says "written to after it was freed"
    done
}
