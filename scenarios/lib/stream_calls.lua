-- Makes the calls of the stream pool's model. Each checks what can be seen at once, and is logged
-- for lib/stream_history.lua, which checks the rest.
local give_up = require("lib.capture").give_up

local calls = {}

---@class pp.StreamWorld
---@field driver pp.Driver
---@field simulator? pp.Simulator
---@field log pp.Log of pp.StreamCall
---@field open pp.Counter registries
---@field resets pp.Tally for each device, the time of its latest
---@field limited pp.Counter above 0 while any request may be refused
---@field capturing pp.Counter 1 during a capture
---@field captures pp.Log for `capture.give_up`
---@field completion "immediate"|"chosen"|integer the simulator's usual one
---@field refusing pp.Gate open once the driver has been told to refuse a stream
---@field troubled pp.Gate open once it has been told that, or been given a limit
---@field breaking pp.Gate open once a stream has been broken
---@field stale pp.Gate open once a registry has outlived a reset

---What all the handles of a registry share.
---@class pp.ModelledRegistry
---@field born integer
---@field blocking? boolean
---@field current? integer the device that is current when it is made and destroyed
---@field owners pp.Counter
---@field life pp.Log of the streams that it gave out, their work, and the handles made of it

---@class pp.RegistryHandle
---@field handle pp.StreamRegistry
---@field shared pp.ModelledRegistry
---@field borrowed? boolean

---@class pp.MadeGreenContext
---@field handle pp.GreenContext
---@field device integer
---@field born integer

---Numbers wrap round to the devices and priorities that there are.
---@class pp.ModelledRequest
---@field device? integer
---@field green? pp.MadeGreenContext
---@field host? boolean
---@field use? "compute"|"transfer"
---@field priority? integer
---@field current? integer|pp.MadeGreenContext the caller's context

---@class pp.GivenStream
---@field native integer
---@field id integer
---@field device integer
---@field born integer when it was given out
---@field command? pp.Command
---@field loan? pp.StreamLoan

---No library may refuse a pool as small as this.
calls.MODEST_SIZE = 35

---The most that a library may choose for the host's or a green context's pool.
calls.CHOSEN_SIZE = 64

---@param w pp.StreamWorld
---@param number? integer
---@return integer
function calls.device(w, number)
  return (number or 0) % w.driver:devices()
end

---Whether no reset has taken a stream or a green context.
---@param w pp.StreamWorld
---@param thing { device: integer, born: integer }
---@return boolean
function calls.is_spared(w, thing)
  return w.resets:get(thing.device + 1) < thing.born
end

---@param w pp.StreamWorld
---@param stream pp.GivenStream
---@return boolean
function calls.is_alive(w, stream)
  local facts = w.driver:inspect_stream(stream.native)
  return facts ~= nil and facts.id == stream.id
end

---@param w pp.StreamWorld
---@param device? integer
---@return pp.MadeGreenContext
function calls.green_context(w, device)
  device = calls.device(w, device)
  return { handle = w.driver:green_context(device), device = device, born = w.log:now() }
end

---@param w pp.StreamWorld
---@param device? integer
---@return { handle: pp.UserStream, device: integer, born: integer }
function calls.user_stream(w, device)
  device = calls.device(w, device)
  local handle, born = w.driver:stream({ device = device }), w.log:now()
  local facts = w.driver:inspect_stream(handle:native()) --[[@as pp.StreamFacts]]
  w.log:add({ event = "user", began = born, ids = { facts.id } })
  return { handle = handle, device = device, born = born }
end

---A green context that a reset has taken stands for its device.
local function native_place(w, place)
  if type(place) == "table" then
    return calls.is_spared(w, place) and place.handle or place.device
  end
  return calls.device(w, place)
end

---Runs `action` with that context current, and checks that it still is afterwards.
---@param t pp.Context
---@param w pp.StreamWorld
---@param current? integer|pp.MadeGreenContext absent for whatever is current now, usually nothing
---@param action fun(device: integer?): any is given the current device
---@return any result of `action`
function calls.from(t, w, current, action)
  local driver = w.driver
  if driver:api() ~= "cuda" then
    return action()
  end
  local outer = driver:current()
  if current then
    driver:set_current(native_place(w, current))
  end
  local device, before = driver:current()
  local result = action(device)
  local left_on, after = driver:current()
  local default = left_on and driver:was_current(left_on) and left_on or 0
  if after ~= before and (before or after ~= driver:context(default)) then
    t:clause("stream.caller"):fail("the caller's current context has changed")
  elseif current or after ~= before then
    driver:set_current(outer)
  end
  return result
end

local function refusals(w)
  return w.refusing:is_open() and w.simulator:counts().failed or 0
