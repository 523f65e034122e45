-- How a generated program makes, uses and releases a session.
local calls = require("lib.pool_calls")
local nesting = require("lib.pool_nesting")
local options = require("lib.pool_options")

local sessions = {}

local CALLBACKS = { "on_enqueue", "on_start", "on_stop", "on_abandon" }

---Most often all four callbacks, but any may be null.
---@param d pp.Drawer
---@param odds_of_null? number
---@return pp.WorkCallbackOptions?
function sessions.draw_callbacks(d, odds_of_null)
  local given = d:has("session.callbacks") and d:chance(0.75) and {} or nil
  for _ = 1, given and d:chance(odds_of_null or 0.4) and d:pick({ 1, 1, 2, 4 }) or 0 do
    given[d:pick(CALLBACKS)] = false
  end
  return given
end

---@param d pp.Drawer
---@param own boolean it has pools of its own
---@return table a
function sessions.draw(d, own)
  local a = { environment = d:one("environment"), callbacks = sessions.draw_callbacks(d) }
  if own then
    a.own = options.draw(d, true)
    a._sizes, a._rank = a.own, nesting.rank(d)
  else
    a._sizes, a._rank, a._global, a._turn = a.environment, nesting.GLOBAL, true, d:pick({ 1, 2, 3 })
  end
  return a
end

---@param t pp.Context
---@param w pp.PoolWorld
---@param a table drawn
---@param reference? pp.Environment to use in place of the drawn one
---@return pp.Host
function sessions.open(t, w, a, reference)
  local environment, callbacks =
    reference or a.environment.handle, a.callbacks and t:work_callbacks(a.callbacks)
  local is_heard = true
  local session ---@type table
  if a.own then
    session = options.create(t, w, a.own, function(given)
      return environment:session({ own_pools = given, callbacks = callbacks })
    end)
  else
    -- The global pools may refuse callbacks.
    local made, handle = options.try(t, environment.session, environment, { callbacks = callbacks })
    t:check(made or callbacks ~= nil, not made and handle.message or nil)
    is_heard = made
    session = {
      handle = made and handle or environment:session(),
      intra_op = a.environment.intra_op,
      inter_op = a.environment.inter_op,
    }
  end
  local host = calls.host(t, session, t:has("session.drains"))
  host.callbacks, host.given, host.attended = is_heard and callbacks or nil, a.callbacks, t:gate()
  return host
end

---The callbacks themselves check that each token ends once, in turn, and before the release.
---@param t pp.Context
---@param session pp.Host
---@param w pp.PoolWorld
function sessions.release(t, session, w)
  local own = session.entitled ~= nil
  calls.close(
    t,
    w,
    session,
    own and "session.own" or "session.isolated",
    own and "session.own" or "session.global"
  )
  if session.callbacks and session.attended:is_open() then
    local counts = session.callbacks:counts()
    local ignored = not own and counts.enqueued + counts.started + counts.stopped == 0
    for name, count in pairs({
      on_enqueue = counts.enqueued,
      on_start = counts.started,
      on_stop = counts.stopped,
    }) do
      t:clause(ignored and "callbacks.global" or "callbacks.optional")
        :check(count > 0 or session.given[name] == false, name .. " never fired")
    end
  end
end

---Checks that the session runs a loop, and a task if it takes tasks.
---@param t pp.Context
---@param w pp.PoolWorld
---@param session pp.Host
function sessions.use(t, w, session)
  local to, visits, done = { on = session }, t:tally(3), t:counter()
  calls.loop(t, to, 3, calls.announced(t, to, visits))
  visits:expect(1)
  if t:has("session.submit") and calls.offer(t, w, to, calls.announced(t, to, done)) then
    done:wait(1)
  end
end

return sessions
