# shellcheck shell=bash disable=SC2154 # scripts/mutants sets the variables
# Running cases on a mutant, and on the reference to compare.

# in_parallel JOBS FUNCTION NAME...: calls the function with each name.
in_parallel() {
    local functions
    mapfile -t functions < <(compgen -A function)
    export -f "${functions[@]}"
    export root folder scratch seed tag out
    # shellcheck disable=SC2016 # the inner shell expands it
    (($# < 3)) || printf '%s\n' "${@:3}" | xargs -n 1 -P "$1" bash -c "$2"' "$1"' "$2"
}

microseconds() {
    echo "${EPOCHREALTIME//[.,]/}"
}

# verdict_line VERDICT NAME MICROSECONDS TEXT
verdict_line() {
    printf '%-8s %-30s %3d.%d s  %s\n' "$1" "$2" $(($3 / 1000000)) $(($3 / 100000 % 10)) "$4"
}

# count VERDICT: how many mutants got it.
count() {
    grep -c "^$1 " "$scratch/verdicts.txt" || true
}

# run_cases OUT ARGUMENT...
run_cases() {
    "$folder/bin/poolproof" run --strict --jobs 1 --seed "$seed" --out "$@"
}

# first_failure OUT ARGUMENT...: runs cases until one fails, and prints its status and id. A case that
# is broken or inconclusive has caught nothing. The console is kept as OUT.log. The failure is shrunk
# only if the caller has set `shrinks`.
first_failure() {
    local line console options=(--strict --jobs 1 --seed "$seed")
    [[ ${shrinks:-} ]] || options+=(--no-shrink)
    exec {console}< <(exec "$folder/bin/poolproof" run "${options[@]}" --out "$@" 2>&1)
    local runner=$!
    while IFS= read -r -u "$console" line; do
        echo "$line"
        if [[ $line =~ ^(FAIL|CRASH|TIMEOUT|WARN)\  ]]; then
            echo "$line" >&3
            kill "$runner" 2>/dev/null || true
            cat <&"$console" >/dev/null
        fi
    done 3>&1 >>"$1.log"
    exec {console}<&-
    wait "$runner"
}

# why_undecided OUT: what kept a run in which no case failed from passing.
why_undecided() {
    grep -m 1 -E '^(ERROR|INCONCLUSIVE|NOT-RUN) ' "$1.log" || grep -m 1 '^poolproof: ' "$1.log" ||
        echo "the run did not pass: $(tail -n 1 "$1.log")"
}

# passes_on_reference ID [ARGUMENT...]: many mutants fail one case, which need only be tried once.
passes_on_reference() {
    local run
    run=$scratch/reference-$(cksum <<<"$*" | tr ' ' -)
    {
        flock 9
        [[ -e $run.status ]] || {
            run_cases "$run" --no-shrink --filter "$@" >/dev/null
            echo $? >"$run.status"
        }
    } 9>"$run.lock"
    [[ $(<"$run.status") == 0 ]]
}
