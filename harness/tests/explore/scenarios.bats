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

@test "a run whose course depends on its threads' addresses replays" {
    cat >handle.c <<'END'
#include <lauxlib.h>
#include <pthread.h>
static int handle(lua_State *L) { return lua_pushinteger(L, pthread_self() >> 12), 1; }
int luaopen_handle(lua_State *L) { return lua_pushcfunction(L, handle), 1; }
END
    # shellcheck disable=SC2046 # the flags are words
    cc -shared -fPIC $(pkg-config --cflags lua5.4) handle.c -o handle.so
    scenario seeded.lua <<'END'
local handle = package.loadlib("./handle.so", "luaopen_handle")()
pp.scenario("seeded", { explore = 1000, run = function(t)
  local claims = t:counter()
  local function claim()
    for _ = 1, handle() % 61 do claims:get() end
    if claims:get() == 0 then claims:add(1) end
  end
  local one, other = t:spawn(claim), t:spawn(claim)
  one:join()
  other:join()
  t:at_most(claims:get(), t:size({ quick = 2, controlled = 1 }))
end })
END
    setarch -R true || skip "this machine always randomises addresses"
    run -1 poolproof run seeded.lua --seed 1 --out out
    says "preempted"
    never_says "did not fail a second time"
    token=$(sed -n 's/^ *poolproof replay //p' <<<"$output" | head -1)
    for _ in 1 2 3; do
        run -1 poolproof replay "$token"
        never_says "diverged"
    done
}

@test "an object that one thread makes and another uses is ordered by each way of handing it over" {
    scenario handed.lua <<'END'
local ways = {
  channel = function(t)
    local channel = t:channel()
    return function(pool) channel:send(pool) end, function() return channel:receive() end
  end,
  log = function(t)
    local log = t:log()
    return function(pool) log:add({ pool = pool }) end, function()
      while #log:entries() == 0 do t:gate():wait(0.001) end
      return log:entries()[1].pool
    end
  end,
}
pp.scenario("handed", { explore = 40, matrix = { way = { "channel", "log" } }, run = function(t, p)
  local give, take = ways[p.way](t)
  local maker = t:spawn(function() give(t:thread_pool({ threads = 1 })) end)
  take():parallel_for(2, function() end)
  maker:join()
end })
END
    run -0 poolproof run handed.lua --out out
}
