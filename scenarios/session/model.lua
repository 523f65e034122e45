-- An environment and its sessions, as operations from which programs are drawn. Here are their
-- lives. A session's work is a thread pool's: lib/pool_work.lua and lib/pool_progress.lua.
local pp = require("poolproof")
local age = require("lib.pool_age")
local calls = require("lib.pool_calls")
local nesting = require("lib.pool_nesting")
local options = require("lib.pool_options")
local pools = require("lib.thread_pool")
local sessions = require("lib.session_calls")
local world = require("lib.pool_world")

-- A backend may have sessions and no pools, so the shared operations answer to the sessions'
-- clauses. Those that are only a SHOULD, or are about an option, stay as they are.
local CLAUSES = {
  ["pool.independent"] = "session.isolated",
  ["pool.idle"] = "pool.idle",
  ["pool.submit.steals"] = "pool.submit.steals",
}
local NEEDS = {
  ["thread_pool.parallel_for"] = "session",
  ["thread_pool.submit"] = "session.submit",
  ["thread_pool.wait"] = "session.wait",
}

local function adapt(...)
  local adapted = {}
  for _, shared in ipairs({ ... }) do
    for name, operation in pairs(shared) do
      local needs, clause = {}, operation.clause and (CLAUSES[operation.clause] or "session.global")
      for index, need in ipairs(operation.needs or {}) do
        needs[index] = NEEDS[need] or need
      end
      adapted[name] = {
        when = operation.when,
        draw = operation.draw,
        run = operation.run,
        weight = operation.weight,
        needs = needs,
        clause = clause,
      }
    end
  end
  return adapted
end

---@type table<string, pp.OperationFields>
local operations = adapt(require("lib.pool_work"), (require("lib.pool_progress")))
local may_start_threads = nesting.may_start_threads

-- A library may refuse a second environment, so a program has one at a time.
operations.environment = {
  makes = "environment",
  clause = "session.lifetime",
  weight = 0.5,
  when = function(d)
    return d.main and not d.nested and may_start_threads(d)
  end,
  draw = function(d)
    return options.draw(d, true)
  end,
  run = function(t, a, w)
    return options.create(t, w, a, function(given)
      return t:environment(given)
    end)
  end,
}

local function close_environment(t, environment, w)
  options.call(t, environment.handle.close, environment.handle)
  options.bury(w, environment)
  world.count_threads(t, w)
end

-- A session on the global pools starts no thread.
operations.session = {
  makes = "session",
  owner = "environment",
  clause = "session.global",
  weight = 1.5,
  when = function(d)
    return not d.inside or d.inside._rank < nesting.GLOBAL
  end,
  draw = function(d)
    d:require(d.runs <= 16)
    return sessions.draw(d, false)
  end,
  run = function(t, a, w)
    return sessions.open(t, w, a)
  end,
}

-- One that opts out has pools of its own, with their own options.
operations.own_session = {
  makes = "session",
  owner = "environment",
  clause = "session.own",
  when = may_start_threads,
  draw = function(d)
    return sessions.draw(d, true)
  end,
  run = function(t, a, w)
    return sessions.open(t, w, a)
  end,
}

-- Such a session can live its whole life on any thread, through any reference to the environment.
operations.brief_session = {
  clause = "session.own",
  weight = 0.4,
  anywhere = true,
  when = nesting.may_use_new_pool,
  draw = function(d)
    local a = sessions.draw(d, true)
    a.retains = d:has("session.retain") and d:chance(0.5) or nil
    return a
  end,
  run = function(t, a, w)
    local reference <close> = a.retains and a.environment.handle:retain()
    local session = sessions.open(t, w, a, reference)
    sessions.use(t, w, session)
    sessions.release(t, session, w)
  end,
}

-- A reference can come and go at any time.
operations.retain = {
  clause = "session.lifetime",
  needs = { "session.retain" },
  weight = 0.5,
  anywhere = true,
  draw = function(d)
    return { environment = d:one("environment") }
  end,
  run = function(_, a)
    a.environment.handle:retain():close()
  end,
}

