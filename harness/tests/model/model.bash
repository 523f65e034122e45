# shellcheck shell=bash disable=SC2154 # bats sets the variables
load ../helpers

# found FILTER: that part of each finding in the journal.
found() {
    jq -r ".findings[]? | $1" out/results.jsonl
}

# steps: the lines of the first finding's program that come after its start.
steps() {
    jq -rs '[.[].findings[]?][0].program' out/results.jsonl | sed -n '7,/^  end,/s/^    //p'
}

same() {
    [[ $1 == "$2" ]] || { printf 'expected: %s\nbut got:  %s\n' "$2" "$1" && return 1; }
}

# fails_again ARGUMENT...: the first finding's program and its token both fail as it did.
fails_again() {
    local clause token
    clause=$(found .clause | head -1) token=$(found .replay | head -1)
    jq -rs '[.[].findings[]?][0].program' out/results.jsonl >printed.lua
    run -1 poolproof run printed.lua --out printed "$@"
    says "  $clause (MUST)"
    run -1 poolproof replay "$token"
    says "  $clause (MUST)"
}
