#!/usr/bin/env bats
# What programs reach is counted and reported, and those that reach something new are kept.
load model

# A lock of six dials. Each state is one more dial right, and random programs seldom get past four.
dials() {
    scenario m.lua <<'END'
pp.model("lock", {
  programs = { long = 150, races = 0 },
  states = { "1", "2", "3", "4", "5", "6", "never" },
  operations = {
    try = {
      when = function(d) return d.runs == 1 end,
      draw = function(d)
        local dials = {}
        for i = 1, 6 do dials[i] = d:pick({ 1, 2, 3, 4, 5, 6, 7, 8 }) end
        return dials
      end,
      run = function(t, dials)
        for i = 1, 6 do
          if dials[i] ~= 5 then return end
          t:reached(tostring(i))
        end
      end,
    },
    unused = { when = function() return false end, run = function() end },
  },
})
END
}

@test "reports show how often each operation and state was reached" {
    dials
    run -0 poolproof run m.lua --out out --seed 1
    [[ $output =~ \(150\ programs,\ [0-9]+\ of\ 5\ operations,\ [0-9]\ of\ 7\ states\) ]]
    run -0 jq -r 'select(.states) | "\(.operations.try > .states["1"]) \(.operations.unused) \(.states.never)"' \
        out/results.jsonl
    same "$output" "true 0 0"
    grep -qE '^ +0  unused' out/junit.xml
    grep -q '<td>never<td><b>never</b>' out/report.html
}

@test "a corpus carries what was reached to the next run, whatever else its file holds" {
    dials
    run -0 poolproof run m.lua --out out --seed 1 --corpus kept/programs
    local file=(kept/programs/*.txt)
    (($(wc -l <"${file[0]}") >= 2))
    printf '\xef\xbb\xbfnot a program\r\nlong._.setup.__._.gone.1.try.4.4.4.4.4.4.__\r\nlong._.se' >"${file[0]}"
    run -0 poolproof run m.lua --out out --seed 1 --corpus kept/programs
    jq -se 'any(.states["6"] > 0)' out/results.jsonl
}

@test "--duration is a campaign, with a corpus of its own" {
    dials
    run -0 poolproof run m.lua --out out --seed 1 --duration 2 --jobs 1
    jq -se 'any(.programs > 150)' out/results.jsonl
    ls out/corpus/*.txt
}

@test "a corpus that cannot be kept is refused before the run" {
    dials
    touch file
    run -2 poolproof run m.lua --out out --corpus file
    says "cannot keep a corpus in the folder file"
}

@test "too few programs are no pass" {
    scenario m.lua <<'END'
pp.model("idle", { programs = { races = 0 }, operations = {
  never = { when = function() return false end, run = function() end } } })
END
    run -3 poolproof run m.lua --out out
    says "only 0 of 150 programs passed"
}

@test "a few dear programs among the first do not end the case" {
    scenario m.lua <<'END'
pp.model("uneven", { programs = { long = 20, races = 0 },
  operations = { step = { run = function() end } },
  setup = { run = function()
    local runs <close> = assert(io.open("runs", "a"))
    local earlier, began = runs:write("."):seek("end"), os.clock()
    while earlier <= 5 and earlier ~= 3 and os.clock() < began + 1.2 do end
  end } })
END
    run -0 poolproof run m.lua --out out
    says "(20 programs"
}

@test "a dear program is not kept, though it reaches something new" {
    scenario m.lua <<'END'
pp.model("waits", { programs = { long = 2, races = 0 }, states = { "new" },
  matrix = { seconds = { 0, 0.6 } },
  operations = { step = { run = function(t) t:reached("new") end } },
  setup = {
    draw = function(d) return { seconds = d.parameters.seconds } end,
    run = function(t, a) t:gate():wait(a.seconds) end } })
END
    run -0 poolproof run m.lua --out out --corpus cheap --filter '*seconds=0,*'
    run -0 poolproof run m.lua --out out --corpus dear --filter '*seconds=0.6,*'
    grep -rq . cheap
    run -1 grep -rq . dear
}

@test "a model that fails too often to go on leaves its other clauses to other cases" {
    scenario m.lua <<'END'
pp.model("broken", { covers = { "pool.wait", "pool.size" }, programs = { races = 0 },
  operations = { step = { clause = "pool.wait", run = function(t) t:check(false) end } } })
pp.scenario("written", { covers = { "pool.size" }, run = function(t) t:check(true) end })
END
    run -1 poolproof run m.lua --out out
    says "programs passed"
    says "meets 1 of"
    sed -i 's/pool.wait/pool.submit.steals/' m.lua
    run poolproof run m.lua --out out
    [[ $output =~ thread_pool\ +undecided ]]
}

@test "a failure that is being shrunk as the time runs out is reported" {
    scenario m.lua <<'END'
pp.model("late", { programs = { long = 20, races = 0 }, operations = { step = { run = function(t)
  local journal <close> = io.open("out/results.jsonl")
  if journal:read("a"):find('"status"') then t:gate():wait(0.2) t:fail("in spare time") end
end } } })
END
    run -1 poolproof run m.lua --out out --seed 1 --duration 1.5 --jobs 1
    says "in spare time"
}