-- A release runs the session's backlog, and what that submits to either lane.
operations.release_busy = {
  clause = "session.isolated",
  needs = { "session.submit", "session.drains" },
  draw = function(d)
    local session = d:take("session", function(session)
      return not (d.blocked and d.blocked._global and session._global)
    end)
    return calls.draw_relay(d, { on = session, lane = nesting.lane(d) }, 1)
  end,
  run = function(t, a, w)
    calls.relay(t, w, a)
    sessions.release(t, a.on, w)
  end,
}

---Makes a body that checks that its work is reported to its own session, and not to the other.
local function attributed(t, to, other)
  local foreign = other.callbacks
  return calls.announced(t, to, not foreign and t:counter() or function()
    t:clause("callbacks.scope")
      :check(not foreign:is_working(), "work ran between another session's start and stop")
  end)
end

-- Two sessions whose tasks are mixed in the same queues keep them apart: each one's callbacks see
-- only its own, and the release of one leaves the other's.
operations.neighbours = {
  clause = "session.isolated",
  weight = 2,
  when = function(d)
    return nesting.is_quiet(d) and may_start_threads(d)
  end,
  draw = function(d)
    local a = { first = sessions.draw(d, false), lane = nesting.lane(d) }
    a.second = sessions.draw(d, d:has("session.own_pools") and d:chance(0.35))
    a.tasks = nesting.offers(d, "submit") and d:pick(d.scheduled and { 1, 2 } or { 2, 6, 12 }) or 0
    a.overflows = a.tasks > 0 and not d.scheduled and d:chance(0.6) or nil
    if a.overflows then
      -- A full queue has a path of its own, which must do without each callback too.
      a.first.callbacks, a.second.callbacks =
        sessions.draw_callbacks(d, 0.9), sessions.draw_callbacks(d, 0.9)
    end
    return a
  end,
  run = function(t, a, w)
    world.settle(t, w)
    local first, second = sessions.open(t, w, a.first), sessions.open(t, w, a.second)
    local one, two = { on = first, lane = a.lane }, { on = second, lane = a.lane }
    local of_one, of_two = attributed(t, one, second), attributed(t, two, first)
    t:prepare("pool.for.parallel", function()
      calls.meet(t, w, one, second.callbacks and of_one)
    end)
    local tokens = second.callbacks and second.callbacks:counts().enqueued or 0
    t:clause("callbacks.scope"):equal(tokens, 0, "an idle session's tokens")
    if a.second.own and t:has("thread_pool.nested") then
      -- Work that one session's work gives to the other is the other's.
      local use, both = sessions.use, calls.meeting(t, w, math.min(calls.crew(one).threads, 2))
      local function use_second()
        use(t, w, second)
      end
      calls.loop(t, one, 2, t:steps(both, use_second))
    end
    local crew = calls.crew(two)
    local workers = a.tasks > 0 and math.min(crew.workers, 4) or 0
    local held = calls.hold(t, w, two, workers, a.overflows and 0.01 or 0.002)
    for _ = 1, a.tasks do
      calls.offer(t, w, one, of_one)
      calls.offer(t, w, two, of_two)
    end
    if a.overflows and crew.workers <= 4 then
      calls.force(t, w, two, crew.workers * math.min(crew.room + 1, 1024), t:counter())
      calls.force(t, w, one, 2, t:counter())
      held:open()
    end
    sessions.release(t, first, w)
    sessions.release(t, second, w)
  end,
}

