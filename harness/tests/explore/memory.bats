# Data races and stale reads are found, explained and replayed, and never made up.
load explore

explore() {
    poolproof explore --seed 1 "$@"
}

@test "each bug is found within 1,000 schedules, as the kind of failure that it is" {
    weak_bugs_are_found "$WEAK" race assertion deadlock
}

@test "no twin fails" {
    for group in race assertion deadlock spurious correct; do
        explore_group "$WEAK" "$group" twin 32 0
    done
}

@test "a race has both stacks, and says whose memory it is" {
    run -1 explore -- "$WEAK" read_against_free buggy
    says "a free by thread 0 at read_against_free (reclamation.c:"
    says "earlier, a read by thread 1 at read_buffer (reclamation.c:"
    [[ $(tr -d '\n' <<<"$output") =~ heap\ block\ of\ [0-9]+\ bytes,\ allocated\ at\ +read_against_free ]]
    run -1 explore -- "$WEAK" stack_object_lent buggy
    says "on the stack of thread"
}

@test "the static cache that sessions share is caught in the first schedule" {
    run -1 explore --schedules 1 -- "$WEAK" static_cache_shared_by_sessions buggy
    says "the memory is static, at static_cache"
    says "<- run_session (lifetimes.c:"
}

@test "a stale read says which store it saw and which it missed, and is shrunk to one" {
    run -1 explore -- "$WEAK" release_fence_too_early buggy
    [ "$(grep -c "made a stale read" <<<"$output")" = 1 ]
    says "it saw the initial value, 0"
    [[ $output =~ it\ missed\ the\ store\ of\ [0-9]+\ by\ thread\ 1\ at\ .*publication.c ]]
}

@test "a weak exchange may fail for no reason" {
    nm "$WEAK" | grep -q compare_exchange_weak || skip "this compiler makes every exchange strong"
    run -1 explore --schedules 1000 -- "$WEAK" weak_exchange_not_retried buggy
    says "fail spuriously"
}

@test "tokens replay" {
    weak_bugs_replay "$WEAK" 3 published_relaxed deque_take_unfenced condition_waker_unfenced
}

@test "--no-memory-model turns both checks off, and its tokens say so" {
    run -0 explore --no-memory-model --schedules 200 -- "$WEAK" published_relaxed buggy
    run -0 explore --no-memory-model --schedules 200 -- "$WEAK" condition_waker_unfenced buggy
    run -1 explore --no-memory-model -- "$INSTRUMENTED" test_then_set buggy
    run -1 poolproof explore --replay "$(token)" -- "$INSTRUMENTED" test_then_set buggy
    never_says "data race"
    never_says "diverged"
}

@test "a library or assembly that synchronises unseen makes no false race, and hides no true one" {
    for program in "$BUILD"/tests/unseen-{shared,static,fixed,standard}; do
        explore_group "$program" unseen twin 100 0
        explore_group "$program" unseen buggy 1000 1
    done
}

@test "with too many threads to find races, plain accesses are steps again" {
    run -1 explore --schedules 200 -- "$WEAK" update_lost_in_a_crowd buggy
    says "SIGABRT"
}

@test "a long run of private work is no spin, and a deep stack is no trouble" {
    explore_group "$WEAK" bulk twin 2 0
    weak_bugs_are_found "$WEAK" bulk
}

# Its program has a race that every schedule shows, and an assertion that a stale read breaks.
@test "a known race or stale read hides nothing else, and baselines can name each" {
    check() {
        poolproof check --seed 1 --schedules 200 --out out "$@" -- "$WEAK" two_faults buggy
    }
    run -1 check --update-baseline baseline
    [ "$(jq -c 'select(.findings) | [.findings[] | [.kind, .stale]] | sort' out/results.jsonl)" = \
        '[["crash",true],["race",null]]' ]
    jq -es 'any(.schedules == 200)' out/results.jsonl
    run -0 check --baseline baseline
    for kind in race stale; do
        grep -vE "^(sometimes )?$kind " baseline >shorter
        run -1 check --baseline shorter
    done
}

# Fewer schedules than twins.bats gives them.
@test "no litmus test shows an outcome that C11 forbids" {
    litmus_outcomes forbidden 40 >seen
    [ ! -s seen ]
}
