-- Runs a generated case: draws programs, runs each, and varies those that reach new code.
local corpus = require("harness.model.corpus")
local draw = require("harness.model.draw")
local encoding = require("harness.model.encoding")
local faults = require("harness.model.faults")
local methods = require("harness.model.methods")
local native = require("harness.model.native")
local source = require("harness.model.source")
local tree = require("harness.model.tree")
local vary = require("harness.model.vary")

local search = {}
local random = math.random

-- Processor time for a case's programs that pass, in the quick profile; and how many times as much,
-- and as many programs, the nightly profile and a round of a campaign get.
local SECONDS, NIGHTLY, CAMPAIGN = 2, 10, 4
-- The share of it after which a case of the quick profile begins no further program.
local QUICK_SHARE = 0.75
-- Fewer than this say too little for a pass.
local FEWEST_PROGRAMS = 20
-- How many times its time a case may take to reach them, and how much more under a sanitizer.
local OVERRUN, SLOWDOWN = 8, 5
-- Many programs with a few schedules each find more than a few with many.
local SCHEDULES, RUNS_IN_PLACE_OF_SCHEDULES = 8, 2
local SECONDS_OF_A_RACE = 0.06
local RUNS_OF_A_REPLAY = 20
-- The room that a scenario's other lines, and a schedule's token, take.
local LONGEST_SOURCE, LONGEST_WORD = native.longest_source - 8192, native.longest_token - 4100

local SHAPES = {
  long = { "long", "long", "deep", "deep", "deepest" },
  races = { "race", "race", "race", "race", "race", "race", "race", "deep_race" },
  faults = { "fault", "fault", "fault", "deep_fault" },
}

---@class pp.Search
---@field trials pp.Trials
---@field facts pp.Facts
---@field style string
---@field faults pp.Faults
---@field stored pp.Record[] of the corpus, still to be run
---@field promising pp.Record[]
---@field corpus? string
---@field next? pp.Record
---@field passed integer
---@field free_runs integer
---@field scheduled integer programs that the scheduler saw all of
---@field blind integer and those that it did not
---@field blindness? pp.Finding
---@field skip? pp.Finding
---@field slowest number
---@field costs number[] processor time of each of the first programs
---@field began number processor time, moved on by what failures take
---@field cold_until? number processor time at which to consider a warm-up
---@field halted? boolean by a finding after which the count of programs means nothing
local Search = {}
Search.__index = Search