-- The global workers stay while there is no session, and serve the next.
operations.succession = {
  clause = "session.global",
  weight = 0.5,
  when = function(d)
    return nesting.is_quiet(d) and d.runs == 1 and not d.faults and not d.mixed
  end,
  draw = function(d)
    local a = sessions.draw(d, false)
    a.lane = nesting.lane(d)
    return a
  end,
  run = function(t, a, w)
    world.settle(t, w)
    local started = {}
    -- A pool may start its workers on first use.
    for turn = 1, 2 do
      local session = sessions.open(t, w, a)
      calls.meet(t, w, { on = session, lane = a.lane })
      sessions.release(t, session, w)
      started[turn] = t:made("threads")
    end
    t:check(
      started[2] == started[1] or t:has("thread_pool.shared_workers"),
      "the next session started threads"
    )
  end,
}

-- A session that cannot be made leaves nothing, and takes nothing from the others.
operations.refused_session = {
  clause = "session.failure",
  weight = 0.6,
  when = function(d)
    return may_start_threads(d) and not d.faults
  end,
  draw = function(d)
    local a, flaw =
      { environment = d:one("environment") }, d:pick({ "version", "affinity", "fail_at" })
    if flaw == "version" then
      d:require(d:has("session.callbacks"))
      a.version = d:pick({ 0, 2, 0xffffffff, 257, 65537, 0x80000001 })
      a.own = d:has("session.own_pools") and d:chance(0.5) or nil
    else
      d:require(
        d:has("session.own_pools")
          and d:has(flaw == "affinity" and "thread_pool.affinity" or "thread_pool.manager")
      )
      d:require(flaw == "affinity" or not d:has("ends_on_no_thread"))
      a.own, a.affinity = true, flaw == "affinity" and "0" or nil
      a.fail_at = flaw == "fail_at" and d:count(1, 3) or nil
    end
    return a
  end,
  run = function(t, a, w)
    local manager = a.fail_at and t:thread_manager({ fail_at = a.fail_at })
    local own_pools = a.own
      and { threads = 3, inter_op_threads = 2, affinity = a.affinity, manager = manager }
    local callbacks, environment =
      a.version and t:work_callbacks({ version = a.version }), a.environment.handle
    local entitled = not t:has("thread_pool.caller") and options.ANY_THREADS
      or a.own and pools.workers(t, 3) + pools.workers(t, 2)
      or 0
    w.granted:add(entitled)
    local made, session =
      t:try(environment.session, environment, { own_pools = own_pools, callbacks = callbacks })
    if made then
      t:clause("callbacks.optional"):check(not a.version, "an unknown version was accepted")
      t:clause("pool.affinity.syntax"):check(not a.affinity, "processor 0 was accepted")
      session:close()
    end
    if manager then
      manager:close()
    end
    w.returned:add(entitled)
    world.count_threads(t, w)
  end,
}

-- A library that allows a second environment keeps its pools when the first has gone. It has the
-- same options, since a library may have one environment and count its users.
operations.second_environment = {
  clause = "session.lifetime",
  weight = 2,
  when = function(d)
    return nesting.is_quiet(d) and not d.faults
  end,
  draw = function(d)
    return { first = d:take("environment", function(first)
      return not first.managed and first.threads <= 5
    end) }
  end,
  run = function(t, a, w)
    local first = a.first
    w.granted:add(first.entitled)
    local made, second = t:try(t.environment, t, first.options)
    options.call(t, first.handle.close, first.handle)
    if made then
      local session, threads = second:session(), first.intra_op.threads
      session:parallel_for(threads, t:barrier(threads))
      session:close()
      second:close()
    end
    w.returned:add(2 * first.entitled)
    world.count_threads(t, w)
  end,
}

