local pp = require("poolproof")

pp.scenario("a paused pool holds its tasks back", {
  covers = { "tiny.pause" },
  explore = true,
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 2, tiny_paused = true })
    local ran = t:counter()
    pool:submit(ran)
    pool:submit(ran)
    t:check(not ran:wait(1, 0.01), "a task ran while the pool was paused")
    pool:tiny_pause(false)
    ran:wait(2)
  end,
})

pp.scenario("cancel races the workers", {
  covers = { "tiny.cancel" },
  explore = true,
  sweep = { "malloc" },
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 2 })
    local ran = t:counter()
    for _ = 1, 3 do
      pool:submit(ran)
    end
    local dropped = pool:tiny_cancel()
    pool:wait()
    t:equal(ran:get() + dropped, 3, "tasks run or dropped")
  end,
})

-- The same promise, for whatever programs Poolproof draws: these calls, on any threads.
pp.model("programs", {
  covers = { "tiny.cancel" },
  needs = { "tiny.cancel" },
  programs = { long = 30, races = 30 },
  setup = {
    run = function(t)
      return { pool = t:thread_pool({ threads = 2 }), submitted = t:counter(), ended = t:counter() }
    end,
  },
  operations = {
    submit = {
      weight = 3,
      run = function(_, _, w)
        w.submitted:add()
        w.pool:submit(w.ended)
      end,
    },
    cancel = {
      run = function(_, _, w)
        w.ended:add(w.pool:tiny_cancel())
      end,
    },
  },
  finish = function(t, w)
    w.pool:wait()
    t:equal(w.ended:get(), w.submitted:get(), "tasks run or dropped")
  end,
})
