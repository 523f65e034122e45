#!/usr/bin/env bats
# A backend may declare that it ends the process when it is refused memory or a thread.
load ../verdicts/one_step

setup_file() {
    cc -g -c -fPIC -I "$SOURCE/harness/include" "$BATS_TEST_DIRNAME/../verdicts/one_step.c" \
        -DDESIGN='"ends_on_no_memory"' -o "$BATS_FILE_TMPDIR/one_step.o"
}

SWEEP='sweep = { "malloc", "thread_start" }, timeout = 5,'

# ends_with STATUS CODE [FLAG...]: the sweep's verdict on a step that runs CODE if malloc fails.
ends_with() {
    HEADERS="assert signal" backend c "${@:3}" <<<"char *first = malloc(8); CHECK(first);
        void *second = malloc(8); if (!second) { $2; } free(first); free(second);"
    gives "$1" "$SWEEP"
}

@test "a deliberate end passes" {
    for end in 'abort()' 'exit(1)' '_exit(127)' 'quick_exit(1)' 'assert(second)' \
        '__builtin_trap()' 'raise(SIGTRAP)'; do
        ends_with pass "$end"
        [ "$(jq 'select(.type == "result").clean_ends' out/results.jsonl)" = 4 ]
    done
    gives pass "$SWEEP explore = 5,"
}

@test "so does an uncaught exception, also under t:inject" {
    backend c++ <<<'delete new int;'
    gives pass "$SWEEP"
    body_gives pass "1 passed" --backend ./step.so <<<'t:inject("malloc", 1) t:thread_pool() t:fail()'
}

@test "a memory error, a hang or a claim of success still fails" {
    ends_with crash '*(volatile char *)second = 1'
    ends_with fail 'free(first); first[0] = 1; abort()'
    says freed
    ends_with crash 'char small[8]; memset(small, 1, 64)' -fstack-protector-all
    ends_with fail 'sem_t never; sem_init(&never, 0, 0); sem_wait(&never)'
    says deadlock
    ends_with crash 'exit(0)'
    ABOVE='struct A { A() { go(); } void go() { f(); } virtual void f() = 0; };
        struct B : A { void f() {} };' backend c++ <<<'void *p = malloc(8); if (!p) B(); free(p);'
    gives crash "$SWEEP"
}

@test "an end that answers no failed allocation still fails" {
    backend c <<<'abort();'
    gives crash "$SWEEP"
    backend c <<<'static int broken; CHECK(!broken); void *p = malloc(8); broken = !p; free(p);
        if (broken) return 1;'
    gives crash "$SWEEP"
    ABOVE='static void *idle(void *p) { return p; }' backend c <<<'pthread_t thread;
        CHECK(pthread_create(&thread, 0, idle, 0) == 0); pthread_join(thread, 0);'
    gives crash "$SWEEP"
    says "thread_start point 1"
}
