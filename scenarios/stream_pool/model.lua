-- The stream pool's specification, from which programs are drawn. The harness checks that each
-- stream given out is alive and of the place asked for. lib/stream_calls.lua checks its kind and
-- the caller's context, and lib/stream_history.lua the rotation, the loans and who gets a stream.
-- Requests are made in lib/stream_requests.lua, errors and resets in lib/stream_mishaps.lua, and
-- CUDA's captures in lib/stream_captures.lua.
--
-- Steps learn where they stand from these fields of `d`:
--   warming    they are being repeated, to see what grows
--   confined   they may only pick, borrow and give back, and may be refused
--   capturing  that is because of a capture
local pp = require("poolproof")
local calls = require("lib.stream_calls")
local captures = require("lib.stream_captures")
local draws = require("lib.stream_draws")
local history = require("lib.stream_history")
local mishaps = require("lib.stream_mishaps")
local requests = require("lib.stream_requests")
local streams = require("lib.stream_pool")

local MOST_DEVICES, WARMING_THREADS = 32, 10
-- A logged step costs as much as dozens of calls, so longer loops are inside the operations.
local MOST_RUNS = 130

local is_owner = draws.is_owner

local function has_time(d)
  return d.fuel >= 300 and not d.scheduled and not d.faults
end

---@type table<string, pp.OperationFields>
local operations = {}
for _, group in ipairs({ requests, mishaps, captures }) do
  for name, operation in pairs(group) do
    operations[name] = operation
  end
end

-- Handles -----------------------------------------------------------------------------------------

operations.registry = {
  makes = "registry", clause = "stream.place", weight = 0.6, anywhere = true,
  draw = draws.registry,
  run = function(t, a, w) return calls.open(t, w, a) end,
}

-- A copy shares everything, and may outlive the original.
operations.copy = {
  makes = "registry", clause = "stream.registry", needs = { "stream_pool.copy" }, anywhere = true,
  draw = function(d)
    local original = d:one("registry", is_owner)
    return { of = original, _sizes = original._sizes }
  end,
  run = function(t, a, w) return calls.derive(t, w, a.of, "copy") end,
}

-- However many copies there are, the registry lasts while one does.
operations.copies = {
  clause = "stream.registry", needs = { "stream_pool.copy" }, weight = 0.3, anywhere = true,
  draw = function(d)
    return { of = d:one("registry", is_owner), count = d:count(2, d.fuel, { 256 }) }
  end,
  run = function(_, a)
    local copies = {}
    for index = 1, a.count do
      copies[index] = a.of.handle:copy()
    end
    for _, copy in ipairs(copies) do
      copy:close()
    end
    a.of.shared.life:add({ clause = "stream.registry" })
  end,
}

-- A borrowed handle shares everything, and its release changes nothing.
operations.borrow = {
  makes = "registry", owner = "from", clause = "stream.borrowed", weight = 0.5, anywhere = true,
  needs = { "stream_pool.borrow" },
  draw = function(d)
    local lender = d:one("registry")
    return { from = lender, _sizes = lender._sizes }
  end,
  run = function(t, a, w) return calls.derive(t, w, a.from, "borrow") end,
}

-- Picks -------------------------------------------------------------------------------------------

operations.pick = {
  clause = "stream.place", weight = 4, anywhere = true,
  draw = function(d)
    local registry = draws.handle(d)
    return { registry = registry, request = d:one("request"),
      times = d:count(1, d.fuel, registry._sizes), work = draws.work(d, true) }
  end,
  run = function(t, a, w)
    local picked, call = calls.ask(t, w, "pick", a.registry, a.request, a.times)
    calls.work(t, w, a.registry, picked, a.work)
    if #picked > 1 and #call.ids > #picked then
      t:reached("a pool has come round")
    end
  end,
}

-- A registry's whole life, so that a reset often finds none open.
operations.visit = {
  clause = "stream.place", anywhere = true,
  draw = function(d)
    local a = draws.registry(d)
    a.request, a.times = d:one("request"), d:count(1, d.fuel, a._sizes)
    a.work = draws.work(d, true)
    return a
  end,
  run = function(t, a, w) calls.visit(t, w, a) end,
}

