# A backend whose first use is slow: most trials start warm, and verdicts stay right.
load one_step

# slow_backend: standard input is its step after start-up, of which the file `starts` has a line for
# each. `raced` starts a thread, and says whether that ran before its starter went on.
slow_backend() {
    local step
    step=$(cat)
    HEADERS="time sched" ABOVE='
static int starter, ran;
static void *note(void *unused) { ran = 1; return unused; }
static int raced(void) {
    pthread_t thread;
    ran = 0;
    pthread_create(&thread, 0, note, 0);
    int early = ran;
    pthread_join(thread, 0);
    return early && pp_schedule_active();
}
static int start_up(void) {
    if (starter) return 0;
    starter = getpid();
    kept = malloc(1);
    int file = open("starts", O_WRONLY | O_APPEND | O_CREAT, 0600);
    write(file, "\n", 1);
    close(file);
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 30;) continue;
    return 1;
}' backend c -include "$SOURCE/harness/probe/schedule.h" <<<"int first = start_up(); $step"
}

@test "most schedules skip the start-up, and some do not" {
    slow_backend <<<'raced();'
    gives pass 'explore = 40,'
    jq -es 'any(.schedules == 40)' out/results.jsonl
    (($(wc -l <starts) > 2 && $(wc -l <starts) < 15))
}

@test "a race in the first use is still found" {
    slow_backend <<<'if (raced() && first) return 1;'
    gives fail 'explore = true,'
    never_says warm
    replays "no_memory"
}

@test "a warm failure says so, and its token replays warm" {
    slow_backend <<<'if (raced() && getpid() != starter) return 1;'
    gives fail 'explore = 80,'
    says "the trial was warm"
    replays "the trial was warm"
    never_says diverged
}

@test "a warm trial checks for leaks" {
    slow_backend <<<'if (raced() && getpid() != starter) kept = malloc(24);'
    gives fail 'explore = 80,'
    says "leaked 1 heap block (24 bytes)"
}

@test "a library that does not survive a fork stays cold" {
    slow_backend <<<'raced(); CHECK(getpid() == starter);'
    gives pass 'explore = 8,'
}

@test "so does one that keeps a thread" {
    slow_backend <<<'static pthread_t thread;
        if (first) pthread_create(&thread, 0, (void *(*)(void *))sleep, (void *)100000);
        CHECK(!raced() || getpid() == starter);'
    gives pass 'explore = 8,'
}

@test "generated programs turn warm too, and replay so" {
    slow_backend <<<'if (first) for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 8;);
        static int pools;
        if (getpid() != starter && ++pools > 1) return 1;'
    scenario model.lua <<'END'
pp.model("pools", { needs = { "thread_pool" }, operations = {
  pool = { makes = "pool", run = function(t) return t:thread_pool({ threads = 1 }) end },
} })
END
    run -1 poolproof run model.lua --filter '*style=long*' --seed 1 --out out --backend ./step.so
    says "the trial was warm"
    replays "the trial was warm"
}

@test "fork handlers that the start-up sets do not run for a warm trial" {
    slow_backend <<<'if (first) pthread_atfork(0, 0, abort);
        raced();'
    gives pass 'explore = 20,'
    (($(wc -l <starts) < 15))
}
