# The cache's scenarios on another design, each check that the binding makes, and misuse of its API.
load ../../../tests/helpers

# caught FAULT FILE CLAUSE TEXT: that file's scenarios charge the fault to the clause.
caught() {
    run -1 poolproof run "$SOURCE/scenarios/cache/$2.lua" --backend "$BUILD/tests/plain-map.so" \
        --set "fault=$1" --no-explore --out out
    jq -e --slurp --arg clause "$3" --arg text "$4" \
        'any(.[].findings[]?; .clause == $clause and (.message | contains($text)))' out/results.jsonl
}

@test "a plain map of another design passes what it offers and skips the rest by name" {
    run -0 poolproof run "$SOURCE/scenarios/cache" --backend "$BUILD/tests/plain-map.so" \
        --no-explore --strict --out out
    says ", 0 failed"
    [[ $(status_of "cache/keys/every field" | sort -u) == skip ]]
    [[ $(status_of "held entries survive[pressure=eviction,scope=shared]") == pass ]]
}

@test "another request's value is caught" {
    scenario bias.lua <<'LUA'
pp.scenario("the last bias", {
  covers = { "cache.concurrent" },
  run = function(t)
    local cache, convolution = t:cache(), t:convolution()
    cache:weights(convolution)
    convolution:set("bias", convolution:count("bias"), 1000)
    cache:weights(convolution)
  end,
})
LUA
    run -0 poolproof run bias.lua --backend "$BUILD/tests/plain-map.so" --out out
    run -1 poolproof run bias.lua --backend "$BUILD/tests/plain-map.so" --set fault=short-key --out out
    says "given the value of a different request"
}

@test "a null value and wrong contents are caught" {
    caught null hits cache.hit "a null value"
    caught unwritten hits cache.hit "packed weights are not what an uncached build gives"
    caught unwritten padding cache.padding "of a table is not what an uncached build gives"
}

@test "a pad buffer that is too small is caught" {
    caught short-pad padding cache.padding "but float 2 is"
}

@test "a value released early, twice or never is caught" {
    caught ignores-pins pins cache.pinned "released while it was pinned"
    caught double-release teardown cache.teardown "released twice"
    caught keeps-one teardown cache.teardown "1 of the cache's values not released"
}

@test "an entry shared in thread scope is caught" {
    caught claims-threads threads cache.thread "another thread's entry"
}

@test "misuse of the API is an error that says what is wrong" {
    scenario misuse.lua <<'LUA'
local mistakes = {
  function(t) t:cache({ scope = "threads" }) end,
  function(t) t:cache({ budget = 100 }) end,
  function(t) t:convolution({ kernel_width = 7 }) end,
  function(t) t:convolution({ input_channels = 65536, output_channels = 65536 }) end,
  function(t) t:convolution({ bias = false }):set("bias", 1, 1) end,
  function(t)
    local cache, convolution = t:cache(), t:convolution()
    t:convolve(convolution, cache:table(convolution), cache:weights(convolution))
  end,
  function(t)
    local cache = t:cache()
    local entry = cache:weights(t:convolution())
    cache:close()
    entry:id()
  end,
}
for number, mistake in ipairs(mistakes) do
  pp.scenario("mistake " .. number, { run = mistake })
end
LUA
    run -1 poolproof run misuse.lua --out out
    [[ $(status_of mistake | sort | uniq -c | xargs) == "7 error" ]]
    says "did you mean 'thread'"
    says "give 'budget' and 'max_entries' together"
    says "the kernel does not fit"
    says "the convolution is too large"
    says "has no bias"
    says "not this convolution's entry"
    says "this cache entry is closed"
}

@test "the limit on values is for each run of the body, however often the leak check repeats it" {
    scenario large.lua <<'LUA'
pp.scenario("large", { needs = { "driver" }, matrix = { api = { "level-zero" } }, run = function(t)
  for _ = 1, 2 do
    t:cache():weights(t:convolution({ input_channels = 1000, output_channels = 1300 }))
  end
  t:driver():call("zeContextCreate")
end })
LUA
    run -1 poolproof run large.lua --out out
    says leaked
    never_says "too much memory"
}
