# Runs one small scenario against the test backends.
# shellcheck disable=SC2154 # bats sets `status`
load ../helpers

# judge BACKEND FIELDS ARGUMENT...: runs a loop on a pool, with FIELDS added to its scenario, beside
# a case that must pass whatever the backend does.
judge() {
    scenario loop.lua <<LUA
pp.scenario("loop", {
  covers = { "pool.for.once" }, $2
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 3 })
    local visits = t:tally(4)
    pool:parallel_for(4, visits)
    visits:expect(1)
  end,
})
pp.scenario("bystander", { run = function() end })
LUA
    run timeout 100 poolproof run loop.lua --out out --backend "$1" "${@:3}"
}

# quirk NAME [FIELDS] [ARGUMENT...]: the same on the quirky backend.
quirk() {
    judge "$BUILD/tests/quirky.so" "${2:-}" --set "quirk=$1" "${@:3}"
}

# verdict STATUS [ELEMENT]: the loop had STATUS, which the exit code and a valid junit.xml agree with.
verdict() {
    [ "$(status_of loop/loop)" = "$1" ]
    [ "$(status_of bystander)" = pass ]
    [ "$status" -eq "$([ "$1" = pass ] && echo 0 || echo 1)" ]
    [ "$(xmllint --xpath 'count(/testsuite/testcase)' out/junit.xml)" = 2 ]
    [ "$(xmllint --xpath 'name(//testcase/*[self::failure or self::error or self::skipped])' \
        out/junit.xml)" = "${2:-}" ]
}

# shows MARK [FILE]: the last run and its junit.xml name the line that ends in "line: MARK".
shows() {
    local file=${2:-quirky.c} line
    line=$(grep -n "line: $1 " "$BATS_TEST_DIRNAME/$file" | cut -d: -f1)
    says "$file:$line)"
    grep -qF "$file:$line)" out/junit.xml
}

# token: the first replay token that the last run printed.
token() {
    grep -m1 -oP 'poolproof replay \K\S+' <<<"$output"
}
