#!/usr/bin/env bats
load ../helpers
load checks

every_status() {
    scenario a.lua <<'END'
local function crash() os.execute("kill -ABRT $PPID") while true do end end
pp.scenario("pass", { run = function() io.stderr:write("a remark\n") end })
pp.scenario("warn", { covers = { "cache.retains" }, run = function(t) t:fail("forgot") end })
pp.scenario("crash under SHOULD", { covers = { "cache.retains" }, run = crash })
pp.scenario("inconclusive", { sweep = { "thread_start" }, run = function() end })
pp.scenario("skip", { run = function(t) t:skip("absent") end })
pp.scenario("red fail", { covers = { "cache.hit", "cache.key" }, run = function(t)
  print("a clue")
  t:equal(1, 2)
end })
pp.scenario("red by clause", { covers = { "cache.retains" }, run = function(t) t:clause("cache.pinned"):fail("x") end })
pp.scenario("red crash", { run = crash })
pp.scenario("red timeout", { timeout = 0.05, run = function() while true do end end })
pp.scenario("red error", { covers = { "cache.retains" }, run = function(t) t:no_such_method() end })
END
}

# outcome NAME: the element that JUnit gives the case, with its type.
outcome() {
    xpath "concat(name(//testcase[@name='$1']/*[1]), ' ', //testcase[@name='$1']/*[1]/@type)"
}

@test "each status has its place in JUnit" {
    every_status
    run -1 poolproof run a.lua --out out
    agrees
    same "$(outcome pass)" "system-out "
    same "$(outcome warn)" "system-out "
    same "$(outcome 'crash under SHOULD')" "error crash"
    same "$(outcome inconclusive)" "skipped "
    same "$(outcome skip)" "skipped "
    same "$(outcome 'red fail')" "failure fail"
    same "$(outcome 'red by clause')" "failure fail"
    same "$(outcome 'red crash')" "error crash"
    same "$(outcome 'red timeout')" "error timeout"
    same "$(outcome 'red error')" "error error"
    [[ $(xpath 'string(//testcase[@name="warn"]/system-out)') == *"cache.retains (SHOULD)"*forgot* ]]
    same "$(xpath 'string(//testcase[@name="pass"]/system-out)')" "a remark"
    never_says "a remark"
}

@test "warn and inconclusive are red only under --strict, and inconclusive is never green" {
    every_status
    run -0 poolproof run a.lua --filter a/warn --out out
    agrees
    run -3 poolproof run a.lua --filter a/warn --filter a/inconclusive --out out
    agrees
    grep -q "<title>Poolproof: Undecided" out/report.html
    run -1 poolproof run a.lua --filter a/warn --filter a/inconclusive --out out --strict
    agrees
    same "${lines[-1]}" "0 passed, 2 failed, 0 skipped"
}

@test "a crash is red at any level, unless expected, and the verdict still says SHOULD" {
    every_status
    run -1 poolproof run a.lua --filter '*under SHOULD' --update-baseline known --out out
    says "breaks SHOULD cache.retains"
    never_says "not conformant"
    run -0 poolproof run a.lua --filter '*under SHOULD' --baseline known --out out
}

