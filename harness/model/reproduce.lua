-- Turns a failure into the smallest program, and the simplest schedule, that show it reliably.
local native = require("harness.model.native")
local shrink = require("harness.model.shrink")
local source = require("harness.model.source")

local reproduce = {}

-- A slow backend gets this many runs, whatever they cost.
local FEWEST_RUNS = 30
local STEADY_RUNS, UNSTEADY_RUNS = 4, 8
local FEWEST_SCHEDULES, MOST_SCHEDULES = 24, 200
reproduce.MOST_SCHEDULES = MOST_SCHEDULES
-- A run that takes longer is too dear to repeat. If it is waiting for something, that costs nothing
-- under the scheduler.
local SLOW = 0.3

---@class pp.Failure
---@field program pp.Drawing
---@field finding pp.Finding
---@field seconds number
---@field busy? number processor time of its run
---@field steady? boolean free-running threads show it, and no schedule is known to
---@field recurs? boolean

-- The kinds of failure that no short cut of shrinking can cause.
local SURE =
  { check = true, deadlock = true, violation = true, race = true, crash = true, error = true }
local CLASSES = { timeout = "hang", deadlock = "hang", violation = "crash" }

---Whether two findings are of one fault, as far as they can tell.
---@param one pp.Finding
---@param other pp.Finding
---@return boolean
function reproduce.alike(one, other)
  local class = CLASSES[one.kind] or one.kind
  if class ~= (CLASSES[other.kind] or other.kind) then
    return false
  elseif class == "hang" then
    -- Its clause is only that of the latest operation, but a MUST may not shrink into a warning.
    return native.is_binding(one.clause) == native.is_binding(other.clause)
      or one.faulted ~= other.faulted
      or one.charged
      or other.charged
  elseif class == "crash" then
    -- Schedules run the twin, whose addresses are not the binary's.
    local same_code = (one.schedule == "") == (other.schedule == "")
    return not same_code or one.frame == other.frame
  end
  -- Removing a fault or a `t:charge` that has no part in a failure changes its clause.
  local same_clause = one.clause == other.clause
    or one.faulted ~= other.faulted
    or one.charged
    or other.charged
  return same_clause
    and (one.location == other.location or one.location:find("^the program:") ~= nil)
end

---@class pp.Reproducer
---@field trials pp.Trials
---@field best pp.Failure
---@field manner table a pp.Manner, and how many `runs` to give each program
---@field runs integer
---@field seconds number
---@field timeout number
---@field strays pp.Failure[] other failures that smaller programs have shown
local Reproducer = {}
Reproducer.__index = Reproducer

---Returns the effort if the program fails alike, which then becomes the best.
function Reproducer:fails(program, manner)
  local before = self.trials.seconds_used()
  manner.timeout, manner.hurried = manner.timeout or self.timeout, manner.hurried ~= false
  local finding, effort = self.trials.run(source.chunk(program), manner)
  self.runs = self.runs + math.max(effort.schedules, 1)
  -- Processor time, so that a loaded machine shrinks as far as an idle one; but waiting counts too.
  local waited = effort.seconds > SLOW / 2 and effort.seconds or 0
  local busy = self.trials.seconds_used() - before
  self.seconds = self.seconds + math.max(busy, waited)
  if finding and reproduce.alike(self.best.finding, finding) then
    self.best =
      { program = program, finding = finding, seconds = effort.seconds, busy = busy, recurs = true }
    return effort
  -- A program for free-running threads may measure real time, and so fail only because of this try.
  elseif finding and SURE[finding.kind] and (program.shape.scheduled or not manner.scheduled) then
    for _, stray in ipairs(self.strays) do
      if reproduce.alike(stray.finding, finding) then
        return
      end
    end
    table.insert(self.strays, { program = program, finding = finding, seconds = effort.seconds })
  end
end

function Reproducer:fails_in_manner(program)
  for run = 1, self.manner.runs or 1 do
    self.manner.jitter = run % 2 == 0 and self.runs or nil
    if self:fails(program, self.manner) then
      return true
    end
  end
  return false
