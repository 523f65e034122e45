#!/usr/bin/env bats
load ../helpers
load ../reports/checks

# cases NAME=OUTCOME...: writes a.lua, whose cases cover cache.hit and end as they are told.
cases() {
    scenario a.lua <<'END'
local outcomes = {
  pass = function() end,
  fail = function(t) t:fail("wrong") end,
  other = function(t) t:clause("cache.pinned"):fail("wrong") end,
  crash = function() os.execute("kill -ABRT $PPID") while true do end end,
  skip = function(t) t:skip("absent") end,
  flaky = function(t) t:check(math.random(2) == 1) end,
}
local function case(name, outcome)
  pp.scenario(name, { covers = { "cache.hit" }, run = outcomes[outcome] })
end
END
    for each; do echo "case([[${each%=*}]], '${each##*=}')"; done >>a.lua
}

judge() {
    run "-$1" poolproof run a.lua --baseline known --out out "${@:2}"
    agrees
}

@test "a known failure is expected, and still counts against the verdict" {
    cases one=fail two=pass three=skip
    printf 'fail cache.hit a/one  # see the tracker\nfail cache.hit a/three\n' >known
    judge 0
    same "$(statuses)" $'a/one expected-fail\na/three skip\na/two pass'
    says "EXPECTED-FAIL a/one: see the tracker"
    says "breaks MUST cache.hit"
}

@test "a new case, another kind, another clause and an unexpected pass are all red" {
    cases new=fail kind=crash clause=other fixed=pass
    printf 'fail cache.hit a/%s\n' kind clause fixed >known
    judge 1
    same "$(statuses)" $'a/clause fail\na/fixed unexpected-pass\na/kind crash\na/new fail'
    says "it passed, but known:3 expects it to fail"
    [[ $(xpath 'string(//failure[@type="unexpected-pass"]/@message)') == *known:3* ]]
}

@test "an entry may be a pattern, have several kinds, or depend on the schedule" {
    cases 'x 1=fail' 'x 2=crash' 'x 3=other' y=pass z=fail
    printf '%s\n' 'fail, crash cache.* a/x ?' 'sometimes fail * a/y' 'sometimes fail * a/z' >known
    judge 0
    same "$(status_of a/y)" pass
}

@test "an entry that matches no case is reported, but not one that was only filtered out" {
    cases one=pass two=fail
    printf 'fail cache.hit a/%s\n' gone two >known
    judge 0 --filter a/one
    says $'match no case:\n  known:1: a/gone\nVerdict'
}

@test "a byte-order mark, CRLF, blanks and letter case change nothing" {
    cases 'one two=fail' three=pass
    printf '\xef\xbb\xbf  FAIL\tcache.hit   a/one two \t# why \r\n\r\n \r\n# note\r\nSometimes Crash * a/three' >known
    judge 0
    says "a/one two: why"$'\n'
    never_says "match no case"
}

@test "a mistake is named with its line" {
    cases one=fail
    mistake() {
        printf '# fine\r\n\r\n%s\n' "$1" >known
        run -2 poolproof run a.lua --baseline known
        says "known:3: $2"
    }
    mistake 'fial cache.hit a/one' "'fial' is no kind of failure"
    mistake 'fail cache.hti a/one' "no clause is named 'cache.hti'; the nearest is 'cache.hit'"
    mistake 'fail cache.hit # why' "the case pattern is missing"
    mistake 'fail' "the clause is missing"
    iconv -t UTF-16 <<<'fail cache.hit a/one' >known
    run -2 poolproof run a.lua --baseline known
    says "save it as UTF-8"
    run -2 poolproof run a.lua --baseline missing
    run -2 poolproof run a.lua --update-baseline missing/known
    mkfifo pipe
    run -2 timeout 100 poolproof run a.lua --update-baseline pipe
    says "not a regular file"
}

@test "--update-baseline writes a file that makes the run green, whatever the names" {
    cases one=fail 'two # [n=1] =crash' 'o*=other' 'other=pass'
    run -1 poolproof run a.lua --update-baseline known --out out
    says "3 entries added"
    judge 0
    cp known first
    judge 0 --update-baseline known
    cmp first known
}

