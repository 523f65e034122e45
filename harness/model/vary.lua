-- Makes a neighbour of a program that reached new code.
local tree = require("harness.model.tree")

local vary = {}
local random = math.random

local function any(list)
  return list[random(math.max(#list, 1))]
end

---Each is given a step, any block, and a step of this program or another.
---@type fun(step: pp.Record, block: pp.Record[], other: pp.Record)[]
local edits = {
  function(_, block)
    table.insert(block, random(#block + 1), { blocks = {} })
  end,
  function(_, block, other)
    table.insert(block, random(#block + 1), tree.copy(other))
  end,
  function(_, block)
    table.remove(block, random(#block + 1))
  end,
  function(step)
    step.choices[random(math.max(#step.choices, 1))] = false
  end,
  function(step)
    local index = random(math.max(#step.choices, 1))
    step.choices[index] = math.max((step.choices[index] or 0) + 2 * random(0, 1) - 1, 0)
  end,
  function(step)
    step.blocks[random(math.max(#step.blocks, 1))] = false
  end,
}

---@param program pp.Record
---@param other pp.Record lends a step
---@return pp.Record record to be drawn
function vary.program(program, other)
  local record = tree.copy(program)
  local originals, lent = tree.flatten(program), tree.flatten(other)
  local _, blocks = tree.flatten(record)
  local steps = tree.with_setups(record)
  for _ = 1, #originals > 0 and #lent > 0 and random(3) or 0 do
    any(edits)(any(steps), any(blocks), any(random(2) == 1 and originals or lent))
  end
  return record
end

return vary
