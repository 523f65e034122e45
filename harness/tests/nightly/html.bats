#!/usr/bin/env bats
# report.html, as headless Chromium shows it.
load ../helpers

# show FOLDER [FRAGMENT]: leaves the page, after its script has run, in page.html. No name resolves, so
# the browser can reach nothing but the file.
show() {
    HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
        --disable-component-update --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$PWD/profile" \
        --dump-dom "file://$PWD/$1/report.html${2:-}" >page.html 2>browser.log
}

# at XPATH
at() {
    xmllint --html --encode UTF-8 --xpath "$1" page.html 2>/dev/null
}

mixed_suite() {
    scenario mixed.lua <<'LUA'
pp.scenario("fine", { covers = { "pool.for.once" }, run = function(t)
  t:plateau("threads", 2, function() t:thread_pool({ threads = 2 }):close() end)
end })
pp.scenario("old", { covers = { "pool.size" }, run = function(t) t:fail("as ever") end })
pp.scenario("flips", { covers = { "pool.independent" }, run = function(t)
  t:check(not os.getenv("LATER"), "only later")
end })
pp.scenario("mended", { run = function(t) t:check(os.getenv("LATER")) end })
LUA
}

@test "the verdict comes first, then what is new, and the counts are the console's" {
    mixed_suite
    run -1 poolproof run --out before mixed.lua
    LATER=1 run -1 poolproof run --out after mixed.lua
    run -1 poolproof report after --compare before --out compared
    show compared
    [ "$(at 'string(//h1)')" = "Poolproof: Failed" ]
    [ "$(at 'string(//*[@id="counts"])')" = "${lines[-1]}" ]
    [[ $(at 'string(//*[@id="verdict"])') == *"not conformant"*pool.independent* ]]
    [ "$(at '//h2/text()' | head -n 4 | xargs)" = "2 faults, 1 new New failures (1) Still failing (1) Fixed (1)" ]
    [[ $(at 'string(//*[@id="new"])') == *flips*"pool.independent (MUST)"*"only later"*mixed.lua:7* ]]
    [ "$(at 'string(//*[@id="plots"]//polyline/@points)' | wc -w)" = 10 ]
    # A link to a bug report loads nothing.
    run -1 grep -P 'src=|(?<!<a )href=|url\(|@import' compared/report.html

    read -ra replay <<<"$(at 'string(//*[@id="new"]//*[@class="replay"])')"
    LATER=1 run -1 "${replay[@]}"
    says "only later"
}

@test "merged runs get a column each" {
    local some=(--no-explore --filter 'thread_pool/wait/*' --filter 'thread_pool/lifetime/destroy*')
    poolproof run "${some[@]}" --out one
    poolproof run "${some[@]}" --out two --backend pthreadpool
    poolproof report one two --out both
    show both
    [ "$(at '//*[@id="clauses"]//tr[1]/th/text()' | xargs)" = "Clause reference pthreadpool Level Rule" ]
    [ "$(at '//*[@id="clauses"]//tr[th="pool.wait "]/td[position() < 3]/text()' | xargs)" = "met skipped" ]
}

@test "a failing schedule has a lane for each thread, and a leak its stack" {
    scenario race.lua <<'LUA'
pp.scenario("lost update", { explore = 1000, run = function(t)
  local count = t:counter()
  local function add() count:set(count:get() + 1) end
  local other = t:spawn(add)
  if t:size({ quick = true, controlled = false }) then other:join() end
  add()
  other:join()
  t:equal(count:get(), 2)
end })
pp.scenario("grows", { run = function(t)
  t:plateau("threads", 1, function() t:thread_pool({ threads = 2 }) end)
end })
LUA
    run -1 poolproof run --out out race.lua
    show out
    [ "$(at 'count((//table[@class="lanes"])[1]//th)')" = 2 ]
    [ "$(at 'count(//table[@class="lanes"]//tr[td[2][@class="step"]]) > 0')" = true ]
    [[ $(at 'string(//details[contains(summary, "grows")]//ol)') == *"pp_thread_pool_create (pool.c:"* ]]
}

@test "text from a scenario stays text" {
    scenario hostile.lua <<'LUA'
local text = "</script></pre><b id=injected onclick='x'>\"&amp;<!--<script>\27\0\255"
pp.scenario(text, { run = function(t) print(text) t:fail(text) end })
LUA
    run -1 poolproof run --out out hostile.lua
    show out
    [ "$(at 'count(//*[@id="injected"] | //*[@onclick])')" = 0 ]
    for place in '//section/details/summary' '//pre[@class="message"]' '//details/details/pre' \
        '//*[@class="faults"]//dd[2]' '//*[@id="all"]//td[2]'; do
        [[ $(at "string($place)") == *"</script></pre><b id=injected onclick='x'>\"&amp;<!--<script>"* ]]
    done
}

@test "the filter narrows every section" {
    mixed_suite
    run -1 poolproof run --out out mixed.lua
    show out '#filter=POOL.SIZE+ever'
    [ "$(at 'string(//*[@id="shown"])')" = "Showing 1 of 1" ]
    [ "$(at 'string(//section/details[not(@hidden)]/summary)')" = "fail mixed/old" ]
    [ "$(at 'count(//*[@id="plots"][@hidden])')" = 1 ]
}

@test "100,000 cases make a page of few elements" {
    scenario one.lua <<<'pp.scenario("case", { run = error })'
    run -1 poolproof run --out one one.lua
    mkdir many
    jq -c 'if .type == "run" then .shard.cases = 100000
        elif .id then range(100000) as $i | .id += " \($i)" | if .position then .position = $i else . end
        else . end' one/results.jsonl >many/results.jsonl
    run -1 poolproof report many --out out
    show out
    [ "$(at 'string(//*[@id="shown"])')" = "Showing 200 of 100000" ]
    [ "$(at 'count(//*) < 10000')" = true ]
    show out '#filter=99999'
    [ "$(at 'string(//*[@id="all"]//td[2])')" = "one/case 99999" ]
}
