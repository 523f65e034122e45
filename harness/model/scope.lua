-- Which objects a step may use or close. The rules keep every program, however it is drawn or
-- shrunk, from using an object that another thread may have closed:
--
--   * An object is in reach for the rest of the block that made it, and in the blocks inside.
--   * It is pinned while a step that uses it, or a block beside this one, is in progress.
--   * Steps that outlast their own step reach only the main block's objects, which are then lent
--     until the program settles, and the one object whose closing waits for them.
--   * An owner outlasts what depends on it.
local scope = {}

---@class pp.Variable
---@field id integer
---@field name string as printed
---@field kind pp.Kind
---@field description table the arguments of the step that made it
---@field home pp.Block
---@field owner? pp.Variable
---@field dependants integer
---@field pins integer
---@field lent? boolean
---@field taken? boolean

---A list of steps.
---@class pp.Block
---@field [integer] pp.Step
---@field parent? pp.Block
---@field variables pp.Variable[]
---@field used pp.Variable[] those of outer blocks
---@field once? boolean it runs exactly once before its step ends
---@field later? pp.Variable
---@field thread table the same for blocks that one thread runs
---@field fuel integer
---@field runs integer in all
---@field depth integer
---@field main? boolean
---@field alone? boolean
---@field host? pp.Part whose operation it is inside, if any
---@field fields table a metatable, which gives a draw the fields of the enclosing `d:steps`
---@field mail? pp.Letter[] in a branch of `together`: what the branches have sent

---@class pp.Letter
---@field channel string its name
---@field variable pp.Variable
---@field sender pp.Block
---@field received? boolean
---@field leftover? pp.Variable|false what the main thread receives it as, if no branch does

---All changes go through here, so that a step which turns out not to be allowed leaves no trace.
---@param drawing pp.Drawing
---@param place table
---@param key any
---@param value any
function scope.set(drawing, place, key, value)
  drawing.undo[#drawing.undo + 1] = { place, key, place[key] }
  place[key] = value
end
local set = scope.set

---@param drawing pp.Drawing
---@param length integer what `#drawing.undo` was
function scope.undo(drawing, length)
  for index = #drawing.undo, length + 1, -1 do
    local change = table.remove(drawing.undo, index)
    change[1][change[2]] = change[3]
  end
end

---@param drawing pp.Drawing
---@param owner? pp.Variable
---@param change integer
function scope.depend(drawing, owner, change)
  if owner then
    set(drawing, owner, "dependants", owner.dependants + change)
  end
end

---@param drawing pp.Drawing
---@param word string
---@return string name that no other variable of the program has
---@return integer id
function scope.new_name(drawing, word)
  set(drawing, drawing, "names", drawing.names + 1)
  return word .. (word:find("%d$") and "_" or "") .. drawing.names, drawing.names
end

---@param drawing pp.Drawing
---@param block pp.Block
---@param kind pp.Kind
---@param description table
---@param owner? pp.Variable
---@return pp.Variable
function scope.declare(drawing, block, kind, description, owner)
  local variable = { kind = kind, description = description, home = block, owner = owner }
  variable.name, variable.id = scope.new_name(drawing, kind.name)
  variable.dependants, variable.pins = 0, 0
  drawing.variables[description] = variable
  set(drawing, block.variables, #block.variables + 1, variable)
  scope.depend(drawing, owner, 1)
  return variable
end

---Lists the objects in reach, oldest first.
---@param block pp.Block
---@param kind? pp.Kind any if absent
---@return pp.Variable[]
function scope.in_reach(block, kind)
  local found, later = {}, nil
  repeat
    for index = #block.variables, 1, -1 do
      local variable = block.variables[index]
      local outlasts = not later or later == variable or not block.parent
      if outlasts and not variable.taken and variable.kind == (kind or variable.kind) then
        table.insert(found, 1, variable)
      end
    end
    later, block = later or block.later, block.parent
  until not block
  return found
end

---@param step pp.Step
---@param variable pp.Variable
function scope.pin(step, variable)
  set(step.drawing, variable, "pins", variable.pins + 1)
  step.pinned[#step.pinned + 1] = variable
end

---@param step pp.Step
function scope.unpin_all(step)
  for _, variable in ipairs(step.pinned) do
    set(step.drawing, variable, "pins", variable.pins - 1)
  end
end

---@param step pp.Step
---@param variable? pp.Variable
function scope.use(step, variable)
  while variable do
    scope.pin(step, variable)
    local block = step.block
    while block ~= variable.home do
      set(step.drawing, block.used, #block.used + 1, variable)
      if block.later and block.later ~= variable then
        set(step.drawing, variable, "lent", true)
      end
      block = block.parent --[[@as pp.Block]]
    end
    variable = variable.owner
  end
end

---@param variable pp.Variable
---@return boolean
function scope.passes(variable)
  local passes = variable.kind.passes
  return passes == true or passes and passes(variable.description) and true or false
end

---@param block pp.Block
---@param variable pp.Variable
---@return boolean
function scope.can_take(block, variable)
  if variable.lent or variable.pins > 0 or variable.dependants > 0 then
    return false
  end
  local same_thread = block.thread == variable.home.thread
  while block ~= variable.home and block.once do
    block = block.parent --[[@as pp.Block]]
  end
  return block == variable.home and (same_thread or scope.passes(variable))
end

---@param step pp.Step
---@param variable pp.Variable
function scope.take(step, variable)
  scope.use(step, variable)
  set(step.drawing, variable, "taken", true)
  scope.depend(step.drawing, variable.owner, -1)
end

---Ends a block of `step`. What it made is closed, and what it used is pinned for the step's others.
---@param step pp.Step
---@param block pp.Block
function scope.leave(step, block)
  for _, variable in ipairs(block.variables) do
    scope.depend(step.drawing, not variable.taken and variable.owner or nil, -1)
  end
  for _, variable in ipairs(block.used) do
    scope.pin(step, variable)
  end
end

---@param drawing pp.Drawing
function scope.settle(drawing)
  set(drawing, drawing, "unsettled", false)
  for _, variable in ipairs(drawing.main.variables) do
    set(drawing, variable, "lent", false)
  end
end

return scope
