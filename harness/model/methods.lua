-- Makes the methods that a program calls. A program's `m` goes along with every function that
-- crosses threads, so it holds only handles and the worlds, and finds its methods in the thread's
-- own copy.
local native = require("harness.model.native")

local methods = {}

---The state that the harness itself counts.
methods.FAULTED = "a fault struck"

local enter, leave, slip = native.enter, native.leave, native.slip
local this_thread, faulted = native.thread, methods.FAULTED
local FROZEN <const> = 1
local T <const> = 2
local WORLDS <const> = 3
local MAIN <const> = 4

local function within(slot, run, ...)
  local outer = enter(slot)
  local result = run(...)
  leave(outer)
  return result, outer
end

local function call_all(hooks, m)
  for _, hook in ipairs(hooks) do
    if m[WORLDS][hook.part] then
      within(hook.slot, hook.run, m[T], m[WORLDS][hook.part])
    end
  end
end

local function adopt(m, object, closer, name)
  if object == nil or closer and (type(object) ~= "table" or getmetatable(object)) then
    slip(("'%s' must return %s"):format(name, closer and "a plain table" or "its object"))
  end
  return closer and setmetatable(object, { __close = function(self)
    m[closer](m, self)
  end }) or object
end

local function check_invariants(invariants, m, outer)
  if outer == 0 and #invariants > 0 and this_thread() == m[MAIN] then
    call_all(invariants, m)
  end
end

local function method_of(operation, invariants)
  local slot, run, part, name = operation.slot, operation.run, operation.part.index, operation.name
  local makes, closer = operation.kind ~= nil, operation.kind and operation.kind.closer
  return function(m, arguments)
    local made, outer = within(slot, run, m[T], arguments or {}, m[WORLDS][part])
    made = makes and adopt(m, made, closer, name) or made
    check_invariants(invariants, m, outer)
    return made
  end
end

local performer = {
  __index = function(m, name)
    return m[FROZEN]:methods()[name] or slip(("the model has no operation '%s'"):format(name))
  end,
  __close = function(m)
    m:finish()
  end,
}

local function hooks_of(model, name)
  local hooks = {}
  for _, part in ipairs(model.parts) do
    local hook = part[name]
    if hook and (hook.run or name == "setup") then
      hooks[#hooks + 1] = { slot = hook.slot, run = hook.run, part = part.index, name = part.name }
    end
  end
  return hooks
end

---@param model pp.CompiledModel
---@return pp.Frozen
function methods.freeze(model)
  local setups, settles = hooks_of(model, "setup"), hooks_of(model, "settle")
  local invariants, finishes = hooks_of(model, "invariant"), hooks_of(model, "finish")
  local all = {}

  function all.start(frozen, t, arguments)
    local worlds, included = {}, {}
    arguments = arguments or {}
    for _, setup in ipairs(setups) do
      -- An included model takes part only if it is given arguments.
      local own = not setup.name and arguments or arguments[setup.name]
      local world = own and setup.run and within(setup.slot, setup.run, t, own, included)
      worlds[setup.part] = own and (world or {})
      included[setup.name or ""] = worlds[setup.part]
    end
    return setmetatable({ frozen, t, worlds, this_thread() }, performer)
  end

  function all.finish(m)
    call_all(finishes, m)
    if m[T]:injected() > 0 then
      m[T]:reached(faulted)
    end
    m[FROZEN]:verify()
  end

  function all.settle(m)
    call_all(settles, m)
  end

  function all.close(_, object)
    local _ <close> = object
  end

  for _, operation in ipairs(model.operations) do
    all[operation.name] = operation.run and method_of(operation, invariants) or all[operation.name]
  end
  for _, kind in pairs(model.kinds) do
    local slot, close, part = kind.slot, kind.close, kind.part.index
    if kind.closer then
      all[kind.closer] = function(m, object)
        local _, outer = within(slot, close, m[T], object, m[WORLDS][part])
        check_invariants(invariants, m, outer)
      end
    end
  end
  return native.freeze(all, model.slots, model.faults)
end

return methods
