#!/usr/bin/env bats
# A failure is shrunk, printed, replayed and charged, and hides no other. Most of these models are of
# things made in Lua, with the bugs planted there.
load model

# sums STATEMENT: a model of a sum, whose `check` step runs the statement.
sums() {
    scenario m.lua <<END
pp.model("sums", {
  covers = { "pool.for.once" },
  programs = { races = 0 },
  setup = { run = function(t) return { sum = t:counter() } end },
  operations = {
    add = {
      draw = function(d) return { amount = d:count(0, 100000), label = d:pick({ "a", "b\n\"" }) } end,
      run = function(_, a, world) world.sum:add(a.amount) end,
    },
    clear = { run = function(_, _, world) world.sum:set(0) end },
    idle = { run = function() end },
    check = { clause = "cache.key", run = function(t, _, world) $1 end },
  },
})
END
}

@test "steps and numbers shrink to the least that fails, which is charged to its operation" {
    sums 't:at_most(world.sum:get(), 4096)'
    run -1 poolproof run m.lua --out out --seed 1 --no-explore
    same "$(found .clause)" cache.key
    same "$(steps | grep -c 'm:add') $(steps | tail -1)" "1 m:check()"
    says 'm:add({ amount = 4097, label = "a" })'
    fails_again
    grep -q 'm:add({ amount = 4097' out/junit.xml out/report.html
}

@test "--no-shrink ends the case at the program that failed" {
    sums 't:at_most(world.sum:get(), 4096)'
    run -1 poolproof run m.lua --out out --seed 1 --no-shrink
    never_says "shrunk from"
    fails_again
}

@test "a hang is shrunk, and charged to the operation that hangs" {
    sums 'if world.sum:get() > 0 then t:gate():wait() end'
    run -1 poolproof run m.lua --out out --seed 1 --timeout 0.5
    same "$(found '"\(.kind) \(.clause)"' | head -1)" "deadlock cache.key"
    says 'm:add({ amount = 1,'
    fails_again --timeout 0.5
}

@test "a slow failure that no schedule shows is printed without schedules" {
    sums 'if t:size({ quick = 1, controlled = 0 }) > 0 then t:gate():wait(0.35) t:fail("late") end'
    run -1 poolproof run m.lua --out out --seed 1 --filter '*long*'
    says "shrunk from"
    never_says "explore ="
}

@test "a failure that takes long work is not tried under the scheduler" {
    sums 'assert(io.open(t:size({ quick = "free", controlled = "scheduled" }), "w")):close()
      local began = os.clock()
      while os.clock() < began + 0.35 do end
      t:fail("at last")'
    run -1 poolproof run m.lua --out out --seed 1 --filter '*long*'
    says "shrunk from"
    [ -e free ]
    [ ! -e scheduled ]
}

@test "a dear program is printed with fewer schedules, since a pass must run them all" {
    sums 'local began = os.clock() while os.clock() < began + 0.03 do end t:fail("at last")'
    run -1 poolproof run m.lua --out out --seed 1 --filter '*long*'
    (($(found .program | sed -n 's/^ *explore = \([0-9]*\),/\1/p' | head -1) < 1500))
}

@test "a deadlock of free-running threads is not left to time out, and a long wait is none" {
    sums 'if world.sum:get() > 0 then t:gate():wait() end'
    run -1 poolproof run m.lua --out out --seed 1 --no-explore --no-shrink --filter '*long*'
    same "$(found '"\(.kind) \(.clause)"')" "deadlock cache.key"
    says "every thread is waiting"
    sums 'if world.sum:get() > 0 then t:gate():wait(60) end'
    run -1 poolproof run m.lua --out out --seed 1 --no-explore --no-shrink --filter '*long*' --timeout 1
    same "$(found .kind)" timeout
}

@test "a race shrinks to its two steps, and its token gives the same schedule each time" {
    scenario m.lua <<'END'
pp.model("counts", {
  covers = { "pool.for.once" },
  programs = { long = 0 },
  setup = { run = function(t) return { racy = t:counter(), exact = t:counter() } end },
  finish = function(t, world) t:equal(world.racy:get(), world.exact:get()) end,
  operations = {
    raise = { run = function(_, _, world) world.racy:set(world.racy:get() + 1) world.exact:add() end },
    look = { run = function(_, _, world) world.racy:get() end },
  },
})
END
    run -1 poolproof run m.lua --out out --seed 2
    steps | grep -qE 'm:together|m:crowd'
    (($(steps | grep -c 'm:') <= 3))
    fails_again
    local first=$output
    run -1 poolproof replay "$(found .replay | head -1)"
    same "$output" "$first"
}

@test "a fault that nearly every program meets hides no other, on any seed" {
    scenario m.lua <<'END'
pp.model("two", {
  programs = { races = 0 },
  setup = { run = function(t) return { armed = t:counter() } end },
  operations = {
    common = { clause = "cache.hit", weight = 30, run = function(t) t:fail("always") end },
    arm = { run = function(_, _, world) world.armed:add() end },
    rare = { clause = "cache.key", run = function(t, _, world) t:at_most(world.armed:get(), 2) end },
  },
})
END
    run -1 poolproof run m.lua --out out --seed 1 --update-baseline known
    same "$(grep -c '^sometimes fail cache\.\(hit\|key\) m/two' known)" 2
    for seed in 2 3 4; do
        run -0 poolproof run m.lua --out out --seed $seed --baseline known
        same "$(found .clause | sort | xargs)" "cache.hit cache.key"
    done
    sed -i /cache.key/d known
    run -1 poolproof run m.lua --out out --baseline known --seed 5
}

