---@meta

---@class pp.Context
local Context = {}

---@class pp.ConvolutionOptions
---@field device? integer default 0
---@field input_channels? integer default 2
---@field output_channels? integer default 3
---@field kernel_height? integer default 3
---@field kernel_width? integer default 3
---@field dilation_height? integer default 1
---@field dilation_width? integer default 1
---@field tile? integer output channels packed together; default 2
---@field flipped? boolean the taps are taken in reverse order
---@field input_height? integer default 4
---@field input_width? integer default 4
---@field stride_height? integer default 1
---@field stride_width? integer default 1
---@field padding_height? integer default 1
---@field padding_width? integer default 1
---@field weights? integer a seed for the contents; default 1
---@field bias? integer|false a seed, or false for no bias; default 1
---@field input? integer a seed; default 1

---Makes a convolution with arrays of its own. No two seeds fill an array alike.
---@param options? pp.ConvolutionOptions
---@return pp.Convolution
function Context:convolution(options) end

---@alias pp.ConvolutionArray "weights"|"bias"|"input"

---Any number of threads may use one, as long as none changes it meanwhile.
---@class pp.Convolution
local Convolution = {}

---Rewrites an array in place.
---@param array pp.ConvolutionArray
---@param seed integer
function Convolution:fill(array, seed) end

---@param array pp.ConvolutionArray
---@param index integer from 1
---@param value number
function Convolution:set(array, index, value) end

---@param array pp.ConvolutionArray
---@param index integer from 1
---@return number
function Convolution:get(array, index) end

---@param array pp.ConvolutionArray
---@return integer
function Convolution:count(array) end

---Returns the size of its cached value.
---@param kind "weights"|"table"
---@return integer
function Convolution:bytes(kind) end

---Computes the output with no cache.
---@return number[]
function Convolution:direct() end

---Computes the output from the convolution's two entries.
---@param convolution pp.Convolution
---@param weights pp.CacheEntry
---@param table pp.CacheEntry
---@return number[]
function Context:convolve(convolution, weights, table) end

---@class pp.CacheOptions
---@field scope? "shared"|"thread" default "shared", if the backend has it
---@field budget? integer bytes of unpinned values
---@field max_entries? integer the same limit, counted in entries; give both or neither

---@param options? pp.CacheOptions
---@return pp.Cache
function Context:cache(options) end

---Until the body ends, setting a thread's first value for a thread key counts as an allocation,
---which a `malloc` fault can fail. It does nothing in a sanitizer build.
function Context:let_thread_keys_fail() end

---Until the body ends, the backend's `pthread_key_create` and `tss_create` fail.
function Context:use_up_thread_keys() end

---@class pp.Cache
local Cache = {}

---Gets the packed weights, and fails the case unless they are what an uncached build gives.
---@param convolution pp.Convolution
---@param on_build? function|pp.NativeBody runs as a build starts; returning false fails the build
---@return pp.CacheEntry
function Cache:weights(convolution, on_build) end

---The same for the indirection table.
---@param convolution pp.Convolution
---@param on_build? function|pp.NativeBody
---@return pp.CacheEntry
function Cache:table(convolution, on_build) end

function Cache:clear() end

---@param device integer
function Cache:invalidate(device) end

---@class pp.CacheCounts
---@field begun integer builds that have started, whether or not they have ended
---@field built integer values ever built
---@field live integer values not yet released
---@field live_bytes integer their size
---@field pinned integer values that some entry holds
---@field pinned_bytes integer their size

---Returns what the harness has seen. Works after `close` too.
---@return pp.CacheCounts
function Cache:counts() end

---Closes its entries and destroys it. Fails the case if a value is left unreleased.
function Cache:close() end

---A pinned value.
---@class pp.CacheEntry
local Entry = {}

---Returns which of its cache's builds made it, from 1.
---@return integer
function Entry:id() end

---Returns what its cache's count of `begun` became as its build started.
---@return integer
function Entry:begun() end

---Releases the pin. Fails the case if the value has changed.
function Entry:close() end
