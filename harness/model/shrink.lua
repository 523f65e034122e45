-- Makes a failing program smaller: fewer steps, fewer threads, less nesting and smaller numbers.
local draw = require("harness.model.draw")
local encoding = require("harness.model.encoding")
local tree = require("harness.model.tree")

local shrink = {}

---@class pp.Shrinker
---@field best pp.Drawing
---@field tried table<string, boolean>
---@field fails fun(program: pp.Drawing): boolean
---@field may_go_on fun(): boolean
---@field trades? boolean nothing else is left to try
local Shrinker = {}
Shrinker.__index = Shrinker

---Returns whether the edit gave a new best.
---@param edit fun(program: pp.Record)
function Shrinker:try(edit)
  if not self.may_go_on() then
    return false
  end
  local record = tree.copy(self.best)
  edit(record)
  local candidate = draw.program(self.best.facts, record)
  local word = candidate and encoding.encode(candidate) or ""
  if not candidate or self.tried[word] then
    return false
  end
  self.tried[word] = true
  self.best = self.fails(candidate) and candidate or self.best
  return self.best == candidate
end

local function block_at(program, index)
  return select(2, tree.flatten(program))[index]
end

---Fewer steps with larger numbers may do what more steps did, and the numbers are lowered again.
function Shrinker:try_with_more(edit)
  return self:try(edit) or self.trades and self:try(function(program)
    local drawn = tree.flatten(self.best)
    for position, step in ipairs((tree.flatten(program))) do
      for index, nature in ipairs(drawn[position].natures) do
        local value = step.choices[index]
        step.choices[index] = nature == "count" and value < 1 << 32 and 4 * value + 4 or value
      end
    end
    edit(program)
    -- Only a program with fewer steps is any better.
    if #tree.flatten(program) == #drawn then
      program.name = nil
    end
  end)
end

function Shrinker:remove_operations()
  local names = {}
  for _, step in ipairs((tree.flatten(self.best))) do
    names[step.name] = true
  end
  for name in pairs(names) do
    self:try(function(program)
      tree.remove_all(program, name)
    end)
  end
end

---Goes from the end, since nothing after the failure matters.
function Shrinker:remove_steps(index)
  local size = #block_at(self.best, index)
  repeat
    local last = #(block_at(self.best, index) or {})
    while last > 0 do
      local first = math.max(last - size + 1, 1)
      self:try_with_more(function(program)
        tree.splice(block_at(program, index), first, last - first + 1, {})
      end)
      last = math.min(first - 1, #(block_at(self.best, index) or {}))
    end
    size = size > 1 and (size + 1) // 2 or 0
  until size == 0
end

---Puts a step's inner steps in its place, which makes a race, a loop or a task plain calls.
function Shrinker:flatten_steps(index)
  for position = #(block_at(self.best, index) or {}), 1, -1 do
    self:try_with_more(function(program)
      local block, inner = block_at(program, index) or {}, {}
      for _, steps in ipairs(block[position] and block[position].blocks or {}) do
        table.move(steps, 1, #steps, #inner + 1, inner)
      end
      tree.splice(block, position, #inner > 0 and 1 or 0, inner)
    end)
  end
end

function Shrinker:lower_choice(position, index)
  local function try(value)
    return self:try(function(program)
      local step = tree.with_setups(program)[position]
      if step and step.choices[index] then
        step.choices[index] = value
      end
    end)
  end
  local step = tree.with_setups(self.best)[position]
  local low, high = 0, step.choices[index]
  if step.natures[index] == "object" then
    return
  end
  while low < math.min(high, step.natures[index] == "pick" and 8 or 2) do
    if try(low) then
      return
    end
    low = low + 1
  end
  -- Large numbers are first searched by their order of magnitude.
  while step.natures[index] == "count" and low < high do
    local far_apart = high // 8 > low
    local middle = far_apart and math.floor(low ^ 0.5 * high ^ 0.5) or low + (high - low) // 2
    if try(middle) then
      high = middle
    else
      low = middle + 1
    end
  end
end

function Shrinker:lower_choices()
  local position = 1
  while tree.with_setups(self.best)[position] do
    local index = 1
    while index <= #(tree.with_setups(self.best)[position] or { choices = {} }).choices do
      self:lower_choice(position, index)
      index = index + 1
    end
    position = position + 1
  end
end

---@param program pp.Drawing
---@param fails fun(program: pp.Drawing): boolean whether a smaller one fails in the same way
---@param may_go_on fun(): boolean
---@return pp.Drawing
function shrink.program(program, fails, may_go_on)
  local self = setmetatable({ best = program, fails = fails, may_go_on = may_go_on }, Shrinker)
  self.tried = { [encoding.encode(program)] = true }
  repeat
    local before, index = self.best, 1
    self:remove_operations()
    while block_at(self.best, index) and may_go_on() do
      self:remove_steps(index)
      self:flatten_steps(index)
      index = index + 1
    end
    self:lower_choices()
    local stuck, traded = self.best == before, self.trades
    self.trades = stuck and not traded
  until stuck and traded or not may_go_on()
  return self.best
end

return shrink
