-- The methods of `d`. Each choice is a number from 0, the simplest, that is taken from the step's
-- record if it has one, and is otherwise drawn.
local native = require("harness.model.native")
local scope = require("harness.model.scope")

local choices = {}
local random = math.random

---Raised for a step that is not allowed where it stands.
choices.REFUSED = {}

---A drawer holds its step at index 1, where no field of a model's can be.
local Drawer = {}
choices.Drawer = Drawer

---@param step pp.Step
---@return integer|false value false if it is to be drawn
local function recorded(step)
  local values = step.record and step.record.choices
  return values ~= nil and values[#step.choices + 1] ~= false and (values[#step.choices + 1] or 0)
end

---@param step pp.Step
---@param nature "count"|"pick"|"object"
---@param value integer
local function note(step, nature, value)
  step.choices[#step.choices + 1], step.natures[#step.choices + 1] = value, nature
  return value
end

function Drawer.require(_, condition)
  if not condition then
    error(choices.REFUSED)
  end
end

local function near_boundary(low, high, landmarks)
  local roll = random(16)
  if roll <= 5 then
    return low + random(0, 3)
  elseif roll <= 9 then
    return low + random(0, roll <= 7 and 17 or 137)
  elseif roll <= 12 and landmarks and #landmarks > 0 then
    return landmarks[random(#landmarks)] * math.max(1, random(-2, 4)) + random(-1, 1)
  elseif roll <= 14 then
    return (1 << random(0, math.floor(math.log(math.max(high, 1), 2)))) + random(-1, 1)
  end
  return roll == 15 and high - random(0, 1) or random(low, high)
end

function Drawer:count(low, high, landmarks)
  local whole = math.type(low) == "integer" and math.type(high) == "integer"
  if not whole or high > low and high - low < 0 then
    error("d:count takes two whole numbers that are less than 2^63 apart", 2)
  end
  self:require(low <= high)
  local offset = recorded(self[1])
  if not offset then
    local value = math.tointeger(near_boundary(low, high, landmarks))
    offset = (value and value >= low and value <= high and value or random(low, high)) - low
  end
  return low + note(self[1], "count", math.min(offset, high - low))
end

function Drawer:pick(list)
  if type(list) ~= "table" then
    error("d:pick takes a list", 2)
  end
  self:require(#list > 0)
  local offset = recorded(self[1]) or random(#list) - 1
  return list[1 + note(self[1], "pick", math.min(offset, #list - 1))]
end

function Drawer:chance(probability)
  if type(probability) ~= "number" then
    error("d:chance takes a probability", 2)
  end
  local value = recorded(self[1]) or random() < probability and 1 or 0
  local holds = probability >= 1 or probability > 0 and value > 0
  note(self[1], "pick", holds and 1 or 0)
  return holds
end

---A record names an object by its maker's id, which stays right when other makers are removed.
---Steps are drawn to the object that was used last, because most bugs need several calls on one.
---@param step pp.Step
---@param candidates pp.Variable[]
---@return pp.Variable
function choices.object(step, candidates)
  Drawer:require(#candidates > 0)
  local drawing, id = step.drawing, recorded(step)
  local wanted = drawing.renamed[id] or not id and random(2) == 1 and drawing.latest
  local chosen = candidates[id and 1 or random(#candidates)]
  for _, variable in ipairs(candidates) do
    chosen = variable == wanted and variable or chosen
  end
  drawing.latest = chosen
  note(step, "object", chosen.id)
  return chosen
end

---Records the id of a variable that the step has made.
---@param step pp.Step
---@param variable pp.Variable
function choices.label(step, variable)
  local id = step.record and step.record.choices and step.record.choices[1]
  if id then
    step.drawing.renamed[id] = variable
  end
  step.variable, step.choices[1] = variable, variable.id
end

local function find(step, name, where, takes)
  local kind = step.drawing.model.kinds[step.operation.part.prefix .. tostring(name)]
  if not kind then
    error(("no operation makes a '%s'"):format(name), 3)
  end
  local candidates = {}
  for _, variable in ipairs(scope.in_reach(step.block, kind)) do
    local free = not takes or scope.can_take(step.block, variable)
    if free and (not where or where(variable.description)) then
      candidates[#candidates + 1] = variable
    end
  end
  step.drawing.lacked = #candidates == 0 and kind or nil
  return choices.object(step, candidates)
end

function Drawer:one(kind, where)
  local variable = find(self[1], kind, where, false)
  scope.use(self[1], variable)
  return variable.description
end

function Drawer:take(kind, where)
  local variable = find(self[1], kind, where, true)
  scope.take(self[1], variable)
  return variable.description
end

function Drawer:is_local(object)
  local variable = self[1].drawing.variables[object] or error("d:is_local takes an object", 2)
  return variable.home.thread == self[1].block.thread
end

local function ask(answers, check, name)
  if answers[name] == nil then
    local known, problem = pcall(check, name)
    answers[name] = not known and error(problem, 3)
  end
  return answers[name]
end

function Drawer:has(capability)
  return ask(self[1].drawing.facts.capabilities, native.check_capability, capability) ~= false
end

function Drawer:bound(name)
  return ask(self[1].drawing.facts.bounds, native.check_bound, name) or nil
end

return choices
