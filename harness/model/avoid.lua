-- Steers programs around a fault that has been found, so that it hides no other. The traits of its
-- smallest program are what it takes to show it. A program that has them all loses one, and which
-- one varies, so that every other combination is still tried.
local tree = require("harness.model.tree")

local avoid = {}

---That a program has an operation; or has it with steps inside; or with a choice of this value.
---@class pp.Trait
---@field name string
---@field nests? boolean
---@field index? integer
---@field value? integer
---@field is_count? boolean a larger value does as well
---@field weight number of giving this one up

local function nests(step)
  for _, block in ipairs(step.blocks) do
    if #block > 0 then
      return true
    end
  end
  return false
end

---@param program pp.Drawing
---@return pp.Trait[]
function avoid.traits(program)
  local traits = {}
  for _, step in ipairs(tree.with_setups(program)) do
    if step.name ~= "setup" then
      -- Without its maker, nothing can be tried on an object.
      traits[#traits + 1] = { name = step.name, weight = step.variable and 0.1 or 1 }
    end
    traits[#traits + 1] = nests(step) and { name = step.name, nests = true, weight = 2 } or nil
    for index, value in ipairs(step.choices) do
      if value > 0 and step.natures[index] ~= "object" then
        traits[#traits + 1] = { name = step.name, index = index, value = value, weight = 3,
          is_count = step.natures[index] == "count" }
      end
    end
  end
  return traits
end

local function shows(step, trait)
  if step.name ~= trait.name then
    return false
  elseif trait.index then
    local value = step.choices[trait.index] or 0
    return value == trait.value or trait.is_count and value > trait.value
  end
  return not trait.nests or nests(step)
end

---@param program pp.Record
---@param traits pp.Trait[]
---@return boolean
function avoid.has_all(program, traits)
  local steps = tree.with_setups(program)
  for _, trait in ipairs(traits) do
    local found = false
    for _, step in ipairs(steps) do
      found = found or shows(step, trait)
    end
    if not found then
      return false
    end
  end
  return true
end

---@param program pp.Record
---@return table<string, true> names of its operations
function avoid.operations(program)
  local names = {}
  for _, step in ipairs((tree.flatten(program))) do
    names[step.name] = true
  end
  return names
end

---Returns the operation that a fault's traits and another program with that fault have in common,
---and that is in the fewest programs that pass, if it stands out.
---@param program pp.Record
---@param traits pp.Trait[]
---@param passes { all: integer, with: table<string, integer> }
---@return pp.Trait?
function avoid.culprit(program, traits, passes)
  local present, culprit, fewest = avoid.operations(program), nil, (passes.all + 1) // 3
  for _, trait in ipairs(traits) do
    local count = passes.with[trait.name] or 0
    if present[trait.name] and count < fewest then
      culprit, fewest = { name = trait.name, weight = 1 }, count
    elseif present[trait.name] and count == fewest and culprit and culprit.name ~= trait.name then
      culprit = nil
    end
  end
  return culprit
end

local function any_trait(traits)
  local chosen, total = nil, 0
  for _, trait in ipairs(traits) do
    total = total + trait.weight
    chosen = math.random() * total < trait.weight and trait or chosen
  end
  return chosen
end

---@param program pp.Record
---@param traits pp.Trait[] not empty
---@return pp.Record record to be drawn
function avoid.without_one(program, traits)
  local record, trait = tree.copy(program), any_trait(traits)
  for _, step in ipairs(tree.with_setups(record)) do
    if trait.index and shows(step, trait) then
      step.choices[trait.index] = math.random(trait.value) - 1
    elseif trait.nests and shows(step, trait) then
      step.blocks = {}
    end
  end
  if not trait.index and not trait.nests then
    tree.remove_all(record, trait.name)
  end
  return record
end

return avoid
