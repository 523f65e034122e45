-- Logs, channels and injected faults.
local pp = require("poolproof")

pp.scenario("a log holds every thread's entries in the order of their times", {
  explore = 20,
  run = function(t)
    local log, count = t:log(), t:size({ quick = 2000, controlled = 3 })
    local function write(who)
      for index = 1, count do
        local began = log:now()
        t:at_least(log:add({ who = who, index = index, began = began }), began + 1)
      end
    end
    local other = t:spawn(write, 1)
    write(2)
    other:join()
    local seen, time = { 0, 0 }, 0
    for _, entry in ipairs(log:entries()) do
      t:check(entry.time > time and entry.time > entry.began)
      t:equal(entry.index, seen[entry.who] + 1)
      seen[entry.who], time = entry.index, entry.time
    end
    t:equal(seen, { count, count })
  end,
})

pp.scenario("a channel gives each message, with its handles, to one receiver", {
  explore = 50,
  run = function(t)
    local channel, count = t:channel(), t:size({ quick = 1000, controlled = 2 })
    local seen = t:tally(2 * count)
    local function receive()
      local last = 0
      for _ = 1, count do
        local message, nothing, tally = channel:receive()
        t:check(message.index > last and nothing == nil)
        last = message.index
        tally:add(last)
      end
    end
    local one, two = t:spawn(receive), t:spawn(receive)
    for index = 1, 2 * count do
      channel:send({ index = index }, nil, seen)
    end
    one:join()
    two:join()
    seen:expect(1)
  end,
})

pp.scenario("an injected fault strikes from where it stands", {
  run = function(t)
    t:thread_pool({ threads = 3 }):close()
    t:inject("thread_start", 3)
    t:thread_pool({ threads = 3 }):close()
    t:equal(t:injected(), 0)
    t:thread_pool({ threads = 3 }):close()
    t:equal(t:injected(), 1)
  end,
})
