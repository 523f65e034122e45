# `poolproof explore` as a command: its output, replay, and what it refuses.
load explore

racy_program() {
    cat >racy.c <<'END'
#include <pthread.h>
int total;
static void *add(void *unused) { total++; return unused; }
int main(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], 0, add, 0);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
    return total == 2 ? 0 : 5;
}
END
}

@test "a pass counts schedules and threads" {
    run -0 poolproof explore --schedules 50 -- "$PLAIN" lock_order twin
    [[ ${lines[-2]} =~ 3\ threads,\ [0-9][0-9]\ distinct\ schedules.*not\ instrumented ]]
    [ "${lines[-1]}" = "50 schedules, 0 failed" ]
}

@test "a seed gives the same token each time" {
    run -1 poolproof explore --seed 7 -- "$INSTRUMENTED" wrong_lock buggy
    first=$(token)
    [[ ${lines[-1]} =~ ^[0-9]+\ schedules,\ 1\ failed$ ]]
    run -1 poolproof explore --seed 7 -- "$INSTRUMENTED" wrong_lock buggy
    [ "$(token)" = "$first" ]
}

@test "a token replays its failure" {
    replay_many 5
}

@test "a replay on changed code says that it diverged" {
    run -1 poolproof explore -- "$PLAIN" lock_order buggy
    token=$(token)
    run -3 poolproof explore --replay "$token" -- "$PLAIN" lock_order twin
    says "diverged"
    run -1 poolproof explore --replay "$token" -- "$PLAIN" runs_after_main_exits buggy
    says "diverged"
}

@test "a damaged token is refused" {
    run -1 poolproof explore -- "$PLAIN" lock_order buggy
    token=$(token)
    for damaged in "" "not a token" "${token%?}" "${token}A"; do
        run -2 poolproof explore --replay "$damaged" -- "$PLAIN" lock_order buggy
        says "malformed"
    done
}

@test "a program is instrumented by the documented commands, as C or C++" {
    racy_program
    for compiler in cc c++; do
        $compiler -g -fsanitize=thread -c racy.c
        $compiler racy.o -L"$BUILD/lib" -lpoolproof-probe -o racy
        run -1 poolproof explore -- ./racy
        says "data race"
        says "racy.c:3"
    done
}

@test "a wrapper may exec the program, or fork it" {
    run -1 poolproof explore -- env NAME=value "$PLAIN" lock_order buggy
    says "deadlock"
    local wrapper=(sh -c "\"\$0\" lock_order \$1; true" "$PLAIN")
    run -0 poolproof explore --schedules 20 -- "${wrapper[@]}" twin
    says "3 threads"
    run -1 poolproof explore -- "${wrapper[@]}" buggy
    run -1 poolproof explore --replay "$(token)" -- "${wrapper[@]}" buggy
    says "deadlock"
}

@test "each schedule reads the same input, and a failure shows its output" {
    echo words >input
    run -0 poolproof explore --schedules 3 -- grep -q words <input
    run -1 poolproof explore -- sh -c 'echo last words; kill -TERM $$'
    says "killed by signal 15"
    says "last words"
}

@test "input is read from where it stood, and is left there" {
    printf 'first\nsecond\n' >input
    {
        read -r _
        run -0 poolproof explore --schedules 3 -- sh -c "read -r line && [ \$line = second ]"
        read -r next
    } <input
    [ "$next" = second ]
}

@test "a pipe's bytes reach each schedule, however late they come" {
    run -0 poolproof explore --schedules 3 -- grep -q words < <(sleep 0.3 && echo words)
    run -1 poolproof explore --schedules 3 -- sh -c '! grep -q words /dev/stdin' < <(echo words)
    run -2 poolproof explore --schedules 3 -- head -n 1 < <(yes)
    says "the pipe does not end"
}

@test "a pipe that the program does not read is left alone" {
    mkfifo pipe
    exec {pipe}<>pipe
    echo words >&"$pipe"
    run -0 poolproof explore --schedules 3 -- true <&"$pipe"
    read -r -t 5 -u "$pipe" left
    [ "$left" = words ]
}

@test "static and sanitized programs are refused" {
    racy_program
    cc -static -pthread racy.c -o static
    run -2 poolproof explore -- ./static
    says "statically linked"
    cc -fsanitize=thread racy.c -o sanitized
    run -2 poolproof explore -- ./sanitized
    says "-lpoolproof-probe instead"
}

@test "wrong usage is refused with its cause" {
    run -2 poolproof explore
    says "-- PROGRAM"
    run -2 poolproof explore --schedules 0 -- true
    says "--schedules takes a whole number"
    run -2 poolproof explore --colour -- true
    says "has no option --colour"
    run -2 poolproof explore --sched 1 -- true
    says "has no option --sched"
    run -2 poolproof explore -- ./missing
    says "No such file"
}

@test "an interrupted run is incomplete" {
    poolproof explore --schedules 100000000 -- sh -c ': >started' >log &
    until [ -e started ]; do sleep 0.05; done
    kill -TERM $!
    wait $! || code=$?
    [ "$code" = 3 ]
    grep -q "schedules, 0 failed" log
}
