-- A program is a tree of steps, each with the choices that its `draw` made. Any edit of the tree
-- gives another program, because drawing it again drops whatever is no longer allowed.
local tree = {}

---In a tree that is to be drawn again, a missing name, missing choices or a `false` asks for a
---fresh draw in that place.
---@class pp.Record
---@field name? string of the operation; at the root, of the program's shape
---@field choices? (integer|false)[]
---@field blocks (pp.Record[]|false)[] at the root, the set-ups and then the main thread's steps

---@param step pp.Record
---@return pp.Record
function tree.copy(step)
  local copy = { name = step.name, choices = { table.unpack(step.choices) }, blocks = {} }
  for index, block in ipairs(step.blocks) do
    local steps = {}
    for position, inner in ipairs(block --[[@as table]]) do
      steps[position] = tree.copy(inner)
    end
    copy.blocks[index] = steps
  end
  return copy
end

local function gather(block, steps, blocks)
  blocks[#blocks + 1] = block
  for _, step in ipairs(block) do
    steps[#steps + 1] = step
    for _, inner in ipairs(step.blocks) do
      gather(inner or {}, steps, blocks)
    end
  end
end

---Lists the steps and the blocks in the order in which they are printed, without the set-ups.
---@param program pp.Record
---@return table[] steps
---@return table[] blocks
function tree.flatten(program)
  local steps, blocks = {}, {}
  gather(program.blocks[2], steps, blocks)
  return steps, blocks
end

---The steps, with the set-ups in front.
---@param program pp.Record
---@return table[]
function tree.with_setups(program)
  local steps = {}
  gather(program.blocks[1], steps, {})
  gather(program.blocks[2], steps, {})
  return steps
end

---Puts `steps` in the place of `count` steps of the block, from `position` on.
---@param block pp.Record[]
---@param position integer
---@param count integer
---@param steps pp.Record[]
function tree.splice(block, position, count, steps)
  for _ = 1, count do
    table.remove(block, position)
  end
  for offset, step in ipairs(steps) do
    table.insert(block, position + offset - 1, step)
  end
end

---Removes the steps of one operation, at any depth.
---@param program pp.Record
---@param name string
function tree.remove_all(program, name)
  for _, block in ipairs(select(2, tree.flatten(program))) do
    for position = #block, 1, -1 do
      if block[position].name == name then
        table.remove(block, position)
      end
    end
  end
end

return tree