end

---Gives the driver all the room that it had.
---@param w pp.StreamWorld
function calls.lift_limit(w)
  w.simulator:set({ max_streams = math.maxinteger })
  w.limited:set(0)
end

---Makes one call. Once the driver has refused a stream, a call may fail, but its retry must work
---unless the driver refuses that too.
local function attempt(t, w, action, ...)
  local served, result = t:try(action, ...)
  local earlier = 0
  while not served and refusals(w) > earlier do
    earlier = refusals(w)
    t:reached("a call is retried")
    served, result = t:try(action, ...)
  end
  return served, result
end

---Runs `action`, which fills in the call, and logs that.
local function logged(t, w, call, action)
  local failures = t:injected() + refusals(w)
  call.ids, call.made, call.hurt, call.began = {}, 0, w.limited:get() > 0, w.log:now()
  local result = action()
  call.hurt = call.hurt or t:injected() + refusals(w) > failures
  call.time = w.log:add(call)
  return result
end

---Makes a registry. If the library refuses a large size, this one has the default sizes.
---@param t pp.Context
---@param w pp.StreamWorld
---@param a { compute: integer?, transfer: integer?, blocking: boolean?, current: integer? }
---@return pp.RegistryHandle
function calls.open(t, w, a)
  local options = { compute = a.compute, transfer = a.transfer, blocking = a.blocking }
  local call = { event = "open" }
  local function create()
    local made = t:made("streams")
    local served, result = attempt(t, w, t.stream_registry, t, options)
    if not served and call.hurt then
      calls.lift_limit(w)
      served, result = attempt(t, w, t.stream_registry, t, options)
    end
    if not served and math.max(a.compute or 0, a.transfer or 0) > calls.MODEST_SIZE then
      served, result = attempt(t, w, t.stream_registry, t, { blocking = a.blocking })
    end
    call.made = t:made("streams") - made
    return served and result or t:fail(result.message)
  end
  local handle = logged(t, w, call, function() return calls.from(t, w, a.current, create) end)
  local shared = { born = call.began, blocking = a.blocking, current = a.current }
  shared.owners, shared.life = t:counter(1), t:log()
  w.open:add()
  return { handle = handle, shared = shared }
end

---@param t pp.Context
---@param w pp.StreamWorld
---@param registry pp.RegistryHandle
---@param how "copy"|"borrow"
---@return pp.RegistryHandle
function calls.derive(t, w, registry, how)
  local shared = registry.shared
  local handle = calls.from(t, w, shared.current, function()
    return registry.handle[how](registry.handle)
  end)
  shared.owners:add(how == "copy" and 1 or 0)
  shared.life:add({ clause = how == "copy" and "stream.registry" or "stream.borrowed" })
  return { handle = handle, shared = shared, borrowed = how == "borrow" }
end

