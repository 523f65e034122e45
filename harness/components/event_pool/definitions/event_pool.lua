---@meta

---@class pp.Context
local Context = {}

---@class pp.EventPoolOptions
---@field devices? integer it serves this many devices, from 0; default 1

---Creates whatever holds the backend's event caches, on the case's `api`.
---@param options? pp.EventPoolOptions
---@return pp.EventPool
function Context:event_pool(options) end

---@class pp.EventPool
local EventPool = {}

---@class pp.QueueOptions
---@field device? integer default 0
---@field order? "in"|"out" default "in"
---@field profiling? boolean

---@param options? pp.QueueOptions
---@return pp.Queue
function EventPool:queue(options) end

---Closes its queues first, and its events too unless the backend has `event_pool.outlives`.
function EventPool:close() end

---@class pp.Queue
local Queue = {}

---@class pp.QueueCommand
---@field kind? "kernel"|"fill"|"barrier"|"wait" default "kernel"
---@field after? pp.Event[] the wait list: up to 1,024 events of the same pool and device

---Launches a command and returns its event.
---@param command? pp.QueueCommand
---@return pp.Event
function Queue:launch(command) end

---@class pp.QueueCommands: pp.QueueCommand
---@field count? integer default 1
---With "none", the default, no output event is asked for. With "released" each is released at once,
---and with "chained" after the next command has been launched to wait for it.
---@field events? "none"|"released"|"chained"

---Launches commands in a native loop, and keeps no event.
---@param commands? pp.QueueCommands
---@return integer? number that of the last command, as `Event:command` would give it
function Queue:send(commands) end

---Waits for all earlier commands.
function Queue:finish() end

---Destroys the queue. Its events stay open.
function Queue:close() end

---@class pp.Event
local Event = {}

---Whether the backend says that the command has ended. Does not wait.
---@return boolean
function Event:complete() end

function Event:wait() end

---Returns the driver's handle, for `Driver:inspect_event`.
---@return integer
function Event:native() end

---Returns the number of its kernel or fill, for `Simulator:command`, even once it is closed. There
---is none for a barrier or a wait, on the system's driver, or if the launch returned before the
---library had given the command to the driver on the launching thread.
---@return integer?
function Event:command() end

---Returns the time since an earlier event of the same profiling queue. Both must be complete.
---@param earlier pp.Event
---@return integer nanoseconds
function Event:since(earlier) end

---Releases the event, whether or not it is complete.
function Event:close() end