-- Each device, use and priority has a pool of its own, however many there are.
operations.tour = {
  clause = "stream.place", anywhere = true,
  draw = function(d)
    local registry = draws.handle(d)
    local pools = d:count(2, d.fuel // 8 + 2, { 2 * (d.setup.devices or 2) })
    local times = d:count(1, d.fuel // 2 // pools, registry._sizes)
    return { registry = registry, pools = pools, times = times,
      lend = d:has("stream_pool.lend") and d:chance(0.3) or nil, work = draws.work(d, true) }
  end,
  run = function(t, a, w)
    local devices, priorities = w.driver:devices(), t:has("stream_pool.priority")
    for index = 0, a.pools - 1 do
      local request = { device = index // 2, use = streams.uses[index % 2 + 1],
        priority = priorities and -(index // 2 // devices) or 0 }
      calls.work(t, w, a.registry, (calls.ask(t, w, "pick", a.registry, request, a.times)), a.work)
      if a.lend then
        calls.give_back(t, calls.lend(t, w, a.registry, request, 1), w)
      end
    end
  end,
}

-- So has each green context. Their streams go with the registry, which leaves nothing to a later
-- context with the same handle.
operations.green_tour = {
  clause = "stream.place", needs = { "stream_pool.green", "stream_pool.registry" }, weight = 0.3,
  when = function(d) return d.parameters.api == "cuda" and not d.warming end,
  draw = function(d)
    local a = draws.registry(d)
    a.contexts = d:count(1, math.min(d.fuel // 8, d:has("simulator") and 70 or 3))
    a.device, a.times = draws.device(d), d:count(1, d.fuel // 4 // a.contexts, a._sizes)
    return a
  end,
  run = function(t, a, w)
    local greens = {}
    for index = 1, a.contexts do
      greens[index] = calls.green_context(w, a.device)
    end
    local registry = calls.open(t, w, a)
    for index = 0, 2 * #greens - 1 do
      calls.ask(t, w, "pick", registry, { green = greens[index % #greens + 1] }, a.times)
    end
    calls.close(t:clause("stream.teardown"), registry, w)
    for _, green in ipairs(greens) do
      green.handle:close()
    end
  end,
}

-- The rotation goes on past the wrap of a narrow counter.
operations.wear = {
  clause = "stream.rotation", weight = 0.6,
  when = function(d) return d.alone and has_time(d) end,
  draw = function(d)
    local use = d:pick({ 1, 2 })
    -- A wrap hides in a size that divides it.
    local registry = d:one("registry", function(registry)
      local size = registry._sizes[use]
      return draws.is_small(registry) and (size & size - 1 ~= 0 or not d:has("stream_pool.sized"))
    end)
    return { registry = registry, device = draws.device(d), use = streams.uses[use],
      picks = 1 << d:pick({ 8, 16, 16 }) }
  end,
  run = function(t, a, w)
    local size = a.registry.handle:size(a.use)
    calls.ask(t, w, "pick", a.registry, a, 3 * size, a.picks // size)
  end,
}

-- Loans and users' streams ------------------------------------------------------------------------

-- The streams are nobody else's until the loans are closed.
operations.lend = {
  makes = "loans", owner = "registry", clause = "stream.exclusive", weight = 3, anywhere = true,
  draw = function(d)
    local registry = draws.handle(d)
    local most = d:pick({ 1, math.min(d.fuel // 2 + 1, d:has("simulator") and 300 or 70) })
    return { registry = registry, request = d:one("request"), work = draws.work(d, false),
      times = d:count(1, most, registry._sizes), newest_first = d:chance(0.5) or nil }
  end,
  run = function(t, a, w)
    local loans = calls.lend(t, w, a.registry, a.request, a.times)
    loans.newest_first = a.newest_first
    calls.work(t, w, a.registry, loans.streams, a.work)
    if #loans.streams > a.registry.handle:size(a.request.use) then
      t:reached("more are lent than a pool holds")
    end
    return loans
  end,
}

-- Some streams break, while they are lent or after their return, and the next loans are sound.
-- A Level Zero list cannot break by itself.
operations.break_loans = {
  clause = "stream.exclusive", needs = { "simulator" },
  when = function(d) return draws.has_driver(d) and d.parameters.api == "cuda" end,
  draw = function(d)
    local times = d:count(1, math.min(d.fuel // 4, 20))
    return { registry = d:one("registry"), request = d:one("request"), times = times,
      first = d:count(1, times), every = d:count(1, 3), returned = d:chance(0.5) or nil,
      then_lend = d:count(0, times + 1, { times }) }
  end,
  run = function(t, a, w)
    local loans = calls.lend(t, w, a.registry, a.request, a.times)
    if a.returned then
      calls.give_back(t, loans, w)
    end
    for index = a.first, #loans.streams, a.every do
      calls.break_stream(w, loans, loans.streams[index])
    end
    if not a.returned then
      calls.give_back(t, loans, w)
    end
    calls.give_back(t, calls.lend(t, w, a.registry, a.request, a.then_lend), w)
  end,
}

operations.user_stream = {
  makes = "user_stream", weight = 0.2, anywhere = true,
  draw = function(d) return { device = draws.device(d) } end,
  run = function(_, a, w) return calls.user_stream(w, a.device) end,
}

-- A user's own stream is only passed through.
operations.pass_through = {
  clause = "stream.borrowed", needs = { "stream_pool.user_stream" }, weight = 0.7, anywhere = true,
  draw = function(d)
    return { registry = d:one("registry"), stream = d:one("user_stream"),
      use = d:pick(streams.uses), current = draws.current(d, 0.3) }
  end,
  run = function(t, a, w)
    if calls.is_spared(w, a.stream) then
      calls.from(t, w, a.current, function()
        a.registry.handle:pick({ place = a.stream.handle, use = a.use })
      end)
    end
  end,
}

-- Age, and teardown -------------------------------------------------------------------------------

-- Whatever is done over and over, on one thread or on ever new ones, streams do not pile up.
operations.plateau = {
  clause = "stream.bounded",
  when = function(d) return draws.has_driver(d) and has_time(d) end,
  draw = function(d)
    local a = { registry = d:one("registry", draws.is_small), request = d:one("request") }
    a.loans = d:has("stream_pool.lend") and d:pick({ 0, 1, 1, 3 }) or nil
    a.threads = d:chance(0.5) or nil
    a.rounds = d:count(1, a.threads and 1 or d.fuel // 300)
    a.steps = d:steps({ runs = draws.WARM_UP + 9 * a.rounds, fuel = 4, warming = true })
    return a
  end,
  run = function(t, a, w)
    local registry, request = { handle = a.registry.handle, shared = a.registry.shared }, a.request
    local rounds, loans, steps = draws.WARM_UP, a.loans or 0, a.steps
    -- A pool that does not rotate may give each new thread the next of its streams.
    local warming = t:has("stream_pool.rotation") and WARMING_THREADS or rounds
    local function round()
      calls.ask(t, w, "pick", registry, request, 1)
      if loans > 0 then
        calls.give_back(t, calls.lend(t, w, registry, request, loans), w)
      end
      return steps and steps()
    end
    if w.limited:get() == 0 then
      t:plateau("streams", a.rounds, function()
        for left = rounds, 1, -1 do
          if a.threads and left <= warming then
            t:spawn(round):join()
          else
            round()
          end
        end
        rounds = a.rounds
      end)
    end
  end,
}

-- Registries come and go, so that the leak check meets a leak that few of them have.
operations.churn = {
  clause = "stream.teardown", needs = { "stream_pool.registry" }, weight = 0.5,
  when = function(d) return draws.has_driver(d) and has_time(d) end,
  draw = function(d)
    local a = draws.registry(d)
    d:require(draws.is_modest(a))
    a.lives = d:has("stream_pool.lazy") and d:pick({ 17, 1025, 1025 }) or 17
    a.device = draws.device(d)
    return a
  end,
  run = function(t, a, w) calls.churn(t, w, a, calls.device(w, a.device)) end,
}

-- Work that is held up during destroy still completes. Destroy may return first, or wait.
operations.close_while_busy = {
  clause = "stream.teardown", weight = 0.3,
  when = function(d) return d.alone and d.runs == 1 and draws.may_leave_work(d) end,
  draw = function(d)
    local registry = d:take("registry", is_owner)
    return { registry = registry, request = d:one("request"), times = d:count(1, 4) }
  end,
  run = function(t, a, w)
    local picked = calls.ask(t, w, "pick", a.registry, a.request, a.times)
    local last, closed = picked[#picked], t:gate()
    local hold <close> = last and not w.breaking:is_open() and w.driver:hold(last.native) or nil
    calls.work(t, w, a.registry, { last }, "pending")
    local closer = t:spawn(function(registry)
      calls.close(t, registry, w)
      closed:open()
    end, { handle = a.registry.handle, shared = a.registry.shared })
    if hold then
      closed:wait(5e-4)
      hold:release()
    end
    closer:join()
  end,
}

-- Like a static object, the handle is destroyed only after the driver has shut down.
operations.keep_until_exit = {
  clause = "stream.late", needs = { "simulator" }, weight = 0.2,
  when = function(d) return draws.has_driver(d) and d.runs == 1 end,
  draw = function(d) return { registry = d:take("registry", is_owner) } end,
  run = function(_, a, w) w.kept:add({ handle = a.registry.handle }) end,
}

local function is_free(d)
  return not d.confined
end

for name, operation in pairs(operations) do
  local when, is_request = operation.when, name == "pick" or name == "tour" or name == "lend"
  function operation.when(d)
    return d.runs <= MOST_RUNS and (is_request or is_free(d)) and (not when or when(d))
  end
end

local setup = {
  draw = function(d)
    local a = { mixed = d.mixed or nil }
    a._options = not d:has("stream_pool.registry") and draws.options(d) or nil
    if d:has("simulator") and not d.mixed then
      a.devices = d:count(1, d:pick({ 2, 2, 4, d.scheduled and 2 or MOST_DEVICES }), { 2, 8 })
      a.priorities = d:pick({ 6, 1, 2, 3, 4, 16 })
      a.completion = d:pick({ false, 1000, 1000, "chosen" }) or nil
      a.reuse_handles = d:chance(0.6) or nil
    end
    return a
  end,
  run = function(t, a)
    local simulator = t:has("simulator") and t:simulator() or nil
    if simulator and a.devices then
      simulator:hardware({ devices = a.devices, priorities = a.priorities })
      simulator:set({ completion = a.completion, reuse_handles = a.reuse_handles })
    end
    local driver = t:driver()
    return { driver = driver, simulator = simulator, log = t:log(), kept = t:log(),
      resets = t:tally(math.max(driver:devices(), MOST_DEVICES)), open = t:counter(),
      limited = t:counter(), refusing = t:gate(), breaking = t:gate(), stale = t:gate(),
      capturing = t:counter(), captures = t:log(), troubled = t:gate(),
      completion = a.completion or t:size({ quick = "immediate", controlled = "chosen" }),
      made = not a.mixed and t:made("streams") or nil }
  end,
}

local function finish(t, w)
  history.check(t, w.log, w.made and t:made("streams") - w.made)
  for index, kept in ipairs(w.kept:entries()) do
    if index == 1 then
      t:charge("stream.late")
      w.simulator:shut_down()
    end
    kept.handle:close()
  end
end

pp.model("programs", {
  needs = { "stream_pool" },
  covers = { "stream.place", "stream.caller", "stream.lazy", "stream.concurrent", "stream.kinds",
    "stream.reset.held" },
  faults = { malloc = "stream.failure", driver = "stream.failure" },
  states = { "a pool has come round", "more are lent than a pool holds", "a request is refused",
    "a call is retried", "a registry outlives a reset", "a pool's own stream is captured" },
  timeout = 10,
  programs = { long = 100, races = 100, faults = 250 },
  setup = setup,
  operations = operations,
  objects = {
    registry = { close = calls.close, clause = "stream.teardown", passes = true, when = is_free },
    loans = { close = calls.give_back, clause = "stream.exclusive", passes = true },
    user_stream = { close = function(_, own) own.handle:close() end, clause = "stream.borrowed",
      passes = true, when = is_free },
  },
  finish = finish,
})
