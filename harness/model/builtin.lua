-- The operations that every model has. Their weights are shares of all the model's own.
local choices = require("harness.model.choices")
local draw = require("harness.model.draw")
local scope = require("harness.model.scope")

local builtin = {}

---@type table<string, table>
builtin.operations = {}
local operations = builtin.operations

local function is_main(d)
  return d.main
end

local function pay_for_threads(d, count)
  local drawing, cost_of_a_thread = d[1].drawing, 8
  d:require(count * d.runs <= 130)
  scope.set(drawing, drawing, "cost", drawing.cost + cost_of_a_thread * count * d.runs)
end

---The last branch runs on the caller, unless it is the only one.
local function run_together(t, branches)
  local start = t:size({ quick = true, controlled = false }) and t:barrier(#branches)
  local function run(branch)
    if start then
      start:wait()
    end
    branch()
  end
  local threads = {}
  for index = 1, math.max(#branches - 1, 1) do
    threads[index] = t:spawn(run, branches[index])
  end
  if #branches > 1 then
    run(branches[#branches])
  end
  for _, thread in ipairs(threads) do
    thread:join()
  end
end

local function receive(step, letter)
  local sent, description = letter.variable, {}
  for key, value in pairs(sent.description) do
    description[key] = value
  end
  scope.set(step.drawing, letter, "received", true)
  scope.depend(step.drawing, sent.owner, -1)
  return scope.declare(step.drawing, step.block, sent.kind, description, sent.owner)
end

operations.together = {
  weight = 0.2,
  when = is_main,
  draw = function(d)
    local step, branches = d[1], {}
    local fuel = step.drawing.shape.racing_fuel
    step.mail = {}
    for _ = 1, d:pick(d.scheduled and { 2, 2, 3 } or { 2, 3, 4 }) do
      local options = { once = true, size = d.scheduled and 3 or 5, fuel = fuel }
      branches[#branches + 1] = draw.block(step, options, { mail = step.mail })
    end
    d:require(#branches > 0)
    pay_for_threads(d, #branches)
    for _, letter in ipairs(step.mail) do
      letter.leftover = not letter.received and receive(step, letter)
    end
    return branches
  end,
  run = run_together,
}

operations.crowd = {
  weight = 0.05,
  when = is_main,
  draw = function(d)
    local threads = d:count(2, math.min(d.fuel // 4, d.scheduled and 3 or 65))
    local steps = d:steps({ runs = threads, size = 3, fuel = d[1].drawing.shape.racing_fuel })
    d:require(steps)
    pay_for_threads(d, threads)
    return { threads = threads, steps = steps }
  end,
  run = function(t, a)
    local branches = {}
    for index = 1, a.threads do
      branches[index] = a.steps
    end
    run_together(t, branches)
  end,
}

operations.again = {
  weight = 0.1,
  draw = function(d)
    local times = d:count(2, d.fuel // 2)
    local changes = d:chance(0.3) and { alone = false } or nil
    local steps = draw.block(d[1], { runs = times, inline = true, size = 3 }, changes)
    d:require(steps)
    return { times = times, steps = steps }
  end,
}

operations.pause = {
  weight = 0.05,
  when = function(d)
    return d.runs <= 4
  end,
  draw = function(d)
    return { seconds = d:pick(d.scheduled and { 1e-4, 1e-2 } or { 1e-5, 1e-4, 3e-4, 2e-3 }) }
  end,
  run = function(t, a)
    t:gate():wait(a.seconds)
  end,
}

operations.settle = {
  weight = 0.1,
  when = function(d)
    return d.main and not d.nested and d[1].drawing.unsettled
  end,
  draw = function(d)
    scope.settle(d[1].drawing)
  end,
}

local function choose_closable(d, allowed)
  local step, candidates = d[1], {}
  for _, variable in ipairs(scope.in_reach(step.block)) do
    local kind = variable.kind
    local at_home = not step.block.host or step.block.host == kind.part
    if kind.closes and at_home and scope.can_take(step.block, variable) and allowed(variable) then
      candidates[#candidates + 1] = variable
    end
  end
  local variable = choices.object(step, candidates)
  scope.take(step, variable)
  return variable
end

operations.close = {
  weight = 0.15,
  draw = function(d)
    local variable = choose_closable(d, function(variable)
      d.setup = d[1].drawing.setups[variable.kind.part]
      return not variable.kind.when or variable.kind.when(d, variable.description)
    end)
    return { variable.description }
  end,
}

-- An object goes only to a later branch, so branches cannot wait for each other in a circle.
operations.give = {
  weight = 0.4,
  group = "mail",
  when = function(d)
    return d[1].block.mail
  end,
  draw = function(d)
    local step = d[1]
    local variable = choose_closable(d, function(variable)
      local owner_stays = not variable.owner or variable.owner.home ~= step.block
      return variable.home == step.block and owner_stays and scope.passes(variable)
    end)
    local drawing, mail = step.drawing, step.block.mail
    local channel = scope.new_name(drawing, "channel")
    step.letter = { channel = channel, variable = variable, sender = step.block }
    scope.set(drawing, mail, #mail + 1, step.letter)
    scope.depend(drawing, variable.owner, 1)
  end,
}

operations.receive = {
  weight = 0.6,
  group = "mail",
  labelled = true,
  draw = function(d)
    local step, waiting = d[1], {}
    for _, letter in ipairs(step.block.mail or {}) do
      waiting[#waiting + 1] = not letter.received and letter.sender ~= step.block and letter or nil
    end
    step.letter = d:pick(waiting)
    choices.label(step, receive(step, step.letter))
  end,
}

---The operation that injects one kind of fault. Only a program of faults has any.
---@param fault string
---@return table
function builtin.injection(fault)
  return {
    weight = 0,
    fault = fault,
    needs = fault == "malloc" and { "heap_ledger" } or nil,
    when = is_main,
    draw = function(d)
      -- Most steps make few calls, and the search goes on to the next for as long as they strike.
      local recorded = d[1].record and d[1].record.choices[1]
      local furthest = recorded and 1 << 20 or math.max(1, 4 * math.random(-8, 8))
      return { call = d:count(1, furthest), persistent = d:chance(0.3) }
    end,
  }
end

return builtin
