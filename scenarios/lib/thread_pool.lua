-- What the thread pool's and the sessions' scenarios share. A pool may offer loops, tasks or both,
-- so the clauses that concern neither in particular go through these.
local pools = {}

---The values of the matrix key `spin`.
pools.spins = { "on", "off" }

---The statuses with which a library may refuse an option.
pools.refusals = { "invalid", "unsupported", "failed" }

---Makes the pool that a case's `threads` and `spin` describe. In a library that has no such option,
---"on" is whatever it does by default.
---@param t pp.Context
---@param p { threads: integer, spin: string? }
---@return pp.ThreadPool
function pools.open(t, p)
  if p.spin == "off" then
    return t:thread_pool({ threads = p.threads, spin = false })
  elseif p.spin == "on" and t:has("thread_pool.spin") then
    return t:thread_pool({ threads = p.threads, spin = true })
  end
  return t:thread_pool({ threads = p.threads })
end

---Makes a pool whose workers sleep as soon as they can, so that a short run has many wake-ups.
---@param t pp.Context
---@param threads integer
---@return pp.ThreadPool
function pools.open_sleepy(t, threads)
  return pools.open(t, { threads = threads, spin = t:has("thread_pool.spin") and "off" or nil })
end

---Counts the rounds of a stress test from 1, and stops early if they take long. A correct pool that
---spins without yielding needs a time slice for each loop when its threads outnumber the cores.
---@param t pp.Context
---@param sizes { quick: integer, nightly: integer?, controlled: integer? }
---@return fun(): integer?
function pools.rounds(t, sizes)
  local round, last = 0, t:size(sizes)
  local seconds = t:size({ quick = 0.5, nightly = 20, controlled = 0 })
  local deadline = seconds > 0 and t:now() + seconds
  return function()
    round = round + 1
    if round <= last and (round == 1 or not deadline or t:now() < deadline) then
      return round
    end
  end
end

---How many workers a pool of this size has.
---@param t pp.Context|pp.Drawer
---@param threads integer
---@return integer
function pools.workers(t, threads)
  return t:has("thread_pool.caller") and threads - 1 or threads
end

---As many of `wanted` tasks as can be queued without filling a queue.
---@param t pp.Context
---@param wanted integer
---@return integer
function pools.room(t, wanted)
  return math.min(wanted, t:bound("thread_pool.queue_length") or wanted)
end

---Submits a task, and says whether it was accepted. A full queue may refuse it, and so may a pool
---with no workers.
---@param t pp.Context
---@param target pp.ThreadPool|pp.Session
---@param body pp.Body
---@return boolean accepted
function pools.offer(t, target, body)
  local accepted, problem = t:try(target.submit, target, body)
  if not accepted and t:live("threads") > 0 then
    t:check(problem.status == "exhausted" or problem.status == "busy", problem.message)
  end
  return accepted
end

---Offers more tasks than the queues of a small pool hold, and returns how many were accepted.
---@param t pp.Context
---@param target pp.ThreadPool|pp.Session
---@param done pp.Counter counts those that have run
---@return integer accepted
function pools.overflow(t, target, done)
  local task, accepted = t:steps(t:burn(1e-5), done), 0
  for _ = 1, 4 * math.min(t:bound("thread_pool.queue_length") or 256, 4096) + 50 do
    accepted = accepted + (pools.offer(t, target, task) and 1 or 0)
  end
  return accepted
end

---Runs `body` `count` times, as a loop or else as tasks, and waits for it.
---@param t pp.Context
---@param pool pp.ThreadPool
---@param count integer
---@param body pp.Body
function pools.run(t, pool, count, body)
  if t:has("thread_pool.parallel_for") then
    return pool:parallel_for(count, body)
  end
  local done = t:counter()
  local task = t:steps(body, done)
  for submitted = 1, count do
    pool:submit(task)
    done:wait(submitted - pools.room(t, count) + 1)
  end
  done:wait(count)
end

---Checks that the pool does its work, by every means that it offers.
---@param t pp.Context
---@param pool pp.ThreadPool
function pools.check_works(t, pool)
  if t:has("thread_pool.parallel_for") then
    local visits = t:tally(5)
    pool:parallel_for(5, visits)
    visits:expect(1)
  end
  if t:has("thread_pool.submit") then
    local done = t:counter()
    if pools.offer(t, pool, done) then
      done:wait(1)
    else
      t:equal(t:live("threads"), 0, "workers of an idle pool that refused a task")
    end
  end
