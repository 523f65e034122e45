-- Tasks that submit themselves again, as one that polls or yields does.
local pools = require("lib.thread_pool")

local chain = {}

-- Far more than a pool that limits them would nest, or let pass before it turns to other work.
local DEEPEST, LONGEST_TURN = 500, 5000

---Starts a chain of at least `links` tasks, which goes on until `others` has reached `enough`.
---Each first submits `leaves` tasks that do nothing.
local function start_chain(t, pool, links, others, enough, ended, leaves)
  local inside, leaf, never = t:counter(), t:counter(), t:gate()
  local function link(left, seen, unchanged)
    return function()
      t:at_most(inside:add(), DEEPEST, "tasks of one chain that have begun and not ended")
      local now = others:get()
      local waits = now < enough:get()
      local turn = waits and now == seen and unchanged + 1 or 0
      t:at_most(turn, LONGEST_TURN, "tasks of one chain since another task had its turn")
      if turn > LONGEST_TURN - 300 then
        never:wait(0.001) -- the other task's thread may only be short of a processor
      end
      for _ = 1, leaves or 0 do
        t:try(pool.submit, pool, leaf)
      end
      if not ((left > 1 or waits) and t:try(pool.submit, pool, link(left - 1, now, turn))) then
        ended:add()
      end
      inside:add(-1)
    end
  end
  if not t:try(pool.submit, pool, link(links, 0, 0)) then
    ended:add()
  end
end

---Submits `done`, and says whether it was run inside the call.
local function runs_at_once(t, pool, done)
  local recorder = t:recorder(done)
  local accepted = pools.offer(t, pool, recorder)
  local ran_on = recorder:threads()[1]
  return accepted and ran_on ~= nil and ran_on.id == t:this_thread().id, accepted
end

---Checks that chains which a task starts stay shallow, and let a later task run.
---@param t pp.Context
---@param pool pp.ThreadPool
---@param count integer
function chain.beside_a_task(t, pool, count)
  local others, enough, ended = t:counter(), t:counter(1), t:counter()
  local accepted = pools.offer(t, pool, function()
    for _ = 1, count do
      start_chain(t, pool, DEEPEST + 50, others, enough, ended)
    end
    enough:set(pools.offer(t, pool, others) and 1 or 0)
  end)
  ended:wait(accepted and count or 0)
end

---Enough tasks to fill whatever holds those that a pool puts aside.
---@param t pp.Context|pp.Drawer
---@return integer
function chain.most_leaves(t)
  return math.min(t:bound("thread_pool.queue_length") or 256, 1024)
end

---Checks that a chain stays shallow though each of its tasks first submits `leaves` others.
---@param t pp.Context
---@param pool pp.ThreadPool of one thread
---@param leaves integer
function chain.fanning_out(t, pool, leaves)
  local none, ended = t:counter(), t:counter()
  if not runs_at_once(t, pool, t:counter()) then
    return -- its one worker might wait for room that only it can make
  end
  start_chain(t, pool, DEEPEST + 50, none, none, ended, leaves)
  ended:wait(1)
end

---Checks that chains stay shallow beside a full queue, and let `turns` of its tasks run, or all.
---@param t pp.Context
---@param pool pp.ThreadPool with two workers
---@param plan { threads: integer, many?: boolean, turns?: integer }
function chain.beside_a_full_queue(t, pool, plan)
  local length = math.min(t:bound("thread_pool.queue_length") or 1024, 4096)
  local held, known, finished = t:gate(), t:counter(), t:gate()
  -- One worker stays out of it, unless the pool's submit blocks and needs that one to make room.
  pool:submit(function()
    held:open()
    repeat
      local before = known:get()
    until finished:wait(0.2) or before >= 0 and known:get() == before
  end)
  held:wait()
  -- Tasks that are stranded behind that worker are another clause's business.
  local passed, tried = t:counter(), pools.room(t, 16)
  for _ = 1, tried do
    pool:submit(passed)
  end
  local steals = passed:wait(tried, 0.1)

  local ran, queued, chains, ended = t:counter(), t:counter(), t:counter(), t:counter()
  local begun, enough = t:gate(), t:counter()
  pool:submit(function()
    local is_full, accepted = false, true
    while accepted and not is_full and known:add() <= plan.threads * length + 1 do
      is_full, accepted = runs_at_once(t, pool, ran)
      queued:add(accepted and 1 or 0)
    end
    known:set(is_full and -1 or 0)
    enough:set(steals and math.min(queued:get(), plan.turns or math.maxinteger) or 0)
    -- Only a pool that runs tasks itself can take more chains than its queue holds.
    chains:set(is_full and plan.many and math.min(length, 256) + 20 or 1)
    start_chain(t, pool, DEEPEST + 50, ran, enough, ended)
    for _ = 2, chains:get() do
      start_chain(t, pool, 2, ran, enough, ended)
    end
    begun:open()
  end)
  begun:wait()
  ended:wait(chains:get())
  finished:open()
  passed:wait(tried)
  ran:wait(queued:get())
end

return chain
