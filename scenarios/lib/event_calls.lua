-- The event pool model's calls on the backend. Each writes to the log that lib/event_history.lua
-- judges. They refer only to the locals above them, so a thread that runs one copies little.
local give_up = require("lib.capture").give_up

local calls = {}

---@class pp.EventWorld
---@field log pp.Log
---@field unlogged pp.Counter 1 while a long repetition leaves its calls out of the log
---@field simulator? pp.Simulator
---@field lag pp.Counter the simulator's `completion`, with `calls.CHOSEN` for "chosen"
---@field trouble pp.Counter 0, or the driver is `calls.REFUSING`, `LIMITED`, `CAPTURING` or `GONE`
---@field captures pp.Log for `capture.give_up`
---@field refused pp.Counter 1 once the driver has been told to refuse a call
---@field inspects? boolean ask for each event's driver event
---@field queries? boolean query each event before it is released

---@class pp.LoggedQueue: pp.QueueOptions
---@field handle pp.Queue
---@field pool pp.EventPool
---@field id? integer the time of its entry in the log

---@class pp.LoggedEvent
---@field handle pp.Event
---@field id? integer
---@field command? integer its number in the simulator
---@field stamped_by? integer its timestamp is the later of this clock reading and its command's end

---@class pp.LoggedCommand
---@field kind? "fill"|"barrier"|"wait" absent for a kernel
---@field after? pp.LoggedEvent[][] the wait list, in parts
---@field copies? integer the list begins with so many more of its first event
---@field events? "none"|"released"|"chained" for `calls.send`

local CHOSEN, REFUSING, LIMITED, CAPTURING, GONE = -1, 1, 2, 3, 4
local LONGEST_WAIT_LIST = 1024
calls.CHOSEN, calls.REFUSING, calls.LIMITED = CHOSEN, REFUSING, LIMITED
calls.CAPTURING, calls.GONE = CAPTURING, GONE

---Sets the simulator's lag until the result is closed, and then the program's again.
---@param w pp.EventWorld
---@param lag integer
---@return table
function calls.lagging(w, lag)
  local function set(commands)
    if w.simulator then
      w.simulator:set({ completion = commands == CHOSEN and "chosen" or commands })
    end
  end
  set(lag)
  return setmetatable({}, { __close = function() set(w.lag:get()) end })
end

---Ends the driver's refusals and limits.
---@param w pp.EventWorld
local function relent(w)
  w.simulator:fail("launch", { times = 0 })
  w.simulator:set({ max_events = math.maxinteger, max_event_pools = math.maxinteger })
end
calls.relent = relent

local function record(w, entry)
  return w.unlogged:get() == 0 and w.log:add(entry) or nil
end

-- A call may fail only while the driver is making trouble.
local function attempt(t, w, call, ...)
  if w.trouble:get() == 0 then
    return true, call(...)
  end
  return t:try(call, ...)
end

-- One that did must work once the trouble is over.
local function insist(t, w, call, ...)
  local worked, result = attempt(t, w, call, ...)
  if not worked then
    t:reached("a call failed and was made again")
    relent(w)
    worked, result = t:try(call, ...)
  end
  if not worked and w.trouble:get() == CAPTURING then
    give_up(t, w.captures, result)
  elseif not worked then
    local clause = w.trouble:get() == LIMITED and "event.exhaustion" or "event.failure"
    t:clause(clause):fail("the driver works again, but " .. result.message)
  end
  return result
end

---@param t pp.Context
---@param w pp.EventWorld
---@param handle pp.EventPool|pp.Queue|pp.Event
function calls.close(t, w, handle)
  insist(t, w, handle.close, handle)
end

---@param t pp.Context
---@param w pp.EventWorld
---@param devices integer or as many as there are
---@return { handle: pp.EventPool, devices: integer }
function calls.pool(t, w, devices)
  devices = math.min(devices, t:driver():devices())
  local handle = insist(t, w, t.event_pool, t, { devices = devices })
  record(w, { call = "pool", handle = handle })
  return { handle = handle, devices = devices }