@test "--update-baseline keeps reasons, comments and what it did not test" {
    cases same=fail changed=crash fixed=pass skipped=skip racy=pass unselected=pass
    cat >known <<'END'
# Our library
fail cache.hit a/same    # reason 1
fail cache.hit a/changed # reason 2
fail cache.hit a/fixed   # reason 3
fail cache.hit a/skipped # reason 4
sometimes fail cache.hit a/racy # reason 5
fail cache.hit b/elsewhere # reason 6
END
    expected=$(grep -v 'reason [23]' known && echo 'crash cache.hit a/changed  # reason 2')
    run -1 poolproof run a.lua --update-baseline known --out out
    same "$(<known)" "$expected"
}

@test "--update-baseline splits a pattern that is now too wide" {
    cases one=fail two=pass
    echo 'fail cache.hit a/* # shared reason' >known
    run -1 poolproof run a.lua --update-baseline known --out out
    same "$(<known)" 'fail cache.hit a/one  # shared reason'
    cases one=fail two=pass three=fail
    echo 'fail cache.hit a/* # shared reason' >known
    run -0 poolproof run a.lua --update-baseline known --filter a/two --out out
    same "$(<known)" 'fail cache.hit a/* # shared reason'
}

@test "--update-baseline marks what was found under a schedule" {
    scenario a.lua <<'END'
pp.scenario("race", { explore = 1, run = function(t) t:check(t:size({ quick = true, controlled = false })) end })
END
    run poolproof run a.lua --update-baseline known --out out
    [[ $output != *"sanitizer build"* ]] || skip "a sanitizer build has no scheduler"
    grep -q '^sometimes fail - a/race ' known
    judge 0
    judge 0 --no-explore
}

@test "--update-baseline marks an entry whose case has turned out to pass at times" {
    cases one=flaky
    echo 'fail cache.hit a/one  # why' >known
    run -1 poolproof run a.lua --seed 1 --repeat 30 --update-baseline known --out out
    same "$(<known)" 'sometimes fail cache.hit a/one  # why'
}

@test "a new baseline names its format, and one of a later format is refused" {
    cases one=fail
    run -1 poolproof run a.lua --update-baseline known --out out
    same "$(head -n 1 known)" "# Poolproof baseline, format 1"
    sed -i '1s/1$/2/' known
    cp known before
    run -2 poolproof run a.lua --update-baseline known --out out
    says "known:1: its format is newer"
    cmp before known
}

@test "a baseline of release 0.1.0 means what it did" {
    cp "$BATS_TEST_DIRNAME/baseline-0.1.0.txt" known
    cases one=fail 'two [n=1] # b=crash' 'wide 1=other' 'wide 2=crash' racy=pass mended=pass
    echo 'pp.scenario("unclaimed", { run = function(t) t:fail("wrong") end })' >>a.lua
    judge 1
    diff - <(jq -r 'select(.status) | "\(.id): \(.status): \(.findings[0].expected)"' out/results.jsonl | sed "s/ $//" | LC_ALL=C sort) <<'END'
a/mended: unexpected-pass: null
a/one: expected-fail: wrong
a/racy: pass: null
a/two [n=1] # b: expected-fail: see bug #12
a/unclaimed: expected-fail:
a/wide 1: expected-fail: all of them
a/wide 2: expected-fail: all of them
END
    says $'match no case:\n  known:11: gone/*\nVerdict'
    grep -q '<pre class=item>known:11: gone/\*' out/report.html
    grep -q '<pre class=message>it passed, but known:10 expects it to fail' out/report.html
}

@test "a known failure breaks its clause even behind an inconclusive finding" {
    cases one=fail
    echo 'fail cache.hit a/one' >known
    judge 0
    mkdir both
    jq -c 'if .status then .status = "inconclusive" | .findings |= [{ kind: "inconclusive" }] + . else . end' \
        out/results.jsonl >both/results.jsonl
    run -3 poolproof report both --out both
    says "breaks MUST cache.hit"
}

@test "--update-baseline with --repeat marks what fails only sometimes" {
    cases one=flaky
    run -1 poolproof run a.lua --seed 1 --repeat 30 --update-baseline known --out out
    grep -q '^sometimes fail cache.hit a/one ' known
    judge 0 --repeat 30
}
