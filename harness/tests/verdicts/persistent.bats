#!/usr/bin/env bats
# Faults that persist in a generated program.
load one_step

@test "a persistent fault ends with the step in which it has failed 512 calls" {
    backend c <<<'for (int call = 0; call < 200; call++) free(malloc(1));'
    scenario m.lua <<END
pp.model("pools", {
  programs = { long = 20, races = 0 },
  operations = {
    cycle = {
      when = function(d) return d.alone end,
      run = function(t)
        if t:injected() == 0 then t:inject("malloc", 1, true) end
        t:thread_pool({ threads = 1 }):close()
        local log <close> = io.open("$PWD/failed", "a")
        log:write(t:injected(), "\n")
      end,
    },
  },
})
END
    run -0 poolproof run m.lua --out out --backend ./step.so --seed 1
    [ "$(sort -nu failed | xargs)" = "200 400 600" ]
    [ "$(uniq -d failed)" ]
}
