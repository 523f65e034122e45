-- The faults that a case has found: each is shrunk, reported once, and then steered around.
local avoid = require("harness.model.avoid")
local draw = require("harness.model.draw")
local encoding = require("harness.model.encoding")
local reproduce = require("harness.model.reproduce")
local source = require("harness.model.source")
local tree = require("harness.model.tree")

local faults = {}

-- Seconds for shrinking one failure, and for all that failures cost, in the quick profile.
local SHRINKING, FAILING = 2.5, 8
-- A printed program has schedules enough to find again what a few found. Once the fault is mended
-- it runs them all, so a dear one has fewer: those that fit the time, or the most that shrinking
-- gives a program.
local MOST_SCHEDULES, SECONDS_OF_A_REPORT, SLOWDOWN_OF_A_SCHEDULE = 3000, 30, 20

---@class pp.Faults
---@field trials pp.Trials
---@field scale integer
---@field known { finding: pp.Finding, traits: pp.Trait[], operations: string }[]
---@field passes { all: integer, with: table<string, integer> } programs, by their operations
---@field seconds number
---@field is_dear? boolean a failure has taken much longer than a pass
local Faults = {}
Faults.__index = Faults

---@param trials pp.Trials
---@param scale integer of the time, over the quick profile's
---@return pp.Faults
function faults.new(trials, scale)
  return setmetatable({ trials = trials, scale = scale, known = {}, seconds = 0,
    passes = { all = 0, with = {} } }, Faults)
end

---@param program pp.Drawing one that passed
function Faults:note_pass(program)
  local passes = self.passes
  passes.all = passes.all + 1
  for name in pairs(avoid.operations(program)) do
    passes.with[name] = (passes.with[name] or 0) + 1
  end
end

---Returns the traits of a known fault that the program has, and that gave a finding like this one.
---@param program pp.Drawing
---@param finding? pp.Finding
---@return pp.Trait[]?
function Faults:find(program, finding)
  for _, fault in ipairs(self.known) do
    local alike = not finding or reproduce.alike(fault.finding, finding)
    if alike and avoid.has_all(program, fault.traits) then
      return fault.traits
    end
  end
end

---Traits say too little to rule out all that has them, so some programs keep them where failing is
---cheap.
---@param program? pp.Drawing
---@return pp.Drawing? program nil if there is no way around
function Faults:steer(program)
  if #self.known == 0 or not self.is_dear and math.random(8) == 1 then
    return program
  end
  for _ = 0, 2 * #self.known do
    local traits = program and self:find(program)
    if not program or not traits then
      return program
    end
    program = #traits > 0 and draw.program(program.facts, avoid.without_one(program, traits))
      or nil
  end
end

local function schedules_for(failure)
  local slowdown = failure.finding.schedule == "" and SLOWDOWN_OF_A_SCHEDULE or 1
  local seconds = math.max(slowdown * failure.seconds, 1e-3)
  local hundreds = math.floor(SECONDS_OF_A_REPORT / seconds) // 100 * 100
  return math.max(math.min(hundreds, MOST_SCHEDULES), reproduce.MOST_SCHEDULES)
end

