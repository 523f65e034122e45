# shellcheck shell=bash disable=SC2154 # scripts/mutants sets the variables
# The mutants in harness/mutants: building them, and finding a case that catches each.

is_named() {
    [[ $1 =~ ^[a-z0-9-]+$ && -n $(compgen -G "$root/harness/mutants/*/$1.mutant") ]]
}

# field NAME KEY: that line of the mutant's header.
field() {
    sed -n "s/^$2: //p" "$root"/harness/mutants/*/"$1.mutant"
}

profile_of() {
    local profile
    profile=$(field "$1" profile)
    echo "${profile:-quick}"
}

# can_exist NAME: whether this build and this machine have what the mutant needs.
can_exist() {
    grep -qxF -- "$1" "$folder/mutants/buildable.txt" &&
        [[ $processors -gt 1 || $(field "$1" needs) != "two processors" ]]
}

# build_named NAME...: sets `chosen` to those that can run here. The slow ones come first, so that
# the others run beside them.
build_named() {
    local name
    cmake --build "$folder" --target mutant-edits >&2 || give_up "could not apply the edits in $folder"
    chosen=()
    for name; do
        if ! can_exist "$name"; then
            printf '%-8s %-30s needs %s\n' skipped "$name" "$(field "$name" needs)"
        elif [[ $(field "$name" profile) != nightly ]]; then
            chosen+=("$name")
        elif $with_nightly; then
            chosen=("$name" "${chosen[@]}")
        else
            printf '%-8s %-30s needs the nightly profile: name it, or give --nightly\n' skipped "$name"
        fi
    done
    ((${#chosen[@]})) || give_up "none of these mutants can run here"
    step "Building the mutants"
    cmake --build "$folder" --target product "${chosen[@]/#/mutant-}" >&2 ||
        give_up "the mutants' build failed"
}

# named_failure NAME PROFILE: as first_failure, among the cases that may catch the mutant.
named_failure() {
    local home component failure status
    local run=("$scratch/$1" --backend "$folder/mutants/$1.so" --profile "$2")
    home=$(basename "$(dirname "$root"/harness/mutants/*/"$1.mutant")")
    # Such a fault needs the nightly profile's sizes, and not its schedules or sweeps.
    if [[ $2 == nightly ]]; then
        first_failure "${run[@]}" --tag "${tag:-generated}" --filter "$home/*style=long*"
        return
    elif [[ ! $tag ]]; then
        first_failure "${run[@]}" --clause "$(field "$1" clause)"
        return
    fi
    # Sessions are made of thread pools.
    for component in "$home" $([[ $home != thread_pool ]] || echo session) mixed; do
        failure=$(first_failure "${run[@]}" --tag "$tag" --filter "$component/*")
        status=$?
        [[ $failure ]] && echo "$failure" && return
        # Only the mutant's own component must have such cases.
        [[ $status == 0 || $status == 2 && $component != "$home" ]] || return $status
    done
}

# judge_named NAME: sets `verdict` to caught, SURVIVED or UNJUDGED, and `failure` to the reason.
judge_named() {
    local profile status
    profile=$(profile_of "$1")
    failure=$(named_failure "$1" "$profile")
    status=$? verdict=UNJUDGED
    if [[ -z $failure && $status == 0 ]]; then
        verdict=SURVIVED failure="no case that covers $(field "$1" clause) failed"
        [[ ! $tag ]] || failure="no case with the tag $tag failed"
        [[ $profile != nightly ]] || failure="no long program failed in the nightly profile"
    elif [[ -z $failure ]]; then
        failure=$(why_undecided "$scratch/$1")
    elif passes_on_reference "${failure#* }" --profile "$profile"; then
        verdict=caught
    else
        failure+=", but the reference does not pass it either"
    fi
}

hunt_named() {
    local began verdict failure
    began=$(microseconds)
    judge_named "$1"
    verdict_line "$verdict" "$1" $(($(microseconds) - began)) "$failure"
}

# score_named NAME...
score_named() {
    build_named "$@"
    step "Running them with seed $seed"
    # Many mutants hang until their timeout, and use no processor meanwhile.
    in_parallel $((4 * processors)) hunt_named "${chosen[@]}" | tee "$scratch/verdicts.txt"
    local caught survived summary
    caught=$(count caught) survived=$(count SURVIVED)
    summary="$caught caught, $survived survived"
    local unjudged=$((${#chosen[@]} - caught - survived))
    ((unjudged == 0)) || summary+=", $unjudged could not be judged"
    echo "$summary"
    ((caught == ${#chosen[@]}))
}