end

---Long work is a hundred times longer under the scheduler, unless it is only a hang that spins.
function Reproducer:may_schedule()
  local finding = self.best.finding
  local works_long = (self.best.busy or 0) > SLOW and CLASSES[finding.kind] ~= "hang"
  return self.trials.can_schedule and (finding.schedule ~= "" or not works_long)
end

---Returns the cheapest manner in which the best program fails dependably.
function Reproducer:choose_manner()
  local program, free, slow =
    self.best.program, self.best.finding.schedule == "", self.best.seconds > SLOW
  local steady = free and not slow
  for _ = 1, steady and STEADY_RUNS or 0 do
    steady = steady and self:fails(program, {}) ~= nil
  end
  if steady then
    return { steady = true }
  elseif self:may_schedule() then
    if self:fails(program, { scheduled = true }) then
      return { scheduled = true }
    end
    local needed = 0
    for _ = 1, 2 do
      local effort = needed < MOST_SCHEDULES
        and self:fails(program, { scheduled = true, schedules = MOST_SCHEDULES, seconds = SLOW })
      needed = needed + (effort and effort.schedules or MOST_SCHEDULES)
    end
    if self.best.finding.schedule ~= "" then
      return {
        scheduled = true,
        seconds = SLOW,
        schedules = math.max(math.min(2 * needed, MOST_SCHEDULES), FEWEST_SCHEDULES),
      }
    end
  end
  return { runs = slow and 1 or UNSTEADY_RUNS, slow = slow }
end

---Shrinking takes short cuts: it gives a hang little time, and a cache no time to fill.
function Reproducer:confirm()
  local finding = self.best.finding
  local manner = { timeout = self.trials.timeout, hurried = false }
  if finding.schedule ~= "" then
    manner.scheduled, manner.shrink = true, finding.schedule
  elseif finding.kind ~= "timeout" and finding.kind ~= "leak" then
    return true
  end
  return self:fails(self.best.program, manner) ~= nil
end

---@param trials pp.Trials
---@param failure pp.Failure
---@param limits { seconds: number, usual: number } for shrinking, and of the slowest pass
---@param is_known fun(program: pp.Drawing): boolean whether it would show another fault instead
---@return pp.Failure smallest
---@return number seconds spent
---@return pp.Failure[] strays
function reproduce.smallest(trials, failure, limits, is_known)
  local expected = failure.finding.kind == "timeout" and 0 or failure.seconds
  local timeout = math.min(0.2 + 3 * math.max(limits.usual, expected), trials.timeout)
  local self = setmetatable({ trials = trials, best = failure, runs = 0, seconds = 0,
    timeout = timeout, strays = {} }, Reproducer)
  local function fails(program)
    return not is_known(program) and self:fails_in_manner(program)
  end
  local function may_go_on()
    return self.seconds < limits.seconds
      or self.runs < FEWEST_RUNS and self.seconds < 4 * limits.seconds
  end
  self.manner = self:choose_manner()
  -- A smaller program may fail less steadily than the first, or be short enough to schedule.
  for _ = 1, 2 do
    local scheduled, steady = self.manner.scheduled, self.manner.steady
    shrink.program(self.best.program, fails, may_go_on)
    self.manner = scheduled and self.manner or self:choose_manner()
    if scheduled or steady and self.manner.steady then
      break
    end
  end
  if self.best == failure or not self:confirm() then
    return failure, self.seconds, self.strays
  end
  -- A few failures in a row may be luck of timing, so schedules are printed too if they show it.
  -- A slow program failed at the first try each time that it shrank, and is too dear to explore.
  local smallest = self.best
  local manner = { scheduled = true, schedules = FEWEST_SCHEDULES, seconds = SLOW }
  smallest.steady = (self.manner.steady or self.manner.slow)
    and not (self:may_schedule() and self:fails(smallest.program, manner))
  return smallest, self.seconds, self.strays
end

return reproduce