local function any(list)
  return list[random(#list)]
end

---@return pp.Drawing?
---@return boolean is_stored
function Search:next_program()
  local record, stored = self.next, false
  local varied = self.trials.campaign and 0.5 or 0.2
  self.next = nil
  if not record and #self.stored > 0 then
    record, stored = table.remove(self.stored, random(#self.stored)), true
  elseif not record and #self.promising > 0 and random() < varied then
    -- Later finds are the rarer ones.
    local latest = math.max(random(#self.promising), random(#self.promising))
    record = vary.program(self.promising[latest], any(self.promising))
  end
  local program = draw.program(self.facts, record or { name = any(SHAPES[self.style]) })
  program = program and program.shape.style == self.style and self.faults:steer(program) or nil
  return program and program.operates and program or nil, stored
end

function Search:is_blind()
  return self.blind >= 2 and self.blind > self.scheduled
end

function Search:run_scheduled(text)
  local manner = { scheduled = true, schedules = 1, counted = true }
  local finding, effort = self.trials.run(text, manner)
  -- One thread has only one order.
  if not finding and self.style == "races" and effort.threads > 1 then
    local is_new = effort.is_new
    manner.schedules, manner.seconds = SCHEDULES - 1, SECONDS_OF_A_RACE
    finding, effort = self.trials.run(text, manner)
    effort.is_new = effort.is_new or is_new
  end
  return finding, effort
end

---@return pp.Finding?
---@return pp.Effort
function Search:run_program(program, text)
  local finding, effort
  if program.shape.scheduled and self.trials.can_schedule and not self:is_blind() then
    finding, effort = self:run_scheduled(text)
    if not finding or finding.kind ~= "inconclusive" then
      self.scheduled = self.scheduled + 1
      return finding, effort
    end
    self.blind, self.blindness = self.blind + 1, finding
  end
  local racing = self.style == "races"
  for _ = 1, racing and RUNS_IN_PLACE_OF_SCHEDULES or 1 do
    self.free_runs = self.free_runs + (racing and 1 or 0)
    -- Delays make a long program meet orders that its size alone would not.
    local jitter = (racing or random(8) == 1) and random(math.maxinteger) or nil
    finding, effort = self.trials.run(text, { counted = true, jitter = jitter })
    if finding then
      break
    end
  end
  return finding, effort
end

---The same program, with its last fault one call later.
local function with_next_fault(program)
  local record, fault = tree.copy(program), nil
  for _, step in ipairs((tree.flatten(record))) do
    fault = program.model.by_name[step.name].fault and step or fault
  end
  if fault then
    fault.choices[1] = fault.choices[1] + 1
    return record
  end
end

---@return boolean may_go_on
function Search:try(program, stored)
  local text = source.chunk(program)
  if #text > LONGEST_SOURCE or #encoding.encode(program) > LONGEST_WORD then
    return true
  end
  local began = self.trials.seconds_used()
  local finding, effort = self:run_program(program, text)
  -- The variants of a dear program would be dear too, and crowd out the rest.
  local is_cheap = effort.seconds < self.faults.scale * SECONDS / 4
  local goes_on = effort.faulted and not stored and (effort.is_new or random(4) > 1)
  self.next = goes_on and is_cheap and with_next_fault(program) or nil
  if not finding then
    self.passed, self.slowest = self.passed + 1, math.max(self.slowest, effort.seconds)
    self.faults:note_pass(program)
    if effort.is_new and is_cheap then
      table.insert(self.promising, tree.copy(program))
      if self.corpus and not stored then
        corpus.add(self.corpus, program)
      end
    end
  elseif finding.kind == "skip" then
    -- One that gives up after long work is too slow, which is no reason to skip the case.
    self.skip = effort.seconds < SECONDS and finding or self.skip
  elseif finding.kind == "not-run" or finding.kind == "inconclusive" then
    self.faults:report({ program = program, finding = finding, seconds = 0, steady = true })
    self.halted = finding.kind == "not-run"
    return not self.halted
  else
    local before = self.trials.seconds_used()
    local failure =
      { program = program, finding = finding, seconds = effort.seconds, busy = before - began }
    local may_go_on = self.faults:add(failure, self.slowest, self.passed < FEWEST_PROGRAMS)
    self.began = self.began + self.trials.seconds_used() - before
    self.halted = finding.kind == "error" or not self.trials.shrinks
    return may_go_on and not self.halted
  end
  return true
end

function Search:conclude(wanted, least)
  local trials = self.trials
  trials.account(self.passed, wanted - self.passed, self.free_runs)
  if self.halted then
    return
  elseif self.passed == 0 and self.skip and #self.faults.known == 0 then
    trials.keep(self.skip, {})
  elseif self.style == "races" and self:is_blind() then
    trials.keep(self.blindness, { remark = "so the programs ran on free-running threads" })
  elseif self.passed < least then
    local reason = "only %d of %d programs passed, and a verdict takes %d: they were too slow, too "
      .. "many failed, or too few operations apply"
    trials.doubt(reason:format(self.passed, wanted, least))
  end
end

---Whether the case lacks the programs that a verdict takes, and can have them within `seconds`. It
---goes by the lower quartile: one program may cost as much as a hundred others, and two of the
---first three may be such.
function Search:is_on_course(least, seconds, used)
  table.sort(self.costs)
  local usual = #self.costs >= 3 and self.costs[(#self.costs + 3) // 4] or 0
  return self.passed < least and used + usual * (least - self.passed) < seconds
end

local function warm_up(facts, trials, how)
  local program = draw.warm_up(facts)
  trials.is_warm = program and trials.warm_up(source.chunk(program), how)
  return trials.is_warm
end

---The first programs are cold, since some faults show only as a library starts up. If they are
---slow, the rest are warm and the case's time begins again. Returns whether that has just happened.
function Search:turn_warm(least)
  local trials = self.trials
  local is_due = self.cold_until and trials.seconds_used() > self.cold_until
  if not is_due or self.passed >= least or self.halted or trials.sanitized then
    return false
  end
  self.cold_until = nil
  local scheduled = self.style ~= "long" and trials.can_schedule
  if not warm_up(self.facts, trials, { scheduled = scheduled }) then
    return false
  end
  self.began, self.costs, self.slowest = trials.seconds_used(), {}, 0
  self.faults.seconds = 0
  return true
end

function Search:run()
  local trials = self.trials
  local scale = trials.nightly and NIGHTLY or trials.campaign and CAMPAIGN or 1
  local wanted = scale * self.facts.model.programs[self.style]
  local seconds, least = scale * SECONDS, math.min(wanted, FEWEST_PROGRAMS)
  local last_start = scale == 1 and QUICK_SHARE * seconds or seconds
  local longest = OVERRUN * seconds * (trials.sanitized and SLOWDOWN or 1)
  self.faults, self.began = faults.new(trials, scale), trials.seconds_used()
  self.cold_until = self.began + seconds / 2
  self.stored = self.corpus and corpus.read(self.corpus) or {}
  while #self.stored > wanted // 2 do
    table.remove(self.stored, random(#self.stored))
  end
  for _ = 1, 8 * wanted + 100 do
    local used = trials.seconds_used() - self.began
    if trials.is_winding_up() then
      wanted, least = self.passed, 0
    end
    local is_late = used > last_start and not self:is_on_course(least, longest, used)
    if self.passed >= wanted or is_late then
      break
    end
    local program, stored = self:next_program()
    local may_go_on = not program or self:try(program, stored)
    if program and self.passed < least then
      table.insert(self.costs, trials.seconds_used() - self.began - used)
    end
    if not self:turn_warm(least) and not may_go_on then
      break
    end
  end
  self:conclude(wanted, least)
end

local function replay(facts, trials)
  local token, warm = trials.replay:gsub("^x%-w%-", "x-")
  local word, schedule = token:match("^x%-([%w_.]+)%-?(.*)$")
  local record = word and encoding.decode(word)
  local program = record and draw.program(facts, record) or error("the token holds no program", 0)
  if encoding.encode(program) ~= word then
    return trials.doubt("the model, or what the backend offers, has changed since this token was "
      .. "printed: run the scenario that was printed with it")
  end
  if warm > 0 then
    warm_up(facts, trials, { surely = true })
  end
  local manner = { scheduled = schedule ~= "", replay = schedule ~= "" and schedule or nil }
  if manner.scheduled and not trials.can_schedule then
    return trials.doubt("this build cannot replay a schedule")
  elseif trials.debugged then
    trials.run_here(source.chunk(program), manner)
  end
  trials.account(1, 0, 0)
  for run = 1, manner.scheduled and 1 or RUNS_OF_A_REPLAY do
    manner.jitter = run % 2 == 0 and run or nil
    local finding = trials.run(source.chunk(program), manner)
    if finding then
      local steady = run == 1 and not manner.scheduled
      local failure = { program = program, finding = finding, seconds = 0, steady = steady }
      return faults.new(trials, 1):report(failure)
    end
  end
end

---A backend offers a component that has a driver only on the APIs that it names.
---@return string? capability the first that is missing
local function lacking(capabilities, parameters, needs)
  for _, need in ipairs(needs) do
    local on_api = parameters.api and need .. "." .. tostring(parameters.api):gsub("-", "_")
    if not capabilities[need] then
      return need
    elseif on_api and rawget(capabilities, on_api) == false then
      return on_api
    end
  end
end

---Only now is it known which names the backend has under its own prefix.
local function refuse_unknown(answers, what, prefix)
  setmetatable(answers, { __index = function(_, name)
    if tostring(name):sub(1, #prefix + 1) == prefix .. "." then
      error(("unknown %s '%s': the backend declares none of that name"):format(what, name), 0)
    end
  end })
end

---@return pp.Facts
local function gather_facts(model, parameters, trials)
  local capabilities, bounds, prefix = trials.facts()
  refuse_unknown(capabilities, "capability", prefix)
  refuse_unknown(bounds, "bound", prefix)
  local facts = { model = model, capabilities = capabilities, bounds = bounds, available = {},
    parameters = parameters, nightly = trials.nightly }
  local function has_needs(operation)
    return not lacking(capabilities, parameters, operation.needs)
  end
  for _, part in ipairs(model.parts) do
    facts.available[part.setup] = has_needs(part.setup)
  end
  for _, operation in ipairs(model.operations) do
    local available = has_needs(operation) and (parameters.style == "faults" or not operation.fault)
    facts.available[operation] = available
    facts.injects = facts.injects or available and operation.fault ~= nil
    facts.operates = facts.operates or available and not operation.builtin
  end
  return facts
end

local function what_is_lacking(facts)
  local model, parts = facts.model, 0
  for _, part in ipairs(model.parts) do
    parts = parts + (part.name and facts.available[part.setup] and 1 or 0)
  end
  if not facts.operates then
    return "the backend offers none of the model's operations"
  elseif facts.parameters.style == "faults" and not facts.injects then
    return "this build can inject none of the model's faults"
  elseif parts == 1 and #model.parts > 2 and not next(model.fields.operations or {}) then
    return "the backend offers only one of the models that this one mixes"
  end
end

local function applies(facts, slot)
  for _, operation in ipairs(slot.operations or {}) do
    if facts.available[operation] then
      return true
    end
  end
  return not slot.operations and (facts.injects or slot.state ~= methods.FAULTED)
end

local function watch_slots(facts, trials)
  for index, slot in ipairs(facts.model.slots) do
    if slot.name and applies(facts, slot) then
      trials.watch(index, slot.name, slot.state ~= nil)
    end
  end
end

---Names the clauses for which a pass is no evidence.
local function list_untested(facts, trials)
  local model, tested, untested = facts.model, {}, {}
  local faulted = trials.was_reached(model.states[methods.FAULTED])
  for _, clause in ipairs(model.fields.covers or {}) do
    tested[clause] = true
  end
  for fault, clause in pairs(faulted and model.faults or {}) do
    tested[clause] = tested[clause] or facts.available[model.by_name["inject_" .. fault]]
  end
  for index, slot in ipairs(model.slots) do
    if trials.was_reached(index) then
      tested[slot.clause or true], tested[faulted and slot.fault_clause or true] = true, true
    end
  end
  for _, clause in ipairs(model.covers) do
    local lack = lacking(facts.capabilities, facts.parameters, native.needs_of_clause(clause))
    untested[#untested + 1] = (lack or not tested[clause]) and clause or nil
  end
  trials.leave_untested(table.concat(untested, " "))
end

---@param model pp.CompiledModel
---@param parameters table<string, any>
---@param trials pp.Trials
function search.run(model, parameters, trials)
  local finding = trials.run("", {})
  if finding then
    return trials.keep(finding, {})
  end
  local facts = gather_facts(model, parameters, trials)
  local missing = lacking(facts.capabilities, parameters, model.needs)
  local lack = missing and ("the backend does not offer %s"):format(missing)
    or what_is_lacking(facts)
    or parameters.style == "faults" and not trials.injects and "--no-sweep turns off faults"
  if lack then
    return trials.skip(lack)
  end
  trials.use(model:freeze())
  if trials.replay then
    return replay(facts, trials)
  end
  watch_slots(facts, trials)
  setmetatable({ trials = trials, facts = facts, style = parameters.style, promising = {},
    costs = {},
    corpus = corpus.path(trials, model.name, parameters), passed = 0, free_runs = 0, scheduled = 0,
    blind = 0, slowest = 0 }, Search):run()
  list_untested(facts, trials)
end

return search
