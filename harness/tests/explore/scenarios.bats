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
