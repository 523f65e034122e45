-- What the cache's scenarios share. The harness checks every entry against an uncached build as it
-- is handed out and again as it is released, so merely using a cache tests its answers.
local caches = {}

caches.scopes = { "shared", "thread" }

---Gets an entry, releases it, and returns which build made it.
---@param cache pp.Cache
---@param kind "weights"|"table"
---@param convolution pp.Convolution
---@param on_build? function|pp.NativeBody
---@return integer id
function caches.use(cache, kind, convolution, on_build)
  local entry <close> = cache[kind](cache, convolution, on_build)
  return entry:id()
end

---Computes a convolution from cached entries, and compares it with a direct one.
---@param t pp.Context
---@param cache pp.Cache
---@param convolution pp.Convolution
function caches.infer(t, cache, convolution)
  local weights <close> = cache:weights(convolution)
  local taps <close> = cache:table(convolution)
  t:equal(t:convolve(convolution, weights, taps), convolution:direct(), "the output")
end

---Returns `count` convolutions of one shape, with different weights.
---@param t pp.Context
---@param count integer
---@return pp.Convolution[]
function caches.layers(t, count)
  local layers = {}
  for seed = 1, count do
    layers[seed] = t:convolution({ weights = seed })
  end
  return layers
end

---Makes a cache with room for the packed weights of `entries` convolutions like `largest`. A
---library that counts its overhead holds fewer.
---@param t pp.Context
---@param scope "shared"|"thread"|nil
---@param entries integer
---@param largest pp.Convolution
---@return pp.Cache cache
---@return integer budget
function caches.bounded(t, scope, entries, largest)
  local budget = entries * largest:bytes("weights")
  return t:cache({ scope = scope, budget = budget, max_entries = entries }), budget
end

---Starts `body(1)` to `body(count)` on threads of their own.
---@param t pp.Context
---@param count integer
---@param body fun(index: integer): any
---@return pp.Thread[]
function caches.start(t, count, body)
  local threads = {}
  for index = 1, count do
    threads[index] = t:spawn(body, index)
  end
  return threads
end

---Waits for the threads, and returns what each returned.
---@param threads pp.Thread[]
---@return any[]
function caches.join(threads)
  local results = {}
  for index, thread in ipairs(threads) do
    results[index] = thread:join()
  end
  return results
end

return caches