end

---The same, with work enough to deal some to each of `threads`, even to one that is missing.
---@param t pp.Context
---@param pool pp.ThreadPool
---@param threads integer
function pools.check_every_share(t, pool, threads)
  for _ = 1, threads do
    pools.check_works(t, pool)
  end
  if t:has("thread_pool.parallel_for") then
    local visits = t:tally(8 * threads)
    pool:parallel_for(8 * threads, visits)
    visits:expect(1)
  end
end

---Uses a pool in a forked child, where each call may be refused. One that is accepted must be as
---good as its word.
---@param t pp.Context
---@param pool pp.ThreadPool
---@param count integer of a loop's indexes
function pools.use_in_child(t, pool, count)
  if t:has("thread_pool.parallel_for") then
    local visits = t:tally(count)
    visits:expect(t:try(pool.parallel_for, pool, count, visits) and 1 or 0)
  end
  local done = t:counter()
  if t:has("thread_pool.submit") and t:try(pool.submit, pool, done) then
    done:wait(1)
  end
  if t:has("thread_pool.wait") then
    t:try(pool.wait, pool)
  end
end

---Runs `body` once on each thread of the pool, by holding them until all have come.
---@param t pp.Context
---@param pool pp.ThreadPool
---@param threads integer
---@param body pp.Body
function pools.on_every_thread(t, pool, threads, body)
  local parties = t:has("thread_pool.parallel_for") and threads or pools.workers(t, threads)
  local meet = t:steps(body, t:barrier(parties))
  if t:has("thread_pool.parallel_for") then
    return pool:parallel_for(parties, meet)
  end
  local done = t:counter()
  for _ = 1, parties do
    pool:submit(t:steps(meet, done))
  end
  done:wait(parties)
end

---Returns each of the pool's workers as it sees itself.
---@param t pp.Context
---@param pool pp.ThreadPool
---@param threads integer
---@return pp.Sighting[]
function pools.sight_workers(t, pool, threads)
  local recorder, caller, workers = t:recorder(), t:this_thread().id, {}
  pools.on_every_thread(t, pool, threads, recorder)
  for _, thread in ipairs(recorder:threads()) do
    if thread.id ~= caller then
      workers[#workers + 1] = thread
    end
  end
  t:at_least(#workers, threads - 1, "workers seen")
  return workers
end

---Holds `count` workers, each in a task, until the gate that it returns is opened.
---@param t pp.Context
---@param target pp.ThreadPool|pp.Session
---@param count integer
---@param seconds? number how long to wait for each: in a pool that does not steal, one may be
---queued behind another
---@return pp.Gate
---@return pp.Counter started
function pools.block_workers(t, target, count, seconds)
  local blocked, release = t:counter(), t:gate()
  for number = 1, count do
    target:submit(t:steps(blocked, release))
    blocked:wait(number, seconds)
  end
  return release, blocked
end

---Gives idle workers time to fall asleep. It only shapes the run: no check may depend on it.
---@param t pp.Context
function pools.let_sleep(t)
  t:gate():wait(0.002 + 2e-6 * math.min(t:bound("thread_pool.spin_microseconds") or 0, 10000))
end

---Waits for a random time, up to a little longer than an idle worker spins, so that over many
---rounds the next call meets the workers at every stage of falling asleep.
---@param t pp.Context
---@param spin string the case's `spin`
function pools.dawdle(t, spin)
  local microseconds = spin == "off" and 0 or t:bound("thread_pool.spin_microseconds") or 0
  t:burn(math.random() * (20 + 1.2 * math.min(microseconds, 500)) / 1e6):run()
end

---CPU seconds that an idle pool may use, for threads that are on their way to sleep. CPU time is
---all that is measured, and a busy machine only lowers it.
pools.idle_slack = 0.005

---Checks that the other threads use no CPU for a while.
---@param t pp.Context
function pools.check_idle(t)
  local used = t:idle_cpu(t:size({ quick = 0.1, nightly = 2 }))
  t:at_most(used, pools.idle_slack, "CPU seconds while idle")
end

---Checks that the backend has no more threads than `before`, unless they belong to the process.
---@param t pp.Context
---@param before integer
---@param note string
function pools.check_threads_gone(t, before, note)
  if not t:has("thread_pool.shared_workers") then
    t:at_most(t:live("threads"), before, note)
  end
end

return pools