---@param failure pp.Failure
---@param remark? string
function Faults:report(failure, remark)
  local program, finding, trials = failure.program, failure.finding, self.trials
  local model, api = program.model, program.facts.parameters.api
  local shipped = trials.path:sub(1, #trials.suite + 1) == trials.suite .. "/"
  local warm = "the trial was warm: its process had made one object of each kind before"
  trials.keep(finding, {
    remark = trials.is_warm and (remark and remark .. "; " or "") .. warm or remark,
    token = (trials.is_warm and "w-" or "") .. encoding.encode(program)
      .. (finding.schedule ~= "" and "-" .. finding.schedule or ""),
    program = source.scenario(
      program,
      shipped and trials.path:sub(#trials.suite + 2) or trials.path,
      {
        covers = { finding.clause ~= "" and finding.clause or model.covers[1] },
        needs = model.needs,
        matrix = api and { api = { api } },
        timeout = model.fields.timeout,
        explore = not failure.steady and schedules_for(failure) or nil,
      }
    ),
  })
end

local function operations_of(program)
  local names = {}
  for _, step in ipairs((tree.flatten(program))) do
    names[#names + 1] = step.name
  end
  return table.concat(names, " "), #names
end

local function is_hang(finding)
  return finding.kind == "timeout" or finding.kind == "deadlock"
end

---A fault may show through many operations, and shrinking each way would take all the time. So when
---one that is reported comes again in a new way, programs lose the operation that seems to blame.
---@param failure pp.Failure
---@return boolean widened
function Faults:widen(failure)
  local finding = failure.finding
  for _, fault in ipairs(is_hang(finding) and {} or self.known) do
    local again = fault.finding.clause == finding.clause and reproduce.alike(fault.finding, finding)
    local culprit = again and avoid.culprit(failure.program, fault.traits, self.passes)
    if culprit then
      table.insert(self.known, { finding = fault.finding, traits = { culprit }, operations = "" })
      return true
    end
  end
  return false
end

function Faults:is_reported(failure)
  local finding = failure.finding
  for _, fault in ipairs(self.known) do
    -- Hangs all look alike, but for what they take.
    local hang = is_hang(finding)
    if
      fault.finding.clause == finding.clause
      and reproduce.alike(fault.finding, finding)
      and (not hang or fault.operations == operations_of(failure.program))
    then
      return true
    end
  end
  return false
end

---Shrinks a new failure, as far as time allows, and reports it.
---@param failure pp.Failure
---@param usual number
---@return pp.Failure[] strays other failures that were seen on the way
function Faults:learn(failure, usual)
  local left = FAILING * self.scale - self.seconds
  local smallest, seconds, strays = failure, 0.0, {}
  local remark = "the program is as it was found: other failures had used up the time to shrink it"
  if left > 0 then
    local limits = { seconds = math.min(SHRINKING * self.scale, left), usual = usual }
    smallest, seconds, strays = reproduce.smallest(self.trials, failure, limits, function(program)
      return self:find(program) ~= nil and self:find(failure.program) == nil
    end)
    remark = "the program is as it was found: it did not fail in this way again"
  end
  self.seconds = self.seconds + math.min(seconds, 2 * SHRINKING * self.scale)
  local operations, size = operations_of(smallest.program)
  if smallest.recurs then
    local _, first_size = operations_of(failure.program)
    remark = ("steps in the program: %d, shrunk from %d"):format(size, first_size)
  end
  -- Once such a finding is kept, the trials themselves go past it.
  if smallest.finding.of_memory_model then
    self:report(smallest, remark)
    return strays
  elseif not self:is_reported(smallest) then
    self:report(smallest, remark)
  end
  local traits = avoid.traits(smallest.program)
  table.insert(self.known, { finding = smallest.finding, traits = traits, operations = operations })
  return strays
end

---@param failure pp.Failure
---@param usual number seconds of the slowest run that passed
---@param lacks_passes boolean too few programs have passed for a verdict
---@return boolean may_go_on
function Faults:add(failure, usual, lacks_passes)
  if not self.trials.shrinks then
    self:report(failure)
    return false
  end
  self.is_dear = self.is_dear or failure.seconds > 0.1 + usual
  -- The first hang is not counted: it alone may take longer than all that is allowed.
  local allowed = FAILING * self.scale
  if #self.known > 0 and is_hang(failure.finding) or self.seconds >= allowed then
    self.seconds = self.seconds + failure.seconds
  end
  local waiting = { failure }
  for _, each in ipairs(waiting) do
    if not self:find(each.program, each.finding) and not self:widen(each) then
      local strays = self:learn(each, usual)
      table.move(strays, 1, #strays, #waiting + 1, waiting)
    end
  end
  -- Nothing more is shrunk by then, but what has been learnt may let the rest pass.
  return self.seconds < (lacks_passes and 2 or 1) * allowed
end

return faults
