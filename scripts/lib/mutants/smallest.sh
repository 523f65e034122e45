# shellcheck shell=bash disable=SC2154 # scripts/mutants sets the variables
# Checks the program that a generated case prints for each named mutant.

# save_program NAME ID: saves the case's first program as $out/NAME.lua, and prints its steps. Prints
# nothing if it was not shrunk.
save_program() {
    local run=$scratch/$1
    jq -s --arg id "$2" 'map(select(.id == $id) | .findings[]? | select(.program)) | first // empty' \
        "$run/results.jsonl" >"$run.json"
    [[ -s $run.json ]] || return 0
    jq -j .program "$run.json" >"$out/$1.lua"
    jq -r '.notes[]?.text | capture("^steps in the program: (?<steps>[0-9]+)").steps' "$run.json"
}

# judge_program NAME ID: sets `verdict` and `failure`.
judge_program() {
    local profile steps
    profile=$(profile_of "$1")
    steps=$(save_program "$1" "$2")
    local program=(--profile "$profile" "$out/$1.lua")
    verdict=WRONG failure="$steps steps"
    if [[ ! $steps ]]; then
        failure="$2 gave no shrunk program"
    elif [[ ! $(first_failure "$scratch/$1.saved" --backend "$folder/mutants/$1.so" "${program[@]}") ]]; then
        failure+=", but it does not fail on the mutant"
    elif ! run_cases "$scratch/$1.reference" "${program[@]}" >/dev/null; then
        failure+=", but it does not pass on the reference"
    else
        verdict=shown
    fi
}

hunt_smallest() {
    local began verdict failure
    began=$(microseconds)
    rm -f "$out/$1.lua"
    shrinks=true judge_named "$1"
    [[ $verdict != caught ]] || judge_program "$1" "${failure#* }"
    verdict_line "$verdict" "$1" $(($(microseconds) - began)) "$failure"
}

# median: of the numbers on standard input.
median() {
    sort -n | awk '{ all[NR] = $1 } END { print (all[int((NR + 1) / 2)] + all[int(NR / 2) + 1]) / 2 }'
}

# score_smallest NAME...: a mutant that no generated case catches has no program to be wrong.
score_smallest() {
    install_packages jq
    build_named "$@"
    step "Shrinking their failures with seed $seed, into $out"
    # Shrinking is limited by time, so each gets a processor.
    in_parallel "$processors" hunt_smallest "${chosen[@]}" | tee "$scratch/verdicts.txt"
    local shown wrong survived steps summary
    shown=$(count shown) wrong=$(count WRONG) survived=$(count SURVIVED)
    local unjudged=$((${#chosen[@]} - shown - wrong - survived))
    summary="$shown shown by the printed program, $wrong not, $survived survived"
    ((unjudged == 0)) || summary+=", $unjudged could not be judged"
    steps=$(awk '$6 ~ /^steps/ { print $5 }' "$scratch/verdicts.txt")
    [[ ! $steps ]] || summary+="; the median is $(median <<<"$steps") steps"
    echo "$summary"
    ((shown > 0 && wrong == 0 && unjudged == 0))
}