-- The global pools last until the last of their holders goes, whichever that is and whether they go
-- in turn or at once. The holders here are the environment, references to it, and sessions.
operations.last_release = {
  clause = "session.lifetime",
  weight = 2.5,
  when = nesting.is_quiet,
  draw = function(d)
    local kinds = { d:has("session.retain") and "reference" or nil }
    if d:has("session.holds_environment") then
      table.insert(kinds, "session")
      table.insert(kinds, d:has("session.own_pools") and "own session" or "session")
    end
    local a = {
      environment = d:take("environment"),
      order = {},
      at_once = d:chance(d.scheduled and 0.8 or 0.5) or nil,
    }
    a.unused = a.at_once and d:chance(0.6) or nil
    for number = 1, d:count(1, d.scheduled and 2 or 4) do
      a.order[number] = d:pick(kinds)
    end
    table.insert(a.order, d:count(1, #a.order + 1), "environment")
    return a
  end,
  run = function(t, a, w)
    world.settle(t, w)
    local environment, holders, threads = a.environment, {}, {}
    for number, kind in ipairs(a.order) do
      local own = kind == "own session" and { threads = 2, inter_op_threads = 1 } or nil
      holders[number] = kind == "environment" and { handle = environment.handle }
        or kind == "reference" and { handle = environment.handle:retain() }
        or sessions.open(t, w, { environment = environment, own = own })
    end
    local start = t:barrier(#holders)
    local function let_go_unused(handle)
      start:wait()
      handle:close()
    end
    local function let_go(holder, alone)
      local session = holder.balance and holder
        or sessions.open(t, w, { environment = environment }, holder.handle)
      if alone then
        calls.meet(t, w, { on = session })
      else
        sessions.use(t, w, session)
      end
      sessions.release(t, session, w)
      holder.handle:close()
    end
    for number, holder in ipairs(holders) do
      if a.unused then
        threads[number] = t:spawn(let_go_unused, holder.handle)
      elseif a.at_once and number < #holders then
        threads[number] = t:spawn(let_go, holder)
      else
        let_go(holder, not a.at_once)
      end
    end
    for _, thread in ipairs(threads) do
      thread:join()
    end
    for _, holder in ipairs(a.unused and holders or {}) do
      w.returned:add(holder.balance and holder.entitled or 0)
    end
    close_environment(t, environment, w)
  end,
}

local objects = {
  environment = {
    close = close_environment,
    clause = "session.lifetime",
    most = 1,
    when = function(d)
      return d.main and not d.nested
    end,
  },
  session = { close = sessions.release, clause = "session.isolated", passes = true },
}

pp.model("programs", {
  needs = { "session" },
  covers = {
    "session.global",
    "callbacks.paired",
    "callbacks.abandon",
    "callbacks.global",
    "callbacks.optional",
    "callbacks.scope",
  },
  faults = {
    malloc = "session.failure",
    mmap = "session.failure",
    thread_start = "session.failure",
    signal = true,
  },
  states = world.states,
  timeout = 10,
  programs = { faults = 150 },
  setup = world.setup("session"),
  objects = objects,
  operations = operations,
  settle = { run = world.settle, clause = "session.global" },
  invariant = function(t, w)
    world.keep_time(t, w)
    world.count_threads(t, w, "session.global")
  end,
})

local old = adapt(age.operations)
old.environment, old.session = operations.environment, operations.session

-- Sessions come and go, and leave nothing in the environment.
old.many_sessions = age.operation({
  clause = "session.lifetime",
  weight = 3,
  draw = function(d)
    return {
      environment = d:one("environment"),
      times = age.draw_times(d, age.LIVES),
      own = d:has("session.own_pools") and d:chance(0.5) or nil,
      callbacks = sessions.draw_callbacks(d),
    }
  end,
  run = function(t, a, w)
    local own_pools = a.own and { threads = 2, inter_op_threads = 1 }
    if own_pools and t:has("thread_pool.spin") then
      own_pools.spin = false
    end
    age.wear(t, w, a.times, 1, function()
      local callbacks = a.own and a.callbacks and t:work_callbacks(a.callbacks)
      local session <close> =
        a.environment.handle:session({ own_pools = own_pools, callbacks = callbacks })
      session:parallel_for(2, t:counter())
    end)
  end,
})

pp.model("age", {
  needs = { "session" },
  covers = { "session.lifetime" },
  states = age.states,
  timeout = 10,
  programs = { long = 20, races = 0 },
  setup = age.setup("session"),
  objects = objects,
  operations = old,
})
