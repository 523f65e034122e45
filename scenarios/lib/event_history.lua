-- Judges the log of a program's calls on event pools, from all its threads. One call is before
-- another only if it returned before the other began.
--
-- On any driver, what the backend has said must agree: once a command is known to have ended, so
-- is all that it had to follow. On the simulator, it must also agree with what the device did.
local history = {}

-- The simulator remembers this many commands. Of a long run, only the last is looked at.
local REMEMBERED, LONGEST_RUN = 65536, 2500
local NONE = {}

---A launch, or a run of them: its entry in the log, with what follows from it.
---@class pp.Launch
---@field time integer
---@field kind? string absent for a kernel
---@field line pp.QueueHistory
---@field waits pp.Launch[]
---@field follows "all"|"barriers" which earlier launches of its queue
---@field earlier integer how many of them there were
---@field latest? pp.CommandLife the last to end of its commands and all that they follow
---@field slot? integer|string its driver event
---@field is_shared? boolean another launch was given that before this one's release
---@field known? integer when the host learnt that it had ended

---@class pp.QueueHistory
---@field [integer] pp.Launch in the order of their return
---@field order "in"|"out"
---@field latest table<"all"|"barriers", table<integer, pp.CommandLife?>> among the first so many
---@field known table<"all"|"barriers", integer> how many of the first are known to have ended

local function later(one, other)
  if not one or not other then
    return one or other
  end
  return (one.ended or math.huge) >= (other.ended or math.huge) and one or other
end

local function name(life)
  return ("%s %d"):format(life.kind, life.number)
end

local function returned_before(line, time)
  local count = #line
  while count > 0 and line[count].time > time do
    count = count - 1
  end
  return count
end

-- The commands of a run are those of its kind in its range, unless there are more than it launched.
local function commands_of(judge, launch)
  local function life_of(number)
    local life = judge.simulator:command(number)
    life.number = number
    return life
  end
  local first, last, own = launch.first, launch.last, {}
  if not last or last <= judge.forgotten then
    return NONE
  elseif first and first > judge.forgotten and last - first < LONGEST_RUN then
    for number = first, last do
      local life = life_of(number)
      own[#own + 1] = life.kind == (launch.kind or "kernel") and life or nil
    end
  end
  return #own == launch.count and own or { life_of(last) }
end

local function check_follows(judge, life, earlier, reason)
  if earlier and life.started and (earlier.ended or math.huge) > life.started then
    local text = "%s was free to start before %s had ended, in spite of %s"
    judge.t:clause("event.order"):fail(text:format(name(life), name(earlier), reason))
  end
end

local function check_order(judge, launch)
  local line, awaited, previous = launch.line, nil, nil
  local queued = line.latest[launch.follows][launch.earlier]
  for _, other in ipairs(launch.waits) do
    awaited = later(awaited, other.latest)
  end
  launch.latest = later(awaited, queued)
  for _, life in ipairs(commands_of(judge, launch)) do
    check_follows(judge, life, awaited, "its wait list")
    check_follows(judge, life, queued, line.order == "in" and "its queue's order" or "a barrier")
    check_follows(judge, life, previous, launch.chained and "its wait list" or "its queue's order")
    previous = (launch.chained or line.order == "in") and life or nil
    launch.latest = later(launch.latest, life)
  end
end

-- Notes that the launches in `found` have ended, and so all that they had to follow.
local function learn(found, time)
  while #found > 0 do
    local launch = table.remove(found)
    if not launch.known then
      local line, follows = launch.line, launch.follows
      launch.known = time
      table.move(launch.waits, 1, #launch.waits, #found + 1, found)
      for position = line.known[follows] + 1, launch.earlier do
        local other = line[position]
        found[#found + 1] = (follows == "all" or other.kind == "barrier") and other or nil
      end
      line.known[follows] = math.max(line.known[follows], launch.earlier)
    end
  end
end

local function check_ended(judge, entry, life, clause, claim)
  if life and (life.time or math.huge) > entry.clock then
    judge.t:clause(clause):fail(("%s before %s had ended"):format(claim, name(life)))
  end
end

-- What each kind of entry means.
local rules = {}

function rules.pool() end

function rules.queue(judge, entry)
  judge.lines[entry.time] = {
    order = entry.order,
    latest = { all = {}, barriers = {} },
    known = { all = 0, barriers = 0 },
  }
end

function rules.launch(judge, launch)
  local line, is_barrier = judge.lines[launch.queue], launch.kind == "barrier"
  launch.line, launch.earlier = line, returned_before(line, launch.began)
  launch.follows = (line.order == "in" or is_barrier and not launch.after) and "all" or "barriers"
  launch.waits = launch.after or NONE
  for position, id in ipairs(launch.waits) do
    launch.waits[position] = judge.launches[id]
  end
  check_order(judge, launch)
  local position, latest = #line + 1, line.latest
  line[position], judge.launches[launch.time] = launch, launch
  latest.all[position] = later(latest.all[position - 1], launch.latest)
  latest.barriers[position] = later(latest.barriers[position - 1], is_barrier and launch.latest)
  judge.kernels = judge.kernels + (launch.kind and 0 or launch.count or 1)
  if launch.slot then
    local owner = judge.owners[launch.slot]
    if owner then
      owner.is_shared = true
    end
    judge.owners[launch.slot] = launch
  end
end

-- An event that has moved to another driver event may have given up the first in good time.
function rules.release(judge, entry)
  local launch = judge.launches[entry.event]
  if launch.is_shared and entry.slot == launch.slot then
    judge.t:clause("event.unique"):fail("two held events share a driver event")
  elseif judge.owners[launch.slot] == launch then
    judge.owners[launch.slot] = nil
  end
end

function rules.wait(judge, entry)
  local launch = judge.launches[entry.event]
  check_ended(judge, entry, launch.latest, "event.fresh", "a wait returned")
  learn({ launch }, entry.time)
end

function rules.query(judge, entry)
  local launch = judge.launches[entry.event]
  if entry.complete then
    check_ended(judge, entry, launch.latest, "event.fresh", "an event was complete")
    learn({ launch }, entry.time)
  elseif launch.known and launch.known < entry.began then
    local text = "a %s's event is incomplete, though another call had shown that it had ended"
    judge.t:clause("event.pending"):fail(text:format(launch.kind or "kernel"))
  end
end

function rules.finish(judge, entry)
  local line = judge.lines[entry.queue]
  local earlier = returned_before(line, entry.began)
  check_ended(judge, entry, line.latest.all[earlier], "event.finish", "finish returned")
  learn({ { line = line, follows = "all", earlier = earlier, waits = NONE } }, entry.time)
end

---Call it while no other thread is making calls.
---@param t pp.Context
---@param w pp.EventWorld
---@return integer kernels how many the log has
function history.judge(t, w)
  local judge = { t = t, simulator = w.simulator, kernels = 0 }
  judge.lines, judge.launches, judge.owners = {}, {}, {}
  judge.forgotten = w.simulator and w.simulator:counts().submitted - REMEMBERED
  for _, entry in ipairs(w.log:entries()) do
    rules[entry.call](judge, entry)
  end
  return judge.kernels
end

return history
