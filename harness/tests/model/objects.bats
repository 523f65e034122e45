#!/usr/bin/env bats
# Whatever is drawn, no step meets an object that is closed, and each object is closed once.
load model

@test "objects are used only while open, by any thread, and also in steps that outlast theirs" {
    cp "$BATS_TEST_DIRNAME/lifetimes.lua" m.lua
    run -0 poolproof run m.lua --out out --seed "$RANDOM"
    run -0 jq -rs '[.[].states // empty | to_entries[] | select(.value > 0).key] | unique | length' \
        out/results.jsonl
    same "$output" 4
}

@test "no step that outlasts its own is drawn at any depth in a repeat of steps that are alone" {
    scenario m.lua <<'END'
pp.model("repeats", {
  programs = { long = 100, races = 0 },
  setup = { run = function(t) return { left = t:counter() } end },
  settle = function(_, world) world.left:set(0) end,
  objects = { thing = { close = function() end } },
  operations = {
    thing = { makes = "thing", run = function() return {} end },
    twice = {
      draw = function(d) return { body = d:steps({ runs = 2, inline = true, size = 4 }) } end,
      run = function(_, a) for _ = 1, a.body and 2 or 0 do a.body() end end,
    },
    aside = {
      draw = function(d) return { body = d:steps({ once = true, size = 2 }) } end,
      run = function(_, a) if a.body then a.body() end end,
    },
    leave = {
      draw = function(d)
        local body = d:steps({ later = d:one("thing"), size = 1 })
        d:require(body)
        return { body = body }
      end,
      run = function(_, _, world) world.left:add() end,
    },
    audit = {
      when = function(d) return d.alone end,
      run = function(t, _, world) t:equal(world.left:get(), 0, "steps left running") end,
    },
  },
})
END
    run -0 poolproof run m.lua --out out --seed 1
}

@test "included models keep their worlds, and only operations for anywhere run inside another's" {
    scenario parts.lua <<'END'
local function part(name, needs)
  pp.model(name, {
    needs = needs,
    states = { "inside the other" },
    setup = { run = function(t)
      t:check(not needs, "it lacks what it needs")
      return { name = name }
    end },
    operations = {
      nest = {
        draw = function(d) return { body = d:steps({ size = 2, host = name }), host = d.host } end,
        run = function(t, a, world)
          t:equal({ world.name, a.host or name }, { name, name })
          if a.body then t:spawn(a.body):join() end
        end,
      },
      visit = {
        anywhere = true,
        draw = function(d) return { abroad = d.nested and not d.host } end,
        run = function(t, a) if a.abroad then t:reached("inside the other") end end,
      },
    },
  })
end
part("one") part("two") part("three", { "cache" })
END
    scenario m.lua <<'END'
pp.model("all", {
  programs = { long = 60, races = 0 },
  includes = {
    a = pp.import("parts.lua", "one"), b = pp.import("parts.lua", "two"), c = pp.import("parts.lua", "three"),
  },
})
END
    cc -shared -fPIC "$BATS_TEST_DIRNAME/../compatibility/first_plugin.c" -o pool.so
    run -0 poolproof run m.lua --out out --backend ./pool.so --set excuse=none --seed 1
    same "${lines[-1]}" "1 passed, 0 failed, 0 skipped"
    run -0 jq -r 'select(.states) | .states["inside the other"] > 0, (.operations | keys | map(select(test("_"))) | join(" "))' \
        out/results.jsonl
    same "$output" $'true\na_nest a_visit b_nest b_visit'
    sed -i 's/b = pp.import("parts.lua", "two"), //' m.lua
    run -2 poolproof run m.lua --out out --backend ./pool.so --set excuse=none
    says "offers only one of the models"
}
