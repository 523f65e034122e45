-- Draws a program from a model: a fresh one, or again from a record of one.
local choices = require("harness.model.choices")
local scope = require("harness.model.scope")
local tree = require("harness.model.tree")

local draw = {}
local random, set, Drawer = math.random, scope.set, choices.Drawer

---@class pp.Shape
---@field style string the case that draws it
---@field fuel integer for each of the main thread's steps
---@field racing_fuel? integer for each of a branch's
---@field fewest integer steps of the main thread
---@field most integer
---@field scheduled? boolean

---Schedules find most in a few short threads, which sometimes need a deep state to start from.
---@type table<string, pp.Shape>
draw.shapes = {
  long = { style = "long", fuel = 64, fewest = 6, most = 30 },
  deep = { style = "long", fuel = 300, fewest = 3, most = 12 },
  deepest = { style = "long", fuel = 2100, fewest = 1, most = 5 },
  race = { style = "races", fuel = 12, racing_fuel = 8, fewest = 0, most = 3, scheduled = true },
  deep_race = { style = "races", fuel = 300, racing_fuel = 8, fewest = 1, most = 3,
    scheduled = true },
  fault = { style = "faults", fuel = 24, fewest = 1, most = 5, scheduled = true },
  deep_fault = { style = "faults", fuel = 600, fewest = 1, most = 4 },
}

-- A Lua function has at most 200 locals.
local MOST_NAMES, MOST_STEPS, DEEPEST, TRIES = 150, 160, 5, 6
-- A program runs about this many steps, beside twice its fuel.
local SPARE_COST = 200
-- Steps that are refused late, at every depth, would otherwise take exponential time.
local MOST_ATTEMPTS = 400

---What is the same for all of a case's programs.
---@class pp.Facts
---@field model pp.CompiledModel
---@field capabilities table<string, integer|false>
---@field bounds table<string, integer|false>
---@field available table<pp.Operation, boolean>
---@field parameters table<string, any>
---@field nightly boolean
---@field injects? boolean some fault can be injected
---@field operates? boolean some operation of the model's own is available

---@class pp.Step: pp.Record
---@field operation pp.Operation
---@field natures string[] of each choice
---@field arguments table
---@field variable? pp.Variable the one that it makes
---@field letter? pp.Letter the one that it sends or receives
---@field mail? pp.Letter[] all that its branches send
---@field drawing pp.Drawing
---@field block pp.Block
---@field record? pp.Record
---@field pinned pp.Variable[]

---A program, with all that was known as it was drawn.
---@class pp.Drawing: pp.Record
---@field facts pp.Facts
---@field model pp.CompiledModel
---@field shape pp.Shape
---@field main pp.Block
---@field fields table as a block's, for a draw that is inside none of its own model's
---@field setups table<pp.Part, table>
---@field variables table<table, pp.Variable> by description
---@field inner table<table, boolean> the blocks
---@field renamed table<integer, pp.Variable> by their ids in the record
---@field undo table[]
---@field names integer
---@field size integer
---@field cost integer how many steps it runs, and what its threads cost in steps
---@field attempts integer at a fresh step
---@field operates? boolean it has an operation of the model's own
---@field unsettled boolean `later` steps may be running
---@field latest? pp.Variable
---@field lacked? pp.Kind why the latest step was refused
---@field bag? { operation: pp.Operation, weight: number }[]
---@field weight number of all in the bag
---@field nesting number how often a block that may be empty is not

---Objects that the arguments reach through other objects are in use too.
local function use_all(step, value, depth)
  local variable = step.drawing.variables[value]
  if variable then
    for _, list in ipairs({ step.pinned, scope.in_reach(step.block, variable.kind) }) do
      for _, other in ipairs(list) do
        if other == variable then
          return list ~= step.pinned and scope.use(step, variable)
        end
      end
    end
    Drawer:require(false)
  elseif type(value) == "table" and not step.drawing.inner[value] and depth < DEEPEST then
    for key, inner in pairs(value) do
      if type(inner) == "table" and not tostring(key):find("^_") then
        use_all(step, inner, depth + 1)
      end
    end
  end
end

