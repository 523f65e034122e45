# What the tests of the runner and of the reports share, beyond ../helpers.bash.
# shellcheck disable=SC2154 # bats sets $output, $lines and $status

# xpath EXPRESSION [DIR]: its value in junit.xml.
xpath() {
    xmllint --xpath "$1" "${2:-out}/junit.xml"
}

# is_valid DIR: its junit.xml is well formed, and fits whichever schemas are at hand.
is_valid() {
    local schema
    xmllint --noout "$1/junit.xml" || return
    for schema in "$SOURCE"/../shared/junit-schemas/*.xsd; do
        [[ ! -f $schema ]] || xmllint --noout --schema "$schema" "$1/junit.xml" || return
    done
}

# agrees [DIR]: junit.xml is valid, and it, the last `run`'s final line and its exit code agree.
agrees() {
    local folder=${1:-out} tests failures errors skipped
    is_valid "$folder" || return
    read -r tests failures errors skipped < <(xpath 'concat(count(//testcase), " ",
        count(//failure), " ", count(//error), " ", count(//skipped))' "$folder")
    same "$(xpath 'concat(/*/@tests, " ", /*/@failures, " ", /*/@errors, " ", /*/@skipped)' "$folder")" \
        "$tests $failures $errors $skipped" || return
    local failed=$((failures + errors))
    same "${lines[-1]}" "$((tests - failed - skipped)) passed, $failed failed, $skipped skipped" || return
    [[ $output != *"The run is undecided"* ]] || { same "$failed $status" "0 3"; return; }
    same "$((failed > 0))" "$((status == 1 || status == 3))"
}

# junit_holds: each line of standard input is in the text or a message of out/junit.xml.
junit_holds() {
    local text part
    text=$(xpath 'string(/)')$(xpath '//@message')
    while IFS= read -r part; do
        [[ $text == *"$part"* ]] || same "(missing)" "$part" || return
    done
}

# same ACTUAL EXPECTED
same() {
    [[ $1 == "$2" ]] || { printf 'expected: %s\nbut got:  %s\n' "$2" "$1" && return 1; }
}

# statuses [DIR]: "id status" for each result in the journal, sorted.
statuses() {
    jq -r 'select(.type == "result") | "\(.id) \(.status)"' "${1:-out}/results.jsonl" | LC_ALL=C sort
}

# trivial FILE COUNT: writes COUNT cases that pass.
trivial() {
    scenario "$1" <<END
local numbers = {}
for n = 1, $2 do numbers[n] = n end
pp.scenario("case", { matrix = { n = numbers }, run = function() end })
END
}

# eventually COMMAND...: waits until it succeeds.
eventually() {
    local attempt
    for ((attempt = 0; attempt < 3000; attempt++)); do
        "$@" && return
        sleep 0.02
    done
    echo "never came true: $*" && return 1
}

# is_gone PID: the process has ended, though it may not have been reaped.
is_gone() {
    [[ -n $1 ]] && ! grep -qs '^State:\s*[^Z[:space:]]' "/proc/$1/status"
}

# token_of NAME: the replay token of the first case whose id contains NAME.
token_of() {
    jq -rn --arg name "$1" 'first(inputs | select(.findings and (.id | contains($name))))
        | .findings[0].replay' out/results.jsonl
}

# is_unfinished: the only report is the red one that stands for a run until it has ended.
is_unfinished() {
    is_valid out && [[ ! -e out/report.html ]] && same "$(xpath 'concat(/*/@tests, /*/@errors, //testcase/@name)')" 11run
}
