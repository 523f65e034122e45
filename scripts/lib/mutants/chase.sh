# shellcheck shell=bash disable=SC2154 # scripts/mutants sets the variables
# Finds a case that catches a mechanical mutant, in two rounds.
#
# The hurried round gives each case a short time limit. Running out of it catches nothing: the round
# moves on to cases that may show the hang at once, as a deadlock. The patient round runs whatever has
# not passed, with the suite's own limits and its one case for each processor. So a mutant waits for
# a full timeout at most once, and only when nothing cheaper has caught it.
#
# Below $scratch/NAME, `plan` lists the cases, and `settled` those that need not run again.

# results_of OUT: prints "STATUS FIRM ID" for each case that ended. A finding is firm if more time
# could not change it, as it could a leak: the check waits for threads to end.
results_of() {
    jq -r 'select(.type == "result" and .status != "not-run") |
        "\(.status) \(any(.findings[]?.kind; IN("check", "deadlock", "violation", "race", "crash"))) \(.id)"' \
        "$1/results.jsonl" 2>/dev/null
}

# cases_left WORK STAGE: those that are not settled, and that this round has not tried.
cases_left() {
    sed -n "s/^$2\t//p" "$1/plan" | grep -vxF -f <(cut -d ' ' -f 2- "$1/settled" "$1/tried")
}

# face_stage NAME STAGE [SECONDS]: sets `caught_by`, or `doubt` if a case decided nothing. Returns 1
# if one fails in a way that only the time limit may explain.
face_stage() {
    local work=$scratch/$1 left='' before filters run status firm id
    while before=$left && left=$(cases_left "$work" "$2"); do
        [[ $left != "$before" ]] || { doubt=$(why_undecided "$run") && return; }
        mapfile -t filters < <(filters_for <<<"$left")
        run=$(mktemp -u "$work/run-XXXXXXXX")
        first_failure "$run" --backend "$folder/mutants/mechanical/$1.so" "${filters[@]}" \
            ${tag:+--tag "$tag"} ${3:+--timeout "$3"} >/dev/null
        while read -r status firm id; do
            echo "$status $id" >>"$work/tried"
            if [[ $status == pass || $status == skip ]]; then
                echo "$status $id" >>"$work/settled"
            elif [[ ${3:-} && ($status == error || $status == inconclusive) ]]; then
                continue
            elif [[ ${3:-} && $firm == false ]]; then
                return 1
            elif ! passes_on_reference "$id" </dev/null; then
                echo "void $id" >>"$work/settled"
            elif [[ $status == error || $status == inconclusive ]]; then
                doubt="${status^^} $id"
            else
                caught_by="${status^^} $id" && return
            fi
        done < <(results_of "$run")
        rm -rf "$run"
    done
}

# conclude NAME MICROSECONDS: prints the verdict, from `caught_by`, `doubt` and the settled cases.
conclude() {
    local verdict=SURVIVED text passed void reason mutant=$scratch/drawn/all/$1.mutant
    passed=$(grep -c '^pass ' "$scratch/$1/settled") void=$(grep -c '^void ' "$scratch/$1/settled")
    reason=$(reason_to_set_aside "$1")
    text="cases passed: $passed"
    ((void == 0)) || text+="; not passed by the reference either: $void"
    if [[ $caught_by ]]; then
        verdict=caught text=$caught_by${reason:+, so it should not be set aside}
    elif [[ $doubt ]] || ((passed == 0)); then
        verdict=UNJUDGED text=${doubt:-$text}
    elif [[ $reason ]]; then
        verdict=aside text=$reason
    fi
    [[ $verdict == caught || $verdict == aside ]] || cp "$mutant" "$out"
    # One write, so that no other mutant's line comes between the two.
    cat <<<"$(verdict_line $verdict "$1" "$2" "$text" && sed -n 's/^fault: /         /p' "$mutant")"
}

# chase_hurried NAME: prints the verdict, or leaves the time spent in `postponed`.
chase_hurried() {
    local work=$scratch/$1 began stage units suspicions=0 caught_by='' doubt=''
    local seconds=1.5 most_suspicions=2
    began=$(microseconds)
    mapfile -t units <"$work/units"
    cases_for "${units[@]}" >"$work/plan"
    # Long programs run on free threads, where a weaker order hardly ever shows.
    [[ $1 != *-order-* ]] || sed -i /style=long/d "$work/plan"
    touch "$work/settled" "$work/tried"
    rm -f "$out/$1.mutant"
    for stage in {1..5}; do
        face_stage "$1" "$stage" $seconds || suspicions=$((suspicions + 1))
        [[ ! $caught_by && $suspicions -lt $most_suspicions ]] || break
    done
    : >"$work/tried"
    if [[ $caught_by || ! $(cases_left "$work" .) ]]; then
        conclude "$1" $(($(microseconds) - began))
    else
        echo $(($(microseconds) - began)) >"$work/postponed"
    fi
}

chase_patiently() {
    local work=$scratch/$1 began stage caught_by='' doubt=''
    began=$(($(microseconds) - $(<"$work/postponed")))
    for stage in {1..5}; do
        [[ $caught_by ]] || face_stage "$1" "$stage"
    done
    conclude "$1" $(($(microseconds) - began))
}

# chase NAME...
chase() {
    local name postponed=()
    in_parallel $((2 * processors)) chase_hurried "$@"
    for name; do
        [[ ! -e $scratch/$name/postponed ]] || postponed+=("$name")
    done
    ((${#postponed[@]} == 0)) || step "Giving ${#postponed[@]} of them the suite's own time limits"
    in_parallel "$processors" chase_patiently "${postponed[@]}"
}