---Returns the streams that nothing else has harmed, and the clause that keeps them alive.
local function read_life(w, shared)
  local streams, broken, clause = {}, {}, "stream.place"
  local entries = shared.life:entries()
  for _, entry in ipairs(entries) do
    broken[entry.broken or 0], clause = true, entry.clause or clause
  end
  for _, entry in ipairs(entries) do
    for _, stream in ipairs(entry) do
      if not broken[stream.id] and calls.is_spared(w, stream) then
        streams[#streams + 1] = stream
      end
    end
  end
  return streams, clause
end

---@class pp.Refusal
---@field call pp.DriverCall
---@field always? boolean or else once

local function try_refused(t, w, handle, refusal)
  local times = refusal.always and math.maxinteger or 1
  local at_once = refusal.always and refusal.call == "synchronize"
  w.simulator:fail(refusal.call, { times = times, at_once = at_once })
  t:try(handle.close, handle)
  w.simulator:fail(refusal.call, { times = 0 })
end

---Gives up a handle. Picked streams last until the last owner goes, and then every stream goes.
---@param t pp.Context
---@param registry pp.RegistryHandle
---@param w pp.StreamWorld
---@param refusal? pp.Refusal by the driver, during the first attempt
function calls.close(t, registry, w, refusal)
  local shared = registry.shared
  if not registry.borrowed and shared.owners:get() == 1 then
    local streams, clause = read_life(w, shared)
    for _, stream in ipairs(streams) do
      if not stream.loan and not calls.is_alive(w, stream) then
        t:clause(clause):fail("a picked stream died before its registry")
      end
    end
  end
  local injected = t:injected()
  calls.from(t, w, shared.current, function()
    if refusal then
      try_refused(t, w, registry.handle, refusal)
    end
    registry.handle:close()
  end)
  if registry.borrowed or shared.owners:add(-1) > 0 then
    return
  end
  w.open:add(-1)
  -- On Level Zero a wait is a command, so a driver that goes on refusing allows none.
  local may_give_up = t:injected() - injected > 1 and w.driver:api() ~= "cuda"
    or refusal and refusal.always
  local drains = t:has("stream_pool.drains") and not may_give_up
  local streams = t:has("stream_pool.registry") and read_life(w, shared) or {}
  -- A list cannot be destroyed under its work, so a library that does not wait must keep it.
  local may_keep, given_work = not t:has("stream_pool.drains") and w.driver:api() ~= "cuda", {}
  for _, stream in ipairs(streams) do
    given_work[stream.id] = given_work[stream.id] or stream.command
  end
  for _, stream in ipairs(streams) do
    if stream.command and drains and not stream.command:done() then
      t:fail("destroy returned with work pending")
    elseif calls.is_alive(w, stream) and t:injected() == 0 and not refusal then
      t:check(may_keep and given_work[stream.id], "a stream outlived its registry")
    end
  end
end

---Closes a loan or a registry. A library may refuse that during a capture.
local function let_go(t, w, handle)
  if w.capturing:get() == 0 then
    return handle:close()
  end
  local closed, problem = t:try(handle.close, handle)
  return closed or give_up(t, w.captures, problem)
end

---Makes, uses and destroys registries, as one call in the log.
---@param t pp.Context
---@param w pp.StreamWorld
---@param a table the options for `open`, and how many `lives`
---@param device integer
function calls.churn(t, w, a, device)
  local options = { compute = a.compute, transfer = a.transfer, blocking = a.blocking }
  local call = { event = "churn" }
  local function life()
    local registry = t:stream_registry(options)
    local _ <close> = setmetatable({}, { __close = function() let_go(t, w, registry) end })
    registry:pick()
    registry:pick({ place = device, use = "transfer" })
  end
  local function live_all()
    for _ = 1, a.lives do
      local served, problem = attempt(t, w, life)
      t:check(served or call.hurt, not served and problem.message or nil)
    end
  end
  logged(t, w, call, function() calls.from(t, w, a.current, live_all) end)
end

---Returns the request as the binding takes it, its device, and its pool.
local function resolve(t, w, registry, request, current)
  local priority, use, green = request.priority or 0, request.use or "compute", request.green
  if priority ~= 0 then
    local lowest, highest = w.driver:priorities()
    priority = lowest - (lowest - priority) % (lowest - highest + 1)
  end
  local place = request.host and "host" or native_place(w, green or request.device)
  local kind = request.host and "host" or type(place) == "number" and "device" or "green"
  local device = request.host and (current or 0) or green and green.device or place
  local born = registry.shared.born
  local site = ("%d/%d/%d/%d/%d"):format(t:has("stream_pool.registry") and born or 0, device,
    w.resets:get(device + 1), kind == "green" and green.born or 0, priority)
  local pool = { site = site, use = use, place = kind, registry = born }
  local handle = registry.handle
  pool.size = kind == "device" and handle:size(use) or nil
  pool.most = pool.size or math.max(calls.CHOSEN_SIZE, handle:size(), handle:size("transfer"))
  return { place = place, use = use, priority = priority }, device, pool
end

local function check_kind(t, w, shared, native_request, device, facts)
  if facts.device ~= device then
    t:clause("stream.place"):fail("the host place gave a stream of another than the current device")
  elseif t:has("stream_pool.priority") then
    t:clause("stream.kinds"):equal(facts.priority, native_request.priority, "the priority")
  end
  if t:has("stream_pool.flags") and w.driver:api() == "cuda" and not facts.green then
    t:clause("stream.kinds"):equal(not facts.non_blocking, shared.blocking == true, "blocking")
  end
end

---With no context, the CUDA runtime goes back to a device that the thread had earlier. That leaves
---the host place in doubt, so such a thread is given device 0.
local function current_for(w, request)
  if request.host and not request.current and not w.driver:current() then
    for device = 1, w.driver:devices() - 1 do
      if w.driver:was_current(device) then
        return 0
      end
    end
  end
  return request.current
end

local function spin(handle, request, picks)
  for _ = 1, picks do
    handle:pick(request)
  end
end

---Picks or borrows some streams. A call may fail only for a reason that the contract allows.
---@param t pp.Context
---@param w pp.StreamWorld
---@param how "pick"|"lend"
---@param registry pp.RegistryHandle
---@param request pp.ModelledRequest
---@param times integer
---@param unlogged_laps? integer of a device's pool, to pick after the first of the logged ones
---@return pp.GivenStream[] streams each loan, or each different stream that was picked
---@return pp.StreamCall
function calls.ask(t, w, how, registry, request, times, unlogged_laps)
  local handle, shared, streams, known = registry.handle, registry.shared, {}, {}
  local call = { event = how }
  local function ask_all(current)
    local native_request, device
    native_request, device, call.pool = resolve(t, w, registry, request, current)
    -- A library may lend only a device's streams, and need not guess a caller's device.
    local may_fail = call.hurt
      or w.resets:get(device + 1) > shared.born and not t:has("stream_pool.recovers")
      or how == "lend" and call.pool.place ~= "device" or request.host and not current
    for turn = 1, times do
      local made = t:made("streams")
      local served, result = attempt(t, w, handle[how], handle, native_request)
      call.made = math.max(call.made, t:made("streams") - made)
      if served then
        local native = how == "lend" and result:native() or result
        local facts = w.driver:inspect_stream(native) or t:fail("a stream died once given out")
        ---@cast facts -nil
        call.ids[#call.ids + 1] = facts.id
        if how == "lend" or not known[facts.id] then
          check_kind(t, w, shared, native_request, device, facts)
          known[facts.id] = true
          streams[#streams + 1] = { native = native, id = facts.id, device = device,
            born = call.began, loan = how == "lend" and result or nil }
        end
      elseif may_fail or result.status == "exhausted" then
        t:reached("a request is refused")
        call.hurt, call.exhausted = true, not may_fail
      else
        t:fail(result.message)
      end
      if unlogged_laps and turn == call.pool.size then
        call.hurt = not t:try(spin, handle, native_request, unlogged_laps * turn) or call.hurt
      end
    end
  end
  logged(t, w, call, function() calls.from(t, w, current_for(w, request), ask_all) end)
  shared.life:add(streams)
  return streams, call
end

---Gives each stream a command, and waits for it or leaves it for the registry's end.
---@param t pp.Context
---@param w pp.StreamWorld
---@param registry pp.RegistryHandle
---@param streams pp.GivenStream[]
---@param work? "finished"|"pending" absent for none
function calls.work(t, w, registry, streams, work)
  for _, stream in ipairs(work and streams or {}) do
    -- Only loans are promised not to be broken.
    if stream.loan or not w.breaking:is_open() then
      stream.command = w.driver:launch(stream.native)
      if work == "finished" then
        w.driver:synchronize(stream.native)
        t:check(stream.command:done(), "a command on the stream must run")
      end
    end
  end
  if work == "pending" then
    registry.shared.life:add(streams)
  end
end

---Makes a registry, picks from it and destroys it.
---@param t pp.Context
---@param w pp.StreamWorld
---@param a table the options for `open`, and the `request`, `times` and `work`
function calls.visit(t, w, a)
  local registry = calls.open(t, w, a)
  calls.work(t, w, registry, (calls.ask(t, w, "pick", registry, a.request, a.times)), a.work)
  calls.close(t:clause("stream.teardown"), registry, w)
end

---@class pp.ModelledLoans
---@field streams pp.GivenStream[]
---@field shared pp.ModelledRegistry
---@field pool pp.StreamPoolName
---@field time integer
---@field current? integer|pp.MadeGreenContext
---@field newest_first? boolean

---@param t pp.Context
---@param w pp.StreamWorld
---@param registry pp.RegistryHandle
---@param request pp.ModelledRequest
---@param times integer
---@return pp.ModelledLoans
function calls.lend(t, w, registry, request, times)
  local streams, call = calls.ask(t, w, "lend", registry, request, times)
  return { streams = streams, shared = registry.shared, pool = call.pool, time = call.time,
    current = request.current }
end

---Breaks a stream that is lent or was, unless it has gone.
---@param w pp.StreamWorld
---@param loans pp.ModelledLoans
---@param stream pp.GivenStream
function calls.break_stream(w, loans, stream)
  if calls.is_alive(w, stream) then
    w.breaking:open()
    w.simulator:break_stream(stream.native)
    loans.shared.life:add({ broken = stream.id })
    w.log:add({ event = "break", began = w.log:now(), ids = { stream.id }, pool = loans.pool })
  end
end

---@param t pp.Context
---@param loans pp.ModelledLoans
---@param w pp.StreamWorld
function calls.give_back(t, loans, w)
  local streams, began = loans.streams, w.log:now()
  calls.from(t, w, loans.current, function()
    for index = 1, #streams do
      local stream = streams[loans.newest_first and #streams + 1 - index or index]
      local may_be_dead = w.breaking:is_open() or not calls.is_spared(w, stream)
      t:check(may_be_dead or calls.is_alive(w, stream), "a stream died while it was lent")
      let_go(t, w, stream.loan)
    end
  end)
  w.log:add({ event = "return", began = began, loan = loans.time, ids = {} })
end

return calls
