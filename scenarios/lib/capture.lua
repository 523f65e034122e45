-- What the scenarios and models share on CUDA's stream capture.
local capture = {}

capture.MODES = { "global", "thread_local", "relaxed" }

-- Which thread calls the backend, and the mode in which the capture began.
capture.MATRIX = { api = { "cuda" }, thread = { "same", "other" }, mode = capture.MODES }

---Runs `work` on this thread or a new one, and returns its results.
---@param t pp.Context
---@param thread "same"|"other"
---@param work function
---@return any ...
function capture.on(t, thread, work)
  if thread == "same" then
    return work()
  end
  return t:spawn(work):join()
end

---Brings `side` into the capture that `origin` is in, with one command, and joins it back.
---@param t pp.Context
---@param origin integer
---@param side integer
---@return pp.Command
function capture.fork_and_join(t, origin, side)
  local driver = t:driver()
  driver:call("cuCtxPushCurrent", driver:context(0))
  local event = driver:call("cuEventCreate", 0)
  driver:call("cuEventRecord", event, origin)
  driver:call("cuStreamWaitEvent", side, event, 0)
  local command = driver:launch(side)
  driver:call("cuEventRecord", event, side)
  driver:call("cuStreamWaitEvent", origin, event, 0)
  driver:call("cuEventDestroy", event)
  driver:call("cuCtxPopCurrent")
  return command
end

---@class pp.CapturePlan
---@field thread "same"|"other" that calls the backend
---@field mode pp.CaptureMode in which the capture begins
---@field own_mode? pp.CaptureMode of the thread that calls the backend; "global" if absent

---@param d pp.Drawer
---@return table plan a pp.CapturePlan, to which a step may add its other arguments
function capture.draw(d)
  return { thread = d:pick({ "same", "other" }),
    mode = d:pick({ "global", "global", "global", "thread_local", "relaxed" }),
    own_mode = d:chance(0.2) and d:pick({ "thread_local", "relaxed" }) or nil }
end

---Checks that a capture comes through the calls that `work` makes. Without an `origin` it is of a
---blocking stream of the user's, which the most calls can break.
---@param t pp.Context
---@param plan pp.CapturePlan
---@param work fun(captured: integer)
---@param streams? { origin?: integer, joined?: integer }
function capture.around(t, plan, work, streams)
  local driver, own_mode = t:driver(), plan.own_mode or "global"
  streams = streams or {}
  local under_way <close> = driver:capture({ mode = plan.mode, stream = streams.origin })
  local captured = under_way:stream()
  local command = streams.joined and capture.fork_and_join(t, captured, streams.joined)
    or driver:launch(captured)
  local mode = capture.on(t, plan.thread, function()
    local usual = driver:capture_mode(own_mode)
    work(captured)
    return driver:capture_mode(usual)
  end)
  t:equal(under_way:finish(), 1, "commands in the graph")
  t:equal(mode, own_mode, "the calling thread's capture mode")
  under_way:launch()
  driver:synchronize(captured)
  t:check(command:done(), "the graph must run")
end

---Gives up a program that cannot go on without a call that the backend refuses, as it may. But a
---call that breaks a capture gives an error too.
---@param t pp.Context
---@param captures pp.Log whose latest entry has the `stream` and the `clause` of the one under way
---@param problem { message: string }
function capture.give_up(t, captures, problem)
  local entries, active = captures:entries(), 1
  local latest = entries[#entries]
  if t:driver():call("cuStreamIsCapturing", latest.stream) ~= active then
    t:clause(latest.clause):fail("the capture has been broken, and " .. problem.message)
  end
  t:skip("a call is refused during a capture: " .. problem.message)
end

---As `around`, for each of `steps`. A backend may refuse them meanwhile, so each is run again
---afterwards, and must then work.
---@param t pp.Context
---@param plan pp.CapturePlan
---@param steps function[]
---@param streams? { origin?: integer, joined?: integer }
function capture.expect_intact(t, plan, steps, streams)
  capture.around(t, plan, function()
    for _, step in ipairs(steps) do
      t:try(step)
    end
  end, streams)
  for _, step in ipairs(steps) do
    step()
  end
end

return capture
