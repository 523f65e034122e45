-- The Lua API is what its definitions say, and adds nothing to Lua's own names.
local pp = require("poolproof")

-- One handle of each class in the definitions.
local function handles(t)
  local pool, environment = t:thread_pool({ threads = 1 }), t:environment({ threads = 1 })
  local cache, convolution = t:cache(), t:convolution()
  local registry, events, driver = t:stream_registry(), t:event_pool(), t:driver()
  local queue, stream = events:queue(), driver:stream()
  return {
    Context = t, Thread = t:spawn(t:counter()), Counter = t:counter(), Gate = t:gate(),
    Barrier = t:barrier(1), Tally = t:tally(1), Recorder = t:recorder(), Burner = t:burn(0),
    Channel = t:channel(), Log = t:log(), Checksum = t:checksum(),
    Model = false, Drawer = false,
    ThreadPool = pool, ThreadManager = t:thread_manager(),
    Environment = environment, Session = environment:session(), WorkCallbacks = t:work_callbacks(),
    Cache = cache, Convolution = convolution, CacheEntry = cache:table(convolution),
    StreamRegistry = registry, StreamLoan = registry:lend(),
    EventPool = events, Queue = queue, Event = queue:launch(),
    Driver = driver, Simulator = t:simulator(), UserStream = stream,
    Command = driver:launch(stream:native()), Hold = driver:hold(stream:native()),
    Capture = driver:api() == "cuda" and driver:capture({ mode = "relaxed" }),
    GreenContext = driver:api() == "cuda" and driver:green_context(0),
  }
end

pp.scenario("each method that is defined exists", {
  needs = { "simulator" },
  run = function(t)
    local handle, count = handles(t), 0
    for line in io.lines("surface.txt") do
      local class, method = line:match("^method pp%.(%w+) (.*)")
      if class and handle[class] ~= false then
        t:equal(type(handle[class][method]), "function", line)
        count = count + 1
      end
    end
    t:at_least(count, 100)
  end,
})

-- A case for each method whose definition has no `...`. Each must end as an error.
if os.getenv("SURPLUS") then
  local variables = { Entry = "CacheEntry", Registry = "StreamRegistry", Loan = "StreamLoan" }
  for line in io.lines("signatures.txt") do
    local class, method, parameters = line:match("^function (%w+):([%w_]+)%((.*)%)")
    local count = select(2, parameters:gsub("[%w_]+", ""))
    pp.scenario(("surplus %s.%s takes at most %d"):format(class, method, count), {
      needs = { "simulator" },
      matrix = { api = { os.getenv("SURPLUS") } },
      run = function(t)
        local handle = handles(t)[variables[class] or class] or t:skip("not on this API")
        local call = "local h = ... h:%s(%s'more')"
        load(call:format(method, ("nil, "):rep(count)))(handle)
      end,
    })
  end
end

pp.scenario("no internal name shows", {
  run = function(t)
    local function names(of)
      local list = {}
      for name in pairs(of) do
        list[#list + 1] = name
      end
      return table.concat(list, " ")
    end
    t:equal(names(pp), "import model scenario")
    t:equal(names(_G), "_G _VERSION assert collectgarbage coroutine debug dofile error "
      .. "getmetatable io ipairs load loadfile math next os package pairs pcall print rawequal "
      .. "rawget rawlen rawset require select setmetatable string table tonumber tostring type "
      .. "utf8 warn xpcall")
  end,
})
