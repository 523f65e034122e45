# Scenario threads under the scheduler.
load explore

@test "a case says how many schedules and threads it saw" {
    scenario adds.lua <<'END'
pp.scenario("adds", { explore = 30, run = function(t)
  local total = t:counter()
  local other = t:spawn(function() total:add(1) end)
  total:add(1)
  other:join()
  t:equal(total:get(), 2)
end })
END
    run -0 poolproof run adds.lua --out out
    jq -es 'any(.schedules == 30 and .distinct_schedules > 1 and .threads == 2)' \
        out/results.jsonl
}

@test "a race between scenario threads is found, and its token replays" {
    scenario race.lua <<'END'
pp.scenario("race", { explore = 1000, run = function(t)
  local claims = t:counter()
  local function claim() if claims:get() == 0 then claims:add(1) end end
  local other = t:spawn(claim)
  claim()
  other:join()
  t:equal(claims:get(), 1)
end })
END
    run -1 poolproof run race.lua --out out
    token=$(sed -n 's/^ *poolproof replay //p' <<<"$output" | head -1)
    for _ in 1 2 3; do
        run -1 poolproof replay "$token"
        says "preempted"
        never_says "diverged"
    done
}

@test "a schedule that fails only once is reported, however late it comes" {
    scenario once.lua <<'END'
pp.scenario("once", { explore = true, run = function(t)
  local file <close> = assert(io.open("runs", "a"))
  t:check(file:write("x"):seek("end") ~= tonumber(os.getenv("FAILING")), "the one bad run")
end })
END
    for failing in 10 237; do
        rm -f runs
        FAILING=$failing run -1 poolproof run once.lua --out out
        says "the one bad run"
        says "did not fail a second time"
    done
}
