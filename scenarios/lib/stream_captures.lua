-- The operations of the stream pool's model in which somebody captures a CUDA stream into a graph.
local calls = require("lib.stream_calls")
local capture = require("lib.capture")
local draws = require("lib.stream_draws")

local REQUESTS, LIFETIME = "stream.capture", "stream.capture.lifetime"

---@type table<string, pp.OperationFields>
local operations = {}

-- A call that is made to fail may be the one that would have protected the capture.
local function may_capture(d)
  return draws.has_driver(d) and d.parameters.api == "cuda" and d.runs <= 4 and not d.faults
end

local function around(t, w, clause, plan, work, streams)
  w.limited:add(1)
  capture.around(t, plan, function(captured)
    w.captures:add({ stream = captured, clause = clause })
    w.capturing:set(1)
    work()
    w.capturing:set(0)
  end, streams)
  w.limited:add(-1)
end

---Takes one stream of device 0, where the capture is, unless that is refused or may be broken.
local function take(t, w, how, registry)
  local loans = how == "lend" and calls.lend(t, w, registry, {}, 1) or nil
  local stream = (loans and loans.streams or calls.ask(t, w, "pick", registry, {}, 1))[1]
  if stream and (loans or not w.breaking:is_open()) then
    t:reached("a pool's own stream is captured")
    return stream, loans
  end
end

-- Requests leave a capture intact, be it of the user's stream, a picked one, or a loan that is
-- given back meanwhile. A library may destroy that, so it only joins the capture.
operations.capture = {
  clause = REQUESTS, needs = { "simulator" }, when = may_capture,
  draw = function(d)
    local a, lends = capture.draw(d), d:has("stream_pool.lend")
    a.registry, a.request = d:one("registry"), d:one("request")
    a.of = d:pick({ false, "pick", lends and "lend" }) or nil
    a.picks, a.loans = d:count(0, math.min(d.fuel, 40)), lends and d:count(0, 3) or nil
    a.steps = d:steps({ inline = a.thread == "same", once = true, confined = true,
      capturing = true })
    return a
  end,
  run = function(t, a, w)
    local stream, loans
    if a.of then
      stream, loans = take(t, w, a.of, a.registry)
    end
    around(t, w, REQUESTS, a, function()
      if loans then
        calls.give_back(t, loans, w)
      end
      for _, request in ipairs({ a.request, {} }) do
        calls.ask(t, w, "pick", a.registry, request, a.picks)
        if a.loans then
          calls.give_back(t, calls.lend(t, w, a.registry, request, a.loans), w)
        end
      end
      if a.steps then
        a.steps()
      end
    end, stream and { [loans and "joined" or "origin"] = stream.native })
  end,
}

-- So do whole lives of registries. Those that are refused meanwhile work afterwards.
operations.capture_lives = {
  clause = LIFETIME, needs = { "simulator", "stream_pool.registry" },
  weight = 0.3, when = may_capture,
  draw = function(d)
    local a = capture.draw(d)
    a.options, a.device = draws.registry(d), draws.device(d)
    d:require(draws.is_modest(a.options))
    a.options.lives = d:count(1, 2)
    return a
  end,
  run = function(t, a, w)
    local function live()
      calls.churn(t, w, a.options, calls.device(w, a.device))
    end
    around(t, w, LIFETIME, a, live)
    live()
  end,
}

-- A loan that comes back in a capture is not lent to another thread until that has ended.
operations.capture_loan = {
  clause = LIFETIME, needs = { "simulator", "stream_pool.lend" }, weight = 0.3,
  when = may_capture,
  draw = function(d)
    return { registry = d:one("registry"), mode = d:pick(capture.MODES), loans = d:count(1, 4) }
  end,
  run = function(t, a, w)
    local stream, loans = take(t, w, "lend", a.registry)
    if stream and loans then
      around(t, w, LIFETIME, { thread = "same", mode = a.mode }, function()
        calls.give_back(t, loans, w)
        local others = t:spawn(calls.lend, t, w, a.registry, {}, a.loans):join()
        for _, other in ipairs(others.streams) do
          t:check(other.id ~= stream.id, "a stream was lent while it was being captured")
        end
        calls.give_back(t, others, w)
      end, { joined = stream.native })
    end
  end,
}

return operations