local function describe(d, step)
  local drawing, block, operation = step.drawing, step.block, step.operation
  local kind = operation.kind
  if kind or operation.labelled then
    d:require(drawing.names < MOST_NAMES and (not kind or #scope.in_reach(block, kind) < kind.most))
    step.choices[1], step.natures[1] = 0, "object"
  end
  d:require(not operation.when or operation.when(d))
  local drawn = operation.draw and operation.draw(d) or {}
  if type(drawn) ~= "table" or drawing.variables[drawn] or drawing.inner[drawn] then
    error(("the draw of '%s' must return a table of arguments"):format(operation.name), 0)
  end
  for key, value in pairs(drawn) do
    step.arguments[key] = value
  end
  if operation.run then
    use_all(step, step.arguments, 0)
  end
  scope.unpin_all(step)
  if kind then
    local owner = drawing.variables[step.arguments[operation.owner or false] or false]
    choices.label(step, scope.declare(drawing, block, kind, step.arguments, owner))
  end
end

---Appends a step to the block, and returns it, or returns nothing if it is not allowed there.
---@param drawing pp.Drawing
---@param block pp.Block
---@param operation? pp.Operation
---@param record? pp.Record
---@return pp.Step?
local function add_step(drawing, block, operation, record)
  drawing.lacked = nil
  if not operation or not drawing.facts.available[operation] then
    return
  end
  local foreign = block.host and not operation.builtin and operation.part ~= block.host
  if foreign and not operation.anywhere then
    return
  end
  local step = { name = operation.name, operation = operation, drawing = drawing, block = block,
    record = record, choices = {}, natures = {}, blocks = {}, pinned = {}, arguments = {} }
  local d = { step, fuel = block.fuel, runs = block.runs, main = block.main == true,
    alone = block.alone == true and not drawing.unsettled, nested = block.host ~= nil,
    setup = drawing.setups[operation.part] }
  setmetatable(d, foreign and drawing.fields or block.fields)
  local length = #drawing.undo
  local allowed, problem = pcall(describe, d, step)
  if allowed then
    set(drawing, drawing, "size", drawing.size + 1)
    set(drawing, drawing, "cost", drawing.cost + block.runs)
    if not operation.builtin and operation ~= operation.part.setup then
      set(drawing, drawing, "operates", true)
    end
    set(drawing, block, #block + 1, step)
    return step
  elseif problem ~= choices.REFUSED then
    error(problem, 0)
  end
  scope.undo(drawing, length)
end

---Each program has only some of the operations, so that it goes further with those: one that can
---always clear a cache never fills it.
local function fill_bag(drawing)
  local own, bag, total = {}, {}, 0
  for _, operation in ipairs(drawing.model.operations) do
    if drawing.facts.available[operation] and not operation.builtin then
      own[#own + 1] = operation
    end
  end
  local share = drawing.shape.scheduled and math.max(0.2, 3 / #own) or 0.2 + 0.6 * random()
  local surely = own[#own > 0 and random(#own)]
  for _, operation in ipairs(own) do
    -- Among many operations, a small share would seldom bring the main ones together.
    local chances = drawing.shape.scheduled and #own > 15 and math.max(operation.weight, 1) or 1
    if random() >= (1 - share) ^ chances or operation == surely then
      local weight = operation.weight * math.max(1, random(-4, 4))
      bag[#bag + 1], total = { operation = operation, weight = weight }, total + weight
    end
  end
  drawing.bag, drawing.weight = bag, total
  local included = {}
  for _, operation in ipairs(drawing.model.operations) do
    local group = operation.group or operation
    included[group] = included[group] or random(2)
    if operation.builtin and included[group] == 1 then
      bag[#bag + 1] = { operation = operation, weight = operation.weight * total }
      drawing.weight = drawing.weight + bag[#bag].weight
    end
  end
end

local function any_operation(drawing)
  if not drawing.bag then
    fill_bag(drawing)
  end
  local left = random() * drawing.weight
  for _, entry in ipairs(drawing.bag) do
    left = left - entry.weight
    if left < 0 then
      return entry.operation
    end
  end
end

---In the main block, a step that lacks an object first gets a step that makes one.
local function add_with_objects(drawing, block, operation, depth)
  for _ = 1, TRIES // 2 do
    local step, kind = add_step(drawing, block, operation), drawing.lacked
    if step or not kind or block.parent or depth > DEEPEST then
      return step
    end
    add_with_objects(drawing, block, kind.makers[random(#kind.makers)], depth + 1)
  end
end

local function add_fresh(drawing, block, count)
  for _ = 1, count * TRIES do
    -- The main block always has its steps, so one that is dear only leaves the rest flat.
    local too_dear = drawing.cost + block.runs > SPARE_COST + 2 * drawing.shape.fuel
    local spent = block.parent and (too_dear or drawing.attempts > MOST_ATTEMPTS)
    if count == 0 or drawing.size >= MOST_STEPS or spent then
      return
    end
    drawing.attempts = drawing.attempts + 1
    count = count - (add_with_objects(drawing, block, any_operation(drawing), 0) and 1 or 0)
  end
end

local function add_recorded(drawing, block, records)
  for _, record in ipairs(records) do
    if record.name then
      add_step(drawing, block, drawing.model.by_name[record.name], record)
    else
      add_fresh(drawing, block, 1)
    end
  end
end

local OPTIONS = { runs = true, inline = true, once = true, later = true, size = true, fuel = true }
local RESERVED = { main = true, alone = true, nested = true, setup = true, scheduled = true,
  faults = true, mixed = true, nightly = true, parameters = true }

local function inherit(outer, options)
  local fields
  for key, value in pairs(options) do
    if Drawer[key] or RESERVED[key] or type(key) ~= "string" then
      error(("d:steps cannot be given '%s', since `d` has its own"):format(key), 4)
    elseif not OPTIONS[key] then
      fields = fields or setmetatable({}, outer)
      fields[key] = value
    end
  end
  return fields and { __index = fields } or outer
end

local function new_block(step, options)
  local outer, runs, inline = step.block, math.max(options.runs or 1, 1), options.inline
  local later = options.later and step.drawing.variables[options.later]
  if options.later and not (later and step.operation.part.settle) then
    error("`later` takes the object whose closing waits for the steps, and needs a `settle`", 3)
  end
  return {
    parent = outer, variables = {}, used = {}, later = later, depth = outer.depth + 1,
    once = not later and runs == 1 and (options.once or inline),
    thread = inline and outer.thread or {},
    -- Crossing threads costs as much as several calls.
    fuel = options.fuel or outer.fuel // runs // ((runs > 1 and 2 or 1) * (inline and 1 or 2)),
    runs = outer.runs * runs,
    main = inline and outer.main,
    alone = inline and outer.alone,
    host = not step.operation.builtin and step.operation.part or outer.host,
    fields = inherit(outer.fields, options),
  }
end

---Whether the block, or one that it is inside, repeats steps that count on being alone.
local function repeats_alone(block)
  return block ~= nil and (block.alone and block.runs > 1 or repeats_alone(block.parent))
end

local function may_have_steps(step, block)
  local outer = step.block
  -- The next time round, the steps before these would no longer be alone.
  local upsets = block.later and repeats_alone(outer)
  local foreign = outer.host and block.host ~= outer.host
  return block.fuel > 0 and block.depth <= DEEPEST and not upsets and not foreign
end

---Draws a block of the step.
---@param step pp.Step
---@param options pp.StepsFields
---@param changes? table to the block
---@return pp.Block? block nil if it has no steps
function draw.block(step, options, changes)
  local drawing, block = step.drawing, new_block(step, options)
  for key, value in pairs(changes or {}) do
    block[key] = value
  end
  local records = step.record and step.record.choices and step.record.blocks
  step.blocks[#step.blocks + 1], drawing.inner[block] = block, true
  if not may_have_steps(step, block) then
    return nil
  elseif records and records[#step.blocks] ~= false then
    add_recorded(drawing, block, records[#step.blocks] or {})
  elseif options.size or records or random() < drawing.nesting then
    add_fresh(drawing, block, random(options.size or 2))
  end
  scope.leave(step, block)
  if block.later and #block > 0 then
    set(drawing, drawing, "unsettled", true)
  end
  drawing.lacked = nil
  return #block > 0 and block or nil
end

function Drawer:steps(options)
  return (draw.block(self[1], options or {}))
end

---Threads can race only on what was made before them.
local function add_shared_objects(drawing)
  fill_bag(drawing)
  for _, entry in ipairs(drawing.bag) do
    for _ = 1, entry.operation.builtin and 0 or 2 do
      local length = #drawing.undo
      local kind = not add_step(drawing, drawing.main, entry.operation) and drawing.lacked
      scope.undo(drawing, length)
      if not kind then
        break
      end
      add_with_objects(drawing, drawing.main, kind.makers[random(#kind.makers)], 0)
    end
  end
end

---A fault stands before any step of the main thread, so it also strikes inside deep states.
local function add_fault(drawing)
  local places, faults = {}, {}
  for _, block in ipairs(select(2, tree.flatten(drawing))) do
    for position = 1, block.main and #block + 1 or 0 do
      places[#places + 1] = { block, position }
    end
  end
  for _, operation in ipairs(drawing.model.operations) do
    if operation.fault and drawing.facts.available[operation] then
      faults[#faults + 1] = operation
    end
  end
  local block, position = table.unpack(places[random(#places)])
  if #faults > 0 and add_step(drawing, block, faults[random(#faults)]) then
    table.insert(block, position, table.remove(block))
  end
end

local function add_all_fresh(drawing)
  local shape, main = drawing.shape, drawing.main
  if shape.style == "races" then
    add_shared_objects(drawing)
  end
  add_fresh(drawing, main, random(shape.fewest, shape.most))
  if shape.style == "races" then
    -- Some operations are races in themselves.
    if random(5) == 1 or not add_step(drawing, main, drawing.model.by_name.together) then
      add_fresh(drawing, main, 1)
    end
    add_fresh(drawing, main, random(0, 2))
  end
  for _ = 1, shape.style == "faults" and math.max(1, random(-3, 2)) or 0 do
    add_fault(drawing)
  end
end

---@param facts pp.Facts
---@param record pp.Record only a name asks for a fresh program of that shape
---@return pp.Drawing? program nil if the record has no shape, or a set-up refuses
function draw.program(facts, record)
  local shape, model = draw.shapes[record.name], facts.model
  if not shape then
    return nil
  end
  local fields = { __index = setmetatable({ scheduled = shape.scheduled == true,
    faults = shape.style == "faults", mixed = #model.parts > 1, nightly = facts.nightly,
    parameters = facts.parameters }, { __index = Drawer }) }
  local function outermost()
    return { variables = {}, used = {}, thread = {}, fuel = shape.fuel, runs = 1, depth = 0,
      main = true, alone = true, fields = fields }
  end
  local setups, main = outermost(), outermost()
  local drawing = { name = record.name, choices = {}, blocks = { setups, main }, facts = facts,
    model = model, shape = shape, main = main, fields = fields, setups = {}, variables = {},
    inner = {}, renamed = {}, undo = {}, names = 0, size = 0, cost = 0, attempts = 0,
    unsettled = false, weight = 0, nesting = ({ 0, 0.2, 0.6 })[random(3)] }
  for _, part in ipairs(model.parts) do
    local simplest = { choices = {}, blocks = {} }
    local recorded = record.blocks and (record.blocks[1][#setups + 1] or simplest)
    local step = add_step(drawing, setups, part.setup, recorded)
    if not step and facts.available[part.setup] then
      return nil
    end
    drawing.setups[part] = step and step.arguments
  end
  if record.blocks then
    add_recorded(drawing, main, record.blocks[2])
  else
    add_all_fresh(drawing)
  end
  return drawing
end

---The program that makes one object of each kind in the simplest way, and so starts a backend up.
---@param facts pp.Facts
---@return pp.Drawing?
function draw.warm_up(facts)
  local steps, made = {}, {}
  for _, operation in ipairs(facts.model.operations) do
    if operation.kind and not made[operation.kind] and not operation.builtin then
      made[operation.kind] = facts.available[operation]
      steps[#steps + 1] = { name = operation.name, choices = {}, blocks = {} }
    end
  end
  return draw.program(facts, { name = "race", choices = {}, blocks = { {}, steps } })
end

return draw
