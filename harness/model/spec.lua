-- Checks what pp.model is given, and turns it, with the models that it includes, into flat lists.
local builtin = require("harness.model.builtin")
local methods = require("harness.model.methods")
local native = require("harness.model.native")

local spec = {}

local STYLES = { "long", "races", "faults" }
local PROGRAMS = { long = 150, races = 100, faults = 300 }
local LONGEST_NAME = 40

---One model's share of a compiled one.
---@class pp.Part
---@field index integer
---@field name? string its key in `includes`
---@field prefix string
---@field setup pp.Operation
---@field settle? table
---@field needs string[]

---@class pp.Operation: pp.OperationFields
---@field name string
---@field part pp.Part
---@field slot integer
---@field kind? pp.Kind
---@field builtin? boolean
---@field fault? string
---@field group? string built-in operations that a program has all of, or none
---@field labelled? boolean it declares a variable itself

---@class pp.Kind: pp.ObjectFields
---@field name string
---@field part pp.Part
---@field makers pp.Operation[]
---@field closes? boolean
---@field closer? string the method that calls `close`
---@field slot? integer

---What a program's running is counted under and charged to.
---@class pp.Slot
---@field clause? string
---@field fault_clause? string
---@field state? string
---@field name? string in reports, which leave out one that has none
---@field operations? pp.Operation[] it applies if one of these does

---@class pp.CompiledModel
---@field name string
---@field fields pp.ModelFields
---@field parts pp.Part[] its own is last
---@field operations pp.Operation[]
---@field by_name table<string, pp.Operation>
---@field kinds table<string, pp.Kind>
---@field slots pp.Slot[]
---@field states table<string, integer> their slots
---@field faults table<string, string|true>
---@field needs string[]
---@field covers string[]
---@field programs table<string, integer>
---@field frozen? pp.Frozen
local Model = {}
Model.__index = Model

---@return pp.Frozen
function Model:freeze()
  self.frozen = self.frozen or methods.freeze(self)
  return self.frozen
end

function Model:start(t, setup)
  return self:freeze():start(t, setup)
end

local function refuse(format, ...)
  error(format:format(...), 0)
end

-- The fields of each kind of table, with their types.
local FIELDS = {
  model = { operations = "table", objects = "table", setup = "table", invariant = "any",
    settle = "any", finish = "any", states = "table", faults = "table", programs = "table",
    includes = "table", covers = "table", tags = "table", needs = "table", matrix = "table",
    timeout = "number" },
  operation = { run = "function", draw = "function", when = "function", clause = "string",
    fault_clause = "string", needs = "table", weight = "number", makes = "string",
    owner = "string", anywhere = "boolean" },
  object = { close = "function", clause = "string", when = "function", passes = "any",
    most = "number" },
  hook = { run = "function", clause = "string" },
  setup = { draw = "function", run = "function", clause = "string" },
}

