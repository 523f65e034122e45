# What the tests of `poolproof check` share.
# shellcheck disable=SC2034,SC2154 # the tests read these variables, and bats sets others
load ../helpers

SUBJECTS=$BUILD/tests/subjects

# check CODE ARGUMENT...: few schedules suffice for these small programs.
check() {
    run "-$1" poolproof check --out out --seed 1 --schedules 40 "${@:2}"
}

# gives ID STATUS: the case whose id ends in /ID has that status.
gives() {
    local found
    found=$(jq -r --arg id "/$1" 'select(.status and (.id | endswith($id))) | .status' \
        out/results.jsonl | tail -1)
    [ "$found" = "$2" ] || { echo "$1 is '$found', not $2" && return 1; }
}

# replay CODE: replays the last token that the last `run` printed.
replay() {
    run "-$1" poolproof replay "$(sed -n 's/^ *poolproof replay //p' <<<"$output" | tail -1)"
}
