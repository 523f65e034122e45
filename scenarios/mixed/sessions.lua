-- Sessions come and go while they use all four components. The plan follows from the run's seed.
local events = require("lib.event_pool")
local mixed = require("lib.mixed")
local pp = require("poolproof")

local MOST_CLIENTS = 4
local NEEDS = { "session", "cache.shared", "stream_pool", "event_pool" }

local function take_step(server, step, announced)
  local clients = #server.clients
  if step == "reset" then
    server:reset(announced)
  elseif clients == 0 or (step == "open" and clients < MOST_CLIENTS) then
    server:open()
  elseif step == "close" then
    server:work(12, server:dismiss())
  else
    server:work(40)
  end
  server:check()
end

local function run_plan(t, steps, announced)
  if t:has("simulator") then
    t:simulator():set({ completion = "chosen", reuse_handles = true })
  end
  local server = mixed.server(t)
  for _ = 1, t:size({ quick = 80, nightly = 1500 }) do
    take_step(server, steps[math.random(#steps)], announced)
  end
  for _, client in ipairs(server.clients) do
    client.queue:finish()
  end
  while #server.clients > 0 do
    server:dismiss()()
  end
  if t:has("simulator") then
    t:simulator():set({ completion = "immediate" })
    t:equal(events.kernels_run(t), server.kernels, "kernels run")
  end
end

pp.scenario("sessions come and go", {
  covers = { "session.isolated" },
  tags = { "concurrency", "teardown", "leak" },
  needs = NEEDS,
  matrix = { plan = { 1, 2 } },
  run = function(t, p)
    math.randomseed(math.random(0), p.plan)
    run_plan(t, { "open", "open", "work", "close" })
  end,
})

for _, reset in ipairs({
  { name = "announced", covers = { "session.isolated", "stream.reset", "cache.invalidate" } },
  { name = "unannounced", covers = { "stream.reset.held", "event.late", "cache.invalidate" } },
}) do
  pp.scenario("sessions come and go between " .. reset.name .. " resets", {
    covers = reset.covers,
    tags = { "concurrency", "teardown", "leak" },
    needs = NEEDS,
    matrix = { plan = { 1, 2 } },
    run = function(t, p)
      math.randomseed(math.random(0), p.plan)
      local steps = { "open", "open", "work", "work", "close", "reset" }
      run_plan(t, steps, reset.name == "announced")
    end,
  })
end

local function open_two(t)
  local server = mixed.server(t)
  server:open()
  server:open()
  server:check()
  return server
end

pp.scenario("one session ends while another works", {
  covers = { "session.isolated" },
  tags = { "concurrency", "teardown" },
  needs = NEEDS,
  explore = true,
  run = function(t)
    local server = open_two(t)
    server:work(2, server:dismiss())
    server:check()
  end,
})

pp.scenario("a failure in one session leaves the other alone", {
  covers = { "session.isolated" },
  tags = { "teardown", "leak" },
  needs = NEEDS,
  sweep = { "thread_start", "driver" },
  run = function(t)
    local server = open_two(t)
    server:dismiss()()
    server:work(2)
    server:check()
  end,
})
