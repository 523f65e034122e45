-- What the scenarios on CUDA's stream capture share.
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

---Checks that a capture comes through the calls that each of `steps` makes. A backend may refuse
---them meanwhile, so each is run again afterwards, and must then work. Without an `origin` it is of
---a blocking stream of the user's, which the most calls can break.
---@param t pp.Context
---@param p { thread: "same"|"other", mode: pp.CaptureMode }
---@param steps function[]
---@param streams? { origin?: integer, joined?: integer }
function capture.expect_intact(t, p, steps, streams)
  local driver = t:driver()
  streams = streams or {}
  local under_way <close> = driver:capture({ mode = p.mode, stream = streams.origin })
  local captured = under_way:stream()
  local command = streams.joined and capture.fork_and_join(t, captured, streams.joined)
    or driver:launch(captured)
  local mode = capture.on(t, p.thread, function()
    for _, step in ipairs(steps) do
      t:try(step)
    end
    return driver:capture_mode()
  end)
  t:equal(under_way:finish(), 1, "commands in the graph")
  t:equal(mode, "global", "the calling thread's capture mode")
  under_way:launch()
  driver:synchronize(captured)
  t:check(command:done(), "the graph must run")
  for _, step in ipairs(steps) do
    step()
  end
end

return capture
