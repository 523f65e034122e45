-- What the scenarios for sessions and for work callbacks share.
local sessions = {}

---The values of the matrix key `pools`.
sessions.pools = { "global", "own" }

---The values of the matrix key `lane`.
sessions.lanes = { "intra_op", "inter_op" }

---An environment whose inter-op pool is as small as can be.
---@param t pp.Context
---@param threads integer of the intra-op pool
---@return pp.Environment
function sessions.environment(t, threads)
  return t:environment({ threads = threads, inter_op_threads = 1 })
end

---Makes a session on the global pools or on its own, with an environment to match. Skips the case
---if the library refuses callbacks on global pools, as it may.
---@param t pp.Context
---@param pools string "global" or "own"
---@param threads integer
---@param callbacks? pp.WorkCallbacks
---@return pp.Session
---@return pp.Environment
function sessions.open(t, pools, threads, callbacks)
  local environment = sessions.environment(t, pools == "global" and threads or 1)
  return sessions.add(t, environment, pools, threads, callbacks), environment
end

---The same, in an environment that exists.
---@param t pp.Context
---@param environment pp.Environment
---@param pools string
---@param own integer|pp.ThreadingOptions its own pools, or the size of the intra-op one
---@param callbacks? pp.WorkCallbacks
---@return pp.Session
function sessions.add(t, environment, pools, own, callbacks)
  if pools == "own" then
    local own_pools = type(own) == "table" and own or { threads = own, inter_op_threads = 1 }
    return environment:session({ own_pools = own_pools, callbacks = callbacks })
  end
  local made, session = t:try(environment.session, environment, { callbacks = callbacks })
  if not made and callbacks then
    t:skip("callbacks on global pools are refused: " .. session.message)
  end
  t:check(made, not made and session.message or nil)
  return session
end

---Makes a session whose pools, global or its own, have these options.
---@param t pp.Context
---@param pools string "global" or "own"
---@param options pp.ThreadingOptions
---@return pp.Session
---@return pp.Environment
function sessions.configured(t, pools, options)
  local environment = pools == "global" and t:environment(options) or sessions.environment(t, 1)
  return sessions.add(t, environment, pools, options), environment
end

---Checks that the session runs a loop, and a task if it offers tasks.
---@param t pp.Context
---@param session pp.Session
---@param lane? pp.Lane
function sessions.check_works(t, session, lane)
  local visits = t:tally(4)
  session:parallel_for(4, visits, lane)
  visits:expect(1)
  if t:has("session.submit") then
    local done = t:counter()
    session:submit(done, lane)
    done:wait(1)
  end
end

---Returns the ids of the workers behind a lane of `threads` threads, as a set.
---@param t pp.Context
---@param session pp.Session
---@param threads integer
---@param lane? pp.Lane
---@return table<integer, pp.Sighting>
function sessions.workers(t, session, threads, lane)
  local recorder, workers = t:recorder(t:barrier(threads)), {}
  session:parallel_for(threads, recorder, lane)
  for _, thread in ipairs(recorder:threads()) do
    workers[thread.id] = thread
  end
  workers[t:this_thread().id] = nil
  return workers
end

return sessions