@test "a failure says what broke, where, and what to type next" {
    every_status
    run -1 poolproof run a.lua --filter 'a/red fail' --seed 7 --out out
    [[ ${lines[0]} == "backend reference"*"profile quick, seed 7" ]]
    [[ ${lines[1]} == "driver sim: "*simulator* ]]
    same "${lines[2]}" "FAIL a/red fail"
    [[ ${lines[3]} == "  cache.hit (MUST): "?* ]]
    same "${lines[4]}" "  expected 2, got 1"
    same "${lines[5]}" "  a.lua:10"
    same "${lines[6]}" "  fault fail/cache.hit"
    [[ ${lines[7]} == "  poolproof replay 1-"* ]]
    says "  | a clue"
    says $'cache.hit guards against bugs such as:\n    https://'
    grep -q "<a href='https://" out/report.html
    [[ $(xpath 'string(//failure)') == *https://* ]]
    same "$(xpath 'string(//property[@name="seed"]/@value)')" 7
    [[ $(xpath 'string(//property[@name="driver"]/@value)') == sim:*simulator* ]]
    jq -en 'input | .format == 1 and .seed == 7 and .backend.name == "reference" and .machine.cpus > 0' out/results.jsonl
}

@test "the verdict names the MUST clauses that broke, and what is not offered" {
    verdict() { xpath "string(//property[@name='verdict.$1']/@value)"; }
    every_status
    run -1 poolproof run a.lua --filter 'a/red fail' --filter 'a/red by*' --filter a/warn --out out
    [[ $(verdict cache) == "not conformant (partial): "*"MUST cache.hit, cache.pinned; breaks SHOULD cache.retains" ]]
    says "$(verdict cache)"
    run -0 poolproof run a.lua --filter a/warn --out out
    [[ $(verdict cache) == "conformant (partial): "* ]]
    run -1 poolproof run a.lua --filter 'a/red error' --out out
    [[ $(verdict cache) == undecided* ]]
    run -0 poolproof run a.lua --filter a/pass --out out
    same "$(verdict cache)" "not tested"
    run -0 poolproof run a.lua --filter a/pass --out out --backend "$BUILD/tests/unruly-plain.so"
    same "$(verdict cache)" "not offered"
}

@test "names and output may be any bytes" {
    scenario 'a<&>.lua' <<'END'
local awkward = '<&" ]]> \27[31m \0 \255\254 \u{FFFE} \r\n%s é'
pp.scenario(awkward, { matrix = { v = { "\0", "\\x00" } }, run = function(t)
  io.write(awkward)
  t:fail(awkward)
end })
END
    run -1 poolproof run . --out out
    agrees
    never_says $'\e'
    iconv -f UTF-8 -t UTF-8 out/results.jsonl - <<<"$output" >/dev/null
    same "$(xpath 'string(//testcase[1]/@classname)')" 'a<&>'
    same "$(xpath 'string(//testcase[1]/@name)' | cut -d'[' -f1-2)" '<&" ]]> \x1b[31m \x00 \xff\xfe \xef\xbf\xbe \x0d\x0a%s é'
    says '| <&" ]]> \x1b[31m \x00 \xff\xfe'
    run -1 poolproof run . --out out --filter "$(poolproof list . | head -1)"
    same "${lines[-1]}" "0 passed, 1 failed, 0 skipped"
}

@test "a name or a load error of many megabytes leaves the reports readable" {
    scenario a.lua <<<'local long = ("x"):rep(11000000)
        pp.scenario("x", { matrix = { v = { long .. 1, long .. 2 } }, run = type })'
    scenario b.lua <<<'error(("x"):rep(11000000))'
    run -1 poolproof run . --out out
    agrees
    same "${lines[-1]}" "2 passed, 1 failed, 0 skipped"
    (($(stat -c %s out/junit.xml) < 100000))
}

@test "repetitions keep one log" {
    scenario a.lua <<<'pp.scenario("x", { run = function() io.write(("x"):rep(40000)) end })'
    run -0 poolproof run a.lua --repeat 4 --out out
    same "$(cd out && echo logs/*)" "$(jq -r '.log // empty' out/results.jsonl)"
}

@test "100 MB of output is cut in the reports and kept in a log" {
    scenario a.lua <<'END'
pp.scenario("x", { timeout = 120, run = function(t)
  io.write("first\n")
  local megabyte = ("x"):rep(1000000)
  for _ = 1, 100 do io.write(megabyte) end
  io.write("\nlast\n")
  t:fail(megabyte)
end })
END
    run -1 poolproof run a.lua --out out
    agrees
    [[ $(xpath 'string(//system-out)') == first*"bytes of output cut here; all of it is in logs/"*last ]]
    ((${#output} < 10000 && $(stat -c %s out/junit.xml) < 100000))
    same "$(stat -c %s out/logs/*.log)" 100000012
    trivial a.lua 1
    run -0 poolproof run a.lua --out out
    same "$(ls out/logs)" ""
}

@test "many talkative failures leave junit.xml under GitLab's 30 MB" {
    trivial a.lua 200
    sed -i 's/function() end/function(t) io.write(("\\38"):rep(32000)) t:fail("x") end/' a.lua
    run -1 poolproof run a.lua --out out
    agrees
    (($(stat -c %s out/junit.xml) < 30000000))
    [[ $(xpath 'string(//testcase[200]/failure)') == *"cut to keep this file small"* ]]
}

@test "a terminal gets progress and colour, unless NO_COLOR says otherwise" {
    every_status
    on_terminal() { TERM=xterm script -qec "poolproof run a.lua -j1 --filter a/pass --filter 'a/red timeout' --timeout 0.5" /dev/null </dev/null; }
    NO_COLOR='' run -1 on_terminal
    says $'\e[1;31mTIMEOUT'
    says "/2, 0 failed"
    never_says "PASS"
    NO_COLOR=1 run -1 on_terminal
    never_says $'\e[1;31m'
    says "TIMEOUT a/red timeout"
}
