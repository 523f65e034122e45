---@meta

---@class pp.Context
local Context = {}

---A handle that can stand wherever a function does, and runs no Lua.
---@class pp.NativeBody

---@class pp.Thread
local Thread = {}

---Waits for the thread, and returns copies of what its function returned.
---@return any ...
function Thread:join() end

---Waits for the thread.
function Thread:close() end

---Starts a real thread.
---@param body function|pp.NativeBody
---@param ... any copied, and passed to the function
---@return pp.Thread
function Context:spawn(body, ...) end

---As a body, it adds 1.
---@class pp.Counter: pp.NativeBody
local Counter = {}

---@param amount? integer 1 if absent
---@return integer value the new value
function Counter:add(amount) end

---@return integer
function Counter:get() end

---@param value integer
function Counter:set(value) end

---Waits until the value is at least `target`.
---@param target integer
---@param seconds? number
---@return boolean reached false if the time ran out
function Counter:wait(target, seconds) end

---@param value? integer 0 if absent
---@return pp.Counter
function Context:counter(value) end

---Starts shut, and once open stays open. As a body, it waits.
---@class pp.Gate: pp.NativeBody
local Gate = {}

function Gate:open() end

---@return boolean
function Gate:is_open() end

---@param seconds? number
---@return boolean opened false if the time ran out
function Gate:wait(seconds) end

---@return pp.Gate
function Context:gate() end

---Holds threads until enough have come, round after round. As a body, it waits.
---@class pp.Barrier: pp.NativeBody
local Barrier = {}

function Barrier:wait() end

---@param parties integer
---@return pp.Barrier
function Context:barrier(parties) end

---A count for each index from 1. As a body, it adds 1 at the loop's index, or at 1 for a task.
---@class pp.Tally: pp.NativeBody
local Tally = {}

---@param index integer
---@param amount? integer 1 if absent
---@return integer count the new count
function Tally:add(index, amount) end

---@param index integer
---@return integer
function Tally:get(index) end

---Fails unless every index has this count.
---@param count integer
---@param clause? string
function Tally:expect(count, clause) end

---Reads the counts as a user reads the results of work. In instrumented code that is a data race,
---unless every addition so far happens before it and every later one after it.
function Tally:collect() end

---@param size integer
---@return pp.Tally
function Context:tally(size) end

---@class pp.ThreadState
---@field id integer never reused in a process
---@field cpus integer[] its affinity mask, as the operating system numbers CPUs
---@field flushes_denormals boolean

---@class pp.Sighting: pp.ThreadState
---@field runs integer

---As a body, it notes the thread that it is on, and then runs its inner body.
---@class pp.Recorder: pp.NativeBody
local Recorder = {}

---Each thread that has run it, as that thread was the first time.
---@return pp.Sighting[]
function Recorder:threads() end

---The most runs that were in progress at once.
---@return integer
function Recorder:peak() end

---@param inner? pp.Body
---@return pp.Recorder
function Context:recorder(inner) end

---@return pp.ThreadState
function Context:this_thread() end

---As a body, it keeps its thread busy. Under a schedule that is one step.
---@class pp.Burner: pp.NativeBody
local Burner = {}

---Burns on this thread.
function Burner:run() end

---@param seconds number
---@return pp.Burner
function Context:burn(seconds) end

---A body that runs these bodies in turn.
---@param ... pp.Body
---@return pp.NativeBody
function Context:steps(...) end

---A loop's body that runs `body` for the indexes from `first` to `last`, and for no others.
---@param first integer
---@param last integer
---@param body pp.Body
---@return pp.NativeBody
function Context:among(first, last, body) end

---@class pp.Channel
local Channel = {}

---Adds a message of copies of the values, and does not wait.
---@param ... any
function Channel:send(...) end

---Waits for the oldest message that no thread has received.
---@return any ...
function Channel:receive() end

---@return pp.Channel
function Context:channel() end

---A history that all threads write to, on a logical clock.
---@class pp.Log
local Log = {}

---@return integer time later than any that was given before, to any thread
function Log:now() end

---Adds a copy of the table.
---@param entry table
---@return integer time
function Log:add(entry) end

---@return table[] entries copies, oldest first, each with its `time`
function Log:entries() end

---@return pp.Log
function Context:log() end
