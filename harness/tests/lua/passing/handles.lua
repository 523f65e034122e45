local pp = require("poolproof")

local function scenario(name, run)
  pp.scenario(name, { run = run, explore = 30 })
end

local function raises(t, text, action, ...)
  local succeeded, message = pcall(action, ...)
  t:check(not succeeded and message:find(text, 1, true), tostring(message))
end

scenario("counters add up, and wake those who wait", function(t)
  local counter = t:counter(10)
  for _ = 1, 3 do t:spawn(counter) end
  t:equal(counter:wait(13), true)
  t:equal(counter:wait(14, 0.001), false)
  counter:set(-1)
  t:equal(counter:add(2), 1)
end)

scenario("a gate holds until it is opened", function(t)
  local gate, passed = t:gate(), t:counter()
  local thread = t:spawn(t:steps(gate, passed))
  t:equal({ gate:wait(0.001), gate:is_open(), passed:get() }, { false, false, 0 })
  gate:open()
  thread:join()
  t:equal({ gate:wait(), gate:is_open(), passed:get() }, { true, true, 1 })
end)

scenario("a barrier keeps rounds apart", function(t)
  local barrier, arrivals = t:barrier(3), t:counter()
  for _ = 1, 3 do
    t:spawn(function()
      for round = 1, 2 do
        arrivals:add()
        barrier:wait()
        t:at_least(arrivals:get(), 3 * round)
      end
    end)
  end
end)

scenario("a recorder sees each thread and their overlap", function(t)
  local recorder = t:recorder(t:barrier(2))
  local first, second = t:spawn(recorder), t:spawn(recorder)
  first:join()
  second:join()
  local seen, here = recorder:threads(), t:this_thread()
  t:equal({ #seen, recorder:peak(), seen[1].runs }, { 2, 2, 1 })
  t:check(seen[1].id ~= seen[2].id and seen[1].id ~= here.id)
  t:equal({ seen[1].cpus, seen[1].flushes_denormals }, { here.cpus, false })
end)

scenario("a tally counts by index", function(t)
  local tally = t:tally(2)
  t:spawn(tally):join()
  t:equal({ tally:get(1), tally:add(2, 1) }, { 1, 1 })
  tally:expect(1)
  raises(t, "3 is not from 1 to 2", tally.get, tally, 3)
end)

pp.scenario("burning takes time", { run = function(t)
  local start = t:now()
  t:burn(0.01):run()
  t:at_least(t:now() - start, 0.01)
end })

scenario("a closed handle refuses use, on any thread", function(t)
  local pool = t:thread_pool({ threads = 1 })
  pool:close()
  pool:close()
  raises(t, "is closed", pool.parallel_for, pool, 1, print)
  t:spawn(function() raises(t, "is closed", pool.submit, pool, print) end)
end)

scenario("close waits for a call on another thread", function(t)
  local pool, entered, done = t:thread_pool({ threads = 2 }), t:counter(), t:counter()
  t:spawn(function() pool:parallel_for(2, t:steps(entered, t:burn(0.005), done)) end)
  entered:wait(1)
  pool:close()
  t:equal(done:get(), 2)
end)

scenario("a loop cannot close its own pool", function(t)
  local pool = t:thread_pool({ threads = 2 })
  pool:parallel_for(2, function() raises(t, "own work cannot close it", pool.close, pool) end)
end)

scenario("a method refuses another handle", function(t)
  local counter, gate = t:counter(), t:gate()
  raises(t, "expected a counter", counter.add, gate)
  raises(t, "call methods with ':'", counter.add, 1)
  raises(t, "expected a thread", getmetatable(t:spawn(counter)).__close, io.stdout)
end)

scenario("a backend's error has a status", function(t)
  local options = { threads = 2, affinity = "x" }
  local succeeded, problem = t:try(t.thread_pool, t, options)
  t:equal({ succeeded, problem.status, tostring(problem) }, { false, "invalid", problem.message })
  t:equal(t:fails({ "busy", "invalid" }, t.thread_pool, t, options).status, "invalid")
  t:equal({ t:try(math.max, 1, 2) }, { true, 2 })
  t:fails("invalid", error, t:spawn(function() return problem end):join())
end)

pp.scenario("the ledger counts the backend's threads and not the scenario's", { run = function(t)
  local gate, before = t:gate(), t:made("threads")
  t:spawn(gate)
  local pool = t:thread_pool({ threads = 3 })
  t:equal(t:live("threads"), 2)
  pool:close()
  t:equal({ t:live("threads"), t:peak("threads"), t:made("threads") - before }, { 0, 2, 2 })
  t:plateau("threads", 1, function() t:thread_pool({ threads = 2 }):close() end)
  local pools = {}
  t:plateau("threads", 1, function()
    pools[#pools + 1] = t:thread_pool({ threads = 2 })
  end, function() return #pools end)
  gate:open()
end })
