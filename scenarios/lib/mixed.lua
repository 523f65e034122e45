-- A small inference server made of all four components, and a model of what it must do. A client
-- has a session, a stream registry and a queue on one device; all share an environment and a cache.
local mixed = {}

local WEIGHT_SEEDS = 4
-- A default size would have each schedule discover the machine anew.
local OWN_POOLS = { threads = 2, inter_op_threads = 2 }

---@class mixed.Client
---@field device integer
---@field session pp.Session
---@field registry? pp.StreamRegistry
---@field pool? pp.EventPool
---@field queue? pp.Queue
---@field last_event? pp.Event
---@field pinned? pp.CacheEntry
---@field streams table<integer, integer> the model: the id of each stream that it has been given

---@class mixed.Server
---@field t pp.Context
---@field devices integer
---@field environment pp.Environment
---@field cache pp.Cache
---@field convolutions table<integer, pp.Convolution[]> by device
---@field clients mixed.Client[]
---@field entries table<integer, integer[]> the model: by device and seed, the entry that is cached
---@field stale table<integer, true> the model: entries that must not be served again
---@field kernels integer the model: how many have been launched
local Server = {}
Server.__index = Server

---@param t pp.Context
---@return mixed.Server
function mixed.server(t)
  local server = setmetatable({
    t = t,
    devices = t:has("event_pool.devices") and math.min(t:driver():devices(), 2) or 1,
    environment = t:environment({ threads = 2, inter_op_threads = 2 }),
    cache = t:cache({ scope = "shared" }),
    convolutions = {},
    clients = {},
    entries = {},
    stale = {},
    kernels = 0,
  }, Server)
  for device = 0, server.devices - 1 do
    server.convolutions[device], server.entries[device] = {}, {}
    for seed = 1, WEIGHT_SEEDS do
      server.convolutions[device][seed] = t:convolution({ device = device, weights = seed })
    end
  end
  return server
end

local function connect_queue(t, client)
  local order = t:has("event_pool.out_of_order") and math.random(2) == 1 and "out" or "in"
  client.pool = t:event_pool({ devices = client.device + 1 })
  client.queue = client.pool:queue({ device = client.device, order = order })
end

local function close_fields(client, names)
  for _, name in ipairs(names) do
    if client[name] then
      client[name]:close()
      client[name] = nil
    end
  end
end

---Adds a client on a random device.
function Server:open()
  local own_pools = self.t:has("session.own_pools") and math.random(3) == 1
  local client = {
    device = math.random(0, self.devices - 1),
    session = self.environment:session({ own_pools = own_pools and OWN_POOLS or nil }),
    registry = self.t:stream_registry(),
    streams = {},
  }
  connect_queue(self.t, client)
  self.clients[#self.clients + 1] = client
end

---Takes a random client off the list, and returns a function that releases its parts in a random
---order.
---@return function
function Server:dismiss()
  local client = table.remove(self.clients, math.random(#self.clients))
  local parts = { "session", "registry", "queue", "pool", "last_event", "pinned" }
  local order = {}
  while #parts > 0 do
    order[#order + 1] = client[table.remove(parts, math.random(#parts))]
  end
  return function()
    for _, part in ipairs(order) do
      part:close()
    end
  end
end

-- One request: each item of a loop on the session's threads uses the other three components.
local function serve(t, cache, convolutions, client, items)
  local session, registry, queue = client.session, client.registry, client.queue
  local request, after, visits = { place = client.device }, { client.last_event }, t:tally(items)
  session:parallel_for(items, function(item)
    local _ <close> = cache:weights(convolutions[item % #convolutions + 1])
    registry:pick(request)
    queue:send({ after = after, events = item % 2 == 0 and "released" or "none" })
    visits:add(item)
  end)
  visits:expect(1)
  return queue:launch({ after = after })
end

---Has every client serve a request of up to `most` items, while this thread runs `meanwhile`.
---@param most integer
---@param meanwhile? function
function Server:work(most, meanwhile)
  local t, threads = self.t, {}
  for index, client in ipairs(self.clients) do
    local items = math.random(most)
    threads[index] = t:spawn(serve, t, self.cache, self.convolutions[client.device], client, items)
    self.kernels = self.kernels + items + 1
  end
  if meanwhile then
    meanwhile()
  end
  for index, client in ipairs(self.clients) do
    local event = threads[index]:join()
    close_fields(client, { "last_event" })
    client.last_event = event
  end
end

---Resets a random device. If it is `announced`, clients first let go of all they have there;
---otherwise they keep their registries, and release their dead queues afterwards.
---@param announced boolean
function Server:reset(announced)
  local t, device = self.t, math.random(0, self.devices - 1)
  local function disconnect(names)
    for _, client in ipairs(self.clients) do
      -- An event pool serves every device up to its client's.
      if client.device >= device then
        close_fields(client, names)
      end
    end
  end
  for _, client in ipairs(self.clients) do
    client.queue:finish()
    if client.device == device then
      client.streams = {}
      close_fields(client, { announced and "registry" or nil })
    end
  end
  disconnect(announced and { "last_event", "queue", "pool" } or {})
  t:driver():reset(device)
  disconnect({ "last_event", "queue", "pool" })

  self.cache:invalidate(device)
  for _, id in pairs(self.entries[device]) do
    self.stale[id] = true
  end
  self.entries[device] = {}
  for _, client in ipairs(self.clients) do
    client.registry = client.registry or t:stream_registry()
    if not client.pool then
      connect_queue(t, client)
    end
  end
end

local function check_streams(t, client, owners)
  local driver, count = t:driver(), 0
  local picked = client.registry:pick({ place = client.device })
  for stream, id in pairs(client.streams) do
    local facts = driver:inspect_stream(stream)
    t:equal(facts and facts.id, id, "a stream of a client that is still there")
  end
  client.streams[picked] = assert(driver:inspect_stream(picked)).id
  for _, id in pairs(client.streams) do
    t:check(not (owners[id] and t:has("stream_pool.registry")), "two clients share a stream")
    owners[id], count = true, count + 1
  end
  t:at_most(count, client.registry:size(), "streams in one pool")
end

local function check_cache(server, client)
  local t, cached, seed = server.t, server.entries[client.device], math.random(WEIGHT_SEEDS)
  local entry = server.cache:weights(server.convolutions[client.device][seed])
  local id = entry:id()
  t:clause("cache.invalidate"):check(not server.stale[id], "an entry was served after a reset")
  t:equal(id, cached[seed] or id, "the entry of a request that is cached")
  cached[seed] = id
  close_fields(client, { "pinned" })
  client.pinned = entry
end

---Checks each client's streams and cache entries against the model.
function Server:check()
  local owners = {}
  for _, client in ipairs(self.clients) do
    check_streams(self.t, client, owners)
    check_cache(self, client)
  end
end

return mixed