@test "each failed call that crashes is found, with the fault as a step" {
    cc -g -shared -fPIC -I"$SOURCE/harness/include" "$BATS_TEST_DIRNAME/../runner/task_pool.c" \
        -DPLACES=2 -o pool.so
    scenario m.lua <<'END'
pp.model("pools", {
  faults = { malloc = "pool.submit.once" },
  programs = { long = 0, races = 0 },
  operations = {
    cycle = { clause = "pool.destroy.joins", fault_clause = "pool.create.failure",
      when = function(d) return d.alone and d.runs == 1 end,
      run = function(t) t:thread_pool({ threads = 1 }):close() end },
  },
})
END
    run -1 poolproof run m.lua --out out --backend ./pool.so --seed 1
    same "$(found '"\(.kind) \(.clause)"' | sort | uniq -c | xargs)" "2 crash pool.create.failure"
    says 't:inject("malloc", 1)'
    says 't:inject("malloc", 2)'
    fails_again --backend ./pool.so
}

@test "a failure that does not come again is still reported" {
    sums "if not io.open('$PWD/seen') then io.open('$PWD/seen', 'w'):close() t:fail('once') end"
    run -1 poolproof run m.lua --out out --seed 1
    says "did not fail in this way again"
}

@test "a token is inconclusive once the model has lost its operation" {
    sums 't:at_most(world.sum:get(), 4096)'
    run -1 poolproof run m.lua --out out --seed 1
    sed -i 's/add = {/increase = {/' m.lua
    run -3 poolproof replay "$(found .replay)"
    says "has changed since this token was printed"
}

@test "t:charge takes the failures that need its step, whatever clause they name, and no others" {
    scenario m.lua <<'END'
pp.model("charges", {
  covers = { "cache.key", "stream.late" },
  programs = { races = 0 },
  setup = { run = function(t) return { upset = t:gate() } end },
  operations = {
    upset = { weight = 9, run = function(t, _, world) t:charge("stream.late") world.upset:open() end },
    always = { run = function(t) t:clause("cache.key"):fail("always") end },
    after = { run = function(t, _, world) t:clause("cache.key"):check(not world.upset:is_open()) end },
  },
})
END
    run -1 poolproof run m.lua --out out --seed 1 --no-explore
    same "$(found .clause | sort | xargs)" "cache.key stream.late"
}

@test "a failed call's clause takes the place of a MUST from t:charge, and not of a SHOULD" {
    for pair in "stream.reset cache.failure" "stream.reset.held stream.reset.held"; do
        scenario m.lua <<END
pp.model("charges", {
  needs = { "cache" },
  covers = { "cache.key", "${pair% *}" },
  faults = { malloc = "cache.failure" },
  programs = { long = 0, races = 0 },
  operations = {
    open = { run = function(t)
      t:charge("${pair% *}")
      t:cache():close()
      t:equal(t:injected(), 0)
    end },
  },
})
END
        run poolproof run m.lua --out out --seed 1 --no-explore
        same "$(found .clause | sort -u)" "${pair#* }"
    done
}

@test "t:prepare takes a hang in its body, and no other" {
    for pair in "t:gate():wait()||cache.hit" "|t:gate():wait()|cache.key" "t:fail('no')||cache.key"; do
        IFS='|' read -r within after clause <<<"$pair"
        sums "t:prepare('cache.hit', function() $within end) $after"
        run -1 poolproof run m.lua --out out --seed 1 --timeout 0.5 --filter '*long*'
        same "$(found .clause | sort -u)" "$clause"
    done
}

@test "a fault that shows through many operations is not shrunk once for each" {
    scenario m.lua <<END
local function use(t, _, world)
  if world.armed:is_open() then
    local file <close> = assert(io.open("$PWD/failures", "a"))
    file:write("failed\n"):flush()
    t:fail("armed")
  end
end
local operations = { arm = { weight = 5, run = function(_, _, world) world.armed:open() end } }
for index = 1, 40 do operations["use" .. index] = { run = use } end
pp.model("many", {
  covers = { "cache.key" },
  programs = { races = 0 },
  setup = { run = function(t) return { armed = t:gate() } end },
  operations = operations,
})
END
    run -1 poolproof run m.lua --out out --seed 1 --no-explore
    (($(wc -l <failures) < 150))
}

@test "another failure that shows while one is shrunk is reported too" {
    # Only a search for the edge of the first failure comes upon the second.
    scenario m.lua <<'END'
pp.model("two", {
  programs = { long = 20, races = 0 },
  operations = { step = {
    draw = function(d) return { size = d:count(0, 1 << 62) } end,
    run = function(t, a)
      t:clause("pool.idle"):at_most(a.size, 777777)
      t:clause("cache.key"):not_equal(a.size, 777777)
    end,
  } },
})
END
    run -1 poolproof run m.lua --out out --seed 1
    same "$(found .clause | sort -u | xargs)" "cache.key pool.idle"
}