---Returns a copy.
local function read(fields, types, what)
  if type(fields) ~= "table" then
    refuse("%s must be a table", what)
  end
  local names, copy = {}, {}
  for name, wanted in pairs(types) do
    names[#names + 1], copy[name] = name, fields[name]
    if copy[name] ~= nil and wanted ~= "any" and type(copy[name]) ~= wanted then
      refuse("'%s' of %s must be a %s, not a %s", name, what, wanted, type(copy[name]))
    end
  end
  native.check_fields(fields, "field of " .. what .. ":", table.unpack(names))
  return copy
end

local function check_name(name)
  local is_word = type(name) == "string" and name:find("^%a[%w_]*$") and load("local " .. name)
  if not is_word or #name > LONGEST_NAME then
    refuse(
      "'%s' cannot be a name: use up to %d letters, digits and _, and no keyword",
      name,
      LONGEST_NAME
    )
  end
  return name
end

local function add_missing(list, words)
  if #(words or {}) == 0 and next(words or {}) then
    refuse("expected a list, as in { \"...\" }, but found the key '%s'", next(words))
  end
  for _, word in ipairs(words or {}) do
    local position = 1
    while list[position] and list[position] ~= word do
      position = position + 1
    end
    list[position] = word
  end
  return list
end

local function add_slot(model, slot)
  add_missing(model.covers, { slot.clause })
  add_missing(model.covers, { slot.fault_clause })
  table.insert(model.slots, slot)
  if #model.slots > native.most_slots then
    refuse("it has more than the limit of %d operations, objects and states", native.most_slots)
  end
  return #model.slots
end

local function add_operation(model, part, name, operation)
  if model.by_name[name] or name == "start" or name == "finish" or name == "setup" then
    refuse("an operation cannot be named '%s': the harness has one of that name", name)
  end
  operation.name, operation.part, operation.weight = name, part, operation.weight or 1
  operation.needs = add_missing(add_missing({}, part.needs), operation.needs)
  add_missing(operation.needs, operation.clause and native.needs_of_clause(operation.clause))
  for _, capability in ipairs(operation.needs) do
    native.check_capability(capability)
  end
  local slot = {
    name = operation.run and name,
    clause = operation.clause,
    fault_clause = operation.fault_clause,
    operations = { operation },
  }
  operation.slot = add_slot(model, slot)
  model.by_name[name] = operation
  table.insert(model.operations, operation)
end

local function add_operations(model, part, operations)
  for name, fields in pairs(operations or {}) do
    local what = ("the operation '%s'"):format(name)
    local operation = read(fields, FIELDS.operation, what)
    if not operation.run or (operation.weight or 1) < 0 then
      refuse(operation.run and "%s has a negative weight" or "%s has no 'run' function", what)
    end
    if operation.makes then
      local kind = part.prefix .. check_name(operation.makes)
      model.kinds[kind] = model.kinds[kind] or { name = kind, part = part, makers = {}, most = 4 }
      operation.kind = model.kinds[kind]
      table.insert(operation.kind.makers, operation)
    end
    add_operation(model, part, part.prefix .. check_name(name), operation)
  end
end

local function add_objects(model, part, objects)
  for name, fields in pairs(objects or {}) do
    local kind = model.kinds[part.prefix .. name]
    if not kind then
      refuse("no operation makes a '%s'", name)
    end
    for key, value in pairs(read(fields, FIELDS.object, ("the object '%s'"):format(name))) do
      kind[key] = value
    end
    kind.closes, kind.closer = true, kind.close and "close " .. kind.name
    kind.slot =
      add_slot(model, { name = kind.closer, clause = kind.clause, operations = kind.makers })
  end
end

local function add_hooks(model, part, fields)
  for _, name in ipairs({ "invariant", "settle", "finish" }) do
    local hook = type(fields[name]) == "function" and { run = fields[name] } or fields[name]
    if hook then
      part[name] = read(hook, FIELDS.hook, ("'%s'"):format(name))
      part[name].slot = add_slot(model, { clause = hook.clause })
    end
  end
  local setup = read(fields.setup or {}, FIELDS.setup, "'setup'")
  setup.name, setup.part, setup.slot = "setup", part, add_slot(model, { clause = setup.clause })
  part.setup, setup.needs = setup, part.needs
end

local function add_states(model, states)
  for _, state in ipairs(add_missing({}, states)) do
    if type(state) ~= "string" then
      refuse("'states' must be a list of strings")
    elseif not model.states[state] then
      model.states[state] = add_slot(model, { name = state, state = state })
    end
  end
end

local function add_part(model, fields, name)
  local part = { index = #model.parts + 1, name = name, prefix = name and name .. "_" or "" }
  -- What an included model needs decides only whether it takes part.
  part.needs = name and fields.needs or {}
  model.parts[part.index] = part
  add_operations(model, part, fields.operations)
  add_objects(model, part, fields.objects)
  add_hooks(model, part, fields)
  add_states(model, fields.states)
  add_missing(model.covers, fields.covers)
  return part
end

local function compile(name, fields)
  local model = setmetatable({ name = name, fields = fields, parts = {}, operations = {},
    by_name = {}, kinds = {}, slots = {}, states = {}, faults = fields.faults or {}, programs = {},
    needs = fields.needs or {}, covers = add_missing({}, fields.covers) }, Model)
  local shared = { index = 0, prefix = "", needs = {} }
  local function add_builtin(operation_name, operation)
    local own = setmetatable({ builtin = true }, { __index = operation })
    add_operation(model, shared, operation_name, own)
  end
  for operation_name, operation in pairs(builtin.operations) do
    add_builtin(operation_name, operation)
  end
  for fault, clause in pairs(model.faults) do
    if type(fault) ~= "string" then
      refuse("'faults' maps each kind to a clause, or to true")
    end
    native.check_fault(fault)
    add_missing(model.covers, { clause ~= true and clause or nil })
    add_builtin("inject_" .. fault, builtin.injection(fault))
  end
  -- Mixing reaches too little of each included model to vouch for its clauses.
  local own_covers = model.covers
  model.covers = {}
  for key, other in pairs(fields.includes or {}) do
    if getmetatable(other) ~= Model or other.fields.includes then
      refuse("'includes' takes models from pp.import or pp.model that include none themselves")
    end
    add_part(model, other.fields, check_name(key))
  end
  model.covers = own_covers
  add_part(model, fields, nil)
  add_states(model, { methods.FAULTED })
  if not next(fields.operations or {}) and #model.parts == 1 then
    refuse("it has no operations")
  end
  return model
end

local function read_styles(model, programs)
  native.check_fields(programs, "style of program", table.unpack(STYLES))
  local styles = {}
  for _, style in ipairs(STYLES) do
    local count = programs[style]
      or (style ~= "faults" or next(model.faults)) and PROGRAMS[style]
      or 0
    if math.type(count) ~= "integer" or count < 0 or count > 1e9 then
      refuse("'%s' of 'programs' must be a whole number from 0 to a billion", style)
    elseif count > 0 and style == "faults" and not next(model.faults) then
      refuse("programs of faults need 'faults', the kinds to inject")
    end
    model.programs[style], styles[#styles + 1] = count, count > 0 and style or nil
  end
  return styles
end

---@param name string
---@param given pp.ModelFields
---@param declare fun(name: string, fields: table) as pp.scenario, but `run` gets pp.Trials
---@return pp.CompiledModel
function spec.declare(name, given, declare)
  local fields = read(given, FIELDS.model, "the model")
  local model = compile(name, fields)
  local matrix = { style = read_styles(model, fields.programs or {}) }
  for key, values in pairs(fields.matrix or {}) do
    matrix[key] = key ~= "style" and values
      or refuse("the matrix key 'style' is the harness's own")
  end
  -- A model with no programs of its own is there to be included.
  if #matrix.style > 0 then
    declare(name, {
      covers = model.covers,
      needs = model.needs,
      matrix = matrix,
      timeout = fields.timeout,
      tags = add_missing({ "generated" }, fields.tags),
      run = function(trials, parameters)
        require("harness.model.search").run(model, parameters, trials)
      end,
    })
  end
  return model
end

return spec
