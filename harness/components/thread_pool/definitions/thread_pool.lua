---@meta

---@class pp.Context
local Context = {}

---An option whose capability the backend lacks skips the case.
---@class pp.ThreadPoolOptions
---@field threads? integer 0 or absent for the library's default
---@field spin? boolean whether idle workers spin; absent for the library's default
---@field affinity? string as in "1,2;3-4"
---@field denormal_as_zero? boolean
---@field manager? pp.ThreadManager

---@class pp.ThreadPool
local ThreadPool = {}

---Runs `body` for each index from 1 to `count`, and returns when all have finished.
---@param count integer
---@param body pp.Body
function ThreadPool:parallel_for(count, body) end

---Has `body` run once, perhaps before this returns.
---@param body pp.Body
function ThreadPool:submit(body) end

---Waits for the tasks that are queued or running.
function ThreadPool:wait() end

---Destroys the pool.
function ThreadPool:close() end

---@param options? pp.ThreadPoolOptions
---@return pp.ThreadPool
function Context:thread_pool(options) end

---Hooks that create and join a pool's threads. Each thread must be joined exactly once.
---@class pp.ThreadManager
local ThreadManager = {}

---@return integer
function ThreadManager:created() end

---@return integer
function ThreadManager:joined() end

---Whether the calling thread came from this manager.
---@return boolean
function ThreadManager:owns_this_thread() end

---Checks that every thread has been joined.
function ThreadManager:close() end

---@class pp.ThreadManagerOptions
---@field create? boolean false leaves this hook null
---@field join? boolean false leaves this hook null
---@field fail_at? integer the call of the create hook, from 1, that returns null

---@param options? pp.ThreadManagerOptions
---@return pp.ThreadManager
function Context:thread_manager(options) end

---Confines the calling thread until the body ends.
---@param cpus integer[] as the operating system numbers them
function Context:set_cpus(cpus) end

---Sets the calling thread's treatment of denormals until the body ends.
---@param flush boolean
function Context:flush_denormals(flush) end

---The calling thread's floating-point control bits, for comparing with themselves.
---@return integer
function Context:float_mode() end

---Sleeps, and returns the CPU seconds that the other threads used meanwhile.
---@param seconds number
---@return number
function Context:idle_cpu(seconds) end

---Runs `fn` in a forked child, which then exits, and fails unless all that goes well.
---@param fn function
function Context:fork(fn) end