end

---@param t pp.Context
---@param w pp.EventWorld
---@param pool pp.EventPool
---@param options pp.QueueOptions
---@return pp.LoggedQueue
local function make_queue(t, w, pool, options)
  local queue = { order = options.order, profiling = options.profiling }
  queue.device = options.device or 0
  queue.handle, queue.pool = insist(t, w, pool.queue, pool, queue), pool
  queue.id = record(w, { call = "queue", handle = queue.handle, order = queue.order or "in" })
  return queue
end
calls.queue = make_queue

---Makes another queue of the same pool and device.
---@param t pp.Context
---@param w pp.EventWorld
---@param queue pp.LoggedQueue
---@param like pp.QueueOptions for its `order` and `profiling`
---@return pp.LoggedQueue
function calls.neighbour(t, w, queue, like)
  local options = { device = queue.device, order = like.order, profiling = like.profiling }
  return make_queue(t, w, queue.pool, options)
end

-- Returns the command for the binding, and the start of its entry for the log.
local function prepare(w, queue, command)
  local handles, ids
  if command.after then
    handles, ids = {}, {}
    for _ = 1, command.copies or 0 do
      handles[#handles + 1] = command.after[1][1].handle
    end
    for _, part in ipairs(command.after) do
      for position = 1, math.min(#part, LONGEST_WAIT_LIST - #handles) do
        handles[#handles + 1], ids[#ids + 1] = part[position].handle, part[position].id
      end
    end
  end
  return { kind = command.kind, after = handles },
    { call = "launch", queue = queue.id, kind = command.kind, after = ids, began = w.log:now() }
end

local function inspect(t, w, handle)
  return t:driver():inspect_event(insist(t, w, handle.native, handle))
    or t:clause("event.pending"):fail("a held event has been destroyed")
end

local function slot_of(facts)
  return facts.pool and facts.pool .. ":" .. facts.index or facts.id
end

local function check_kind(t, queue, facts)
  local fault = not facts.host_visible and "is not visible to the host"
    or queue.profiling and not facts.profiling and "has no timestamps, on a profiling queue"
    or (facts.device or queue.device) ~= queue.device and "is of another device than its queue"
  if fault then
    t:clause("event.kinds"):fail("an output event " .. fault)
  end
end

---@param t pp.Context
---@param w pp.EventWorld
---@param queue pp.LoggedQueue
---@param command pp.LoggedCommand
---@return pp.LoggedEvent
function calls.launch(t, w, queue, command)
  local request, entry = prepare(w, queue, command)
  local handle = insist(t, w, queue.handle.launch, queue.handle, request)
  local event = { handle = handle, command = w.simulator and handle:command() }
  -- If a later command came before the event's record, the timestamp may be that one's.
  if queue.profiling and event.command and w.simulator:counts().submitted == event.command then
    event.stamped_by = w.simulator:clock()
  end
  -- A barrier or a wait may be given the event of the command that it stands for.
  if w.inspects and command.kind ~= "barrier" and command.kind ~= "wait" then
    local facts = inspect(t, w, handle)
    check_kind(t, queue, facts)
    entry.slot = slot_of(facts)
  end
  entry.handle, entry.last = handle, event.command
  event.id = record(w, entry)
  return event
end

---@param t pp.Context
---@param w pp.EventWorld
---@param queue pp.LoggedQueue
---@param command pp.LoggedCommand
---@param count integer
---@return boolean sent false if the driver's trouble stopped it part way
function calls.send(t, w, queue, command, count)
  local request, entry = prepare(w, queue, command)
  request.count, request.events = count, command.events
  entry.count, entry.chained = count, command.events == "chained" or nil
  entry.first = count > 1 and w.simulator and w.simulator:counts().submitted + 1 or nil
  local sent, last = attempt(t, w, queue.handle.send, queue.handle, request)
  if sent and count > 0 then
    entry.last = w.simulator and last
    record(w, entry)
  end
  return sent
end

local function observe(t, w, entry, call, handle)
  entry.began = w.log:now()
  local answered, complete = attempt(t, w, call, handle)
  if answered then
    entry.complete, entry.clock = complete, w.simulator and w.simulator:clock()
    record(w, entry)
  end
  return answered, complete
end

---@param t pp.Context
---@param w pp.EventWorld
---@param event pp.LoggedEvent
---@return boolean answered
---@return boolean? complete
local function query(t, w, event)
  return observe(t, w, { call = "query", event = event.id }, event.handle.complete, event.handle)
end
calls.query = query

---@param t pp.Context
---@param w pp.EventWorld
---@param event pp.LoggedEvent
function calls.release(t, w, event)
  if w.queries then
    query(t, w, event)
  end
  if w.inspects then
    record(w, { call = "release", event = event.id, slot = slot_of(inspect(t, w, event.handle)) })
  end
  insist(t, w, event.handle.close, event.handle)
end

---Returns once the backend has said that a command has ended, or has given an excused error.
---@param t pp.Context
---@param w pp.EventWorld
---@param by "wait"|"finish"|"polling"
---@param queue? pp.LoggedQueue for a finish
---@param event? pp.LoggedEvent for the others
---@return boolean learnt
local function await(t, w, by, queue, event)
  if by ~= "polling" then
    local handle = (by == "wait" and event or queue --[[@as table]]).handle
    local entry = { call = by, event = event and event.id, queue = queue and queue.id }
    local learnt = observe(t, w, entry, handle[by], handle)
    -- A wait that failed must not be remembered as the command's end.
    if event and not learnt then
      query(t, w, event)
    end
    return learnt
  end
  ---@cast event -nil
  local answered, complete = query(t, w, event)
  -- A command with no number may be held back until it is waited for.
  local polls = event.command and math.huge or 1000
  while answered and not complete do
    if polls == 0 then
      return await(t, w, "wait", queue, event)
    end
    polls, answered, complete = polls - 1, attempt(t, w, event.handle.complete, event.handle)
  end
  return answered and (query(t, w, event))
end
calls.await = await

---Checks the time between two complete kernels or fills of a profiling queue against the device's.
---@param t pp.Context
---@param w pp.EventWorld
---@param one pp.LoggedEvent
---@param other pp.LoggedEvent
---@param in_turn? boolean `one` had ended before `other` was launched
function calls.check_elapsed(t, w, one, other, in_turn)
  local simulator = w.simulator
  if not simulator and in_turn then
    local elapsed = other.handle:since(one.handle)
    return t:clause("event.fresh"):at_least(elapsed, 0, "nanoseconds since an earlier command")
  elseif not (simulator and one.stamped_by and other.stamped_by) then
    return
  elseif simulator:counts().submitted - math.min(one.command, other.command) >= 1 << 15 then
    return -- the simulator will soon have forgotten it
  end
  local function stamp(event)
    local time = simulator:command(event.command).time
    t:clause("event.fresh"):check(time, "an event is complete though its command has not ended")
    ---@cast time -nil
    return { handle = event.handle, least = time, most = math.max(time, event.stamped_by) }
  end
  local from, to, hardware = stamp(one), stamp(other), simulator:hardware()
  if to.least < from.least then
    from, to = to, from
  end
  local least, most = to.least - from.most, to.most - from.least
  if least < 0 or most >= 2 ^ (hardware.clock_bits - 1) then
    return
  end
  local elapsed = insist(t, w, to.handle.since, to.handle, from.handle)
  -- CUDA gives a float of milliseconds.
  local margin = 1 + (most * hardware.tick >> 22)
  t:reached("two events were timed")
  t:clause("event.fresh"):near(elapsed, (least + most) * hardware.tick / 2,
    (most - least) * hardware.tick / 2 + margin, "nanoseconds between the ends of two commands")
end

return calls
