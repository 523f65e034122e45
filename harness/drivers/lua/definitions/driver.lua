---@meta
-- The case's driver, whichever its `api`, on the simulator and on hardware alike. Devices are
-- numbered from 0. Native streams, events and contexts are their handles' values, as integers.
-- But for `call` and `status`, nothing here is in the ledger, fails in a sweep or counts against
-- a capacity.

---@class pp.Context
local Context = {}

---Returns the driver of the case's `api`.
---@return pp.Driver
function Context:driver() end

---@class pp.Driver
local Driver = {}

---@return "cuda"|"level-zero"
function Driver:api() end

---Returns how many devices there are. The simulator has two.
---@return integer
function Driver:devices() end

---Returns the device's primary context on CUDA, and a context of the harness's on Level Zero.
---@param device integer
---@return integer context
function Driver:context(device) end

---Returns this thread's current device and context; nil if it has none, as always on Level Zero.
---@return integer? device
---@return integer? context
function Driver:current() end

---Makes a device's primary context, a green context or nothing current on this thread. CUDA only.
---@param place integer|pp.GreenContext|nil
function Driver:set_current(place) end

---Whether `set_current` has given this thread a context of the device, in this run or an earlier
---one. The CUDA runtime goes back to such a device when the thread has no context.
---@param device integer
---@return boolean
function Driver:was_current(device) end

---Returns the lowest priority and the highest. Lower numbers are higher, and 0 is the default.
---Level Zero's low, normal and high are 1, 0 and -1.
---@return integer lowest
---@return integer highest
function Driver:priorities() end

---@class pp.StreamFacts
---@field id integer never given to another object, even when handle values are reused
---@field device integer
---@field context integer for a green context's stream, what `GreenContext:native` returns
---@field green boolean
---@field non_blocking boolean does not wait for CUDA's default stream; always true on Level Zero
---@field in_order boolean always true on CUDA
---@field priority integer

---Describes a stream or command list, or returns nil if it is not alive. Asks nothing of the
---driver, so it is safe on a dead handle.
---@param stream integer
---@return pp.StreamFacts?
function Driver:inspect_stream(stream) end

---@class pp.EventFacts
---@field id integer
---@field context integer
---@field device? integer absent if its pool serves several
---@field host_visible boolean always true on CUDA
---@field profiling boolean
---@field pool? integer Level Zero only
---@field index? integer Level Zero only

---The same for an event.
---@param event integer
---@return pp.EventFacts?
function Driver:inspect_event(event) end

---@class pp.UserStreamOptions
---@field device? integer default 0
---@field priority? integer default 0

---Creates a stream of the user's own: non-blocking on CUDA, an immediate list on Level Zero.
---@param options? pp.UserStreamOptions
---@return pp.UserStream
function Driver:stream(options) end

---Creates a green context on part of a device. Skips the case where the driver has none.
---@param device integer
---@return pp.GreenContext
function Driver:green_context(device) end

---Submits a small real command: one that writes a byte of host memory.
---@param stream integer
---@return pp.Command
function Driver:launch(stream) end

---Holds back whatever is submitted to the stream from now until the hold is released. A real driver
---may hold other streams' work behind it too, so the release must not wait for any work to end.
---@param stream integer
---@return pp.Hold
function Driver:hold(stream) end

---Waits for all that the stream holds.
---@param stream integer
function Driver:synchronize(stream) end

---Resets a device and tells nobody. On CUDA its streams, events and green contexts die, and its
---primary context stays inactive until someone retains it, as `Driver:context` does. On Level Zero,
---where this needs the simulator, its contexts are lost with all that they hold, and must be
---destroyed. It takes no new one until someone calls `zeDeviceGetStatus`, as `Driver:context` does.
---@param device integer
function Driver:reset(device) end

---@alias pp.CaptureMode "global"|"thread_local"|"relaxed"

---@class pp.CaptureOptions
---@field mode? pp.CaptureMode default "global"
---@field stream? integer by default a new blocking stream on device 0, which goes with the capture

---Begins to capture a stream: what is submitted to it goes into a graph, and does not run. CUDA
---only. Unless the mode is "relaxed", this thread must be the one to finish or close it.
---@param options? pp.CaptureOptions
---@return pp.Capture
function Driver:capture(options) end

---Returns this thread's own capture mode, which starts as "global", and sets it if one is given.
---@param mode? pp.CaptureMode
---@return pp.CaptureMode
function Driver:capture_mode(mode) end

---Calls one of the API's own functions and returns its results, or raises an error with the status
---"driver". These calls are the scenario's: they are swept, and what they make must be destroyed.
---@param name string such as "cuEventCreate"; docs/lua-components.md lists them
---@param ... integer
---@return any ...
function Driver:call(name, ...) end

---The same, but returns only the name of the API's result, such as "CUDA_ERROR_NOT_READY".
---@param name string
---@param ... integer
---@return string
function Driver:status(name, ...) end

---@class pp.UserStream
local UserStream = {}

---@return integer
function UserStream:native() end

---Waits for the stream and destroys it. Fails the case if something other than a reset already has.
function UserStream:close() end

---@class pp.GreenContext
local GreenContext = {}

---Returns the CUgreenCtx.
---@return integer
function GreenContext:native() end

function GreenContext:close() end

---@class pp.Capture
local Capture = {}

---@return integer stream
function Capture:stream() end

---Ends the capture. Fails the case if it was broken, on the simulator with the guilty call's stack.
---@return integer nodes how many the graph has
function Capture:finish() end

---Launches the finished graph on the stream that was captured.
function Capture:launch() end

---Ends the capture if need be, whether or not it was broken, and destroys the graph.
function Capture:close() end

---@class pp.Command
local Command = {}

---Whether the command has run. Reads what it wrote, so it neither waits nor hurries it.
---@return boolean
function Command:done() end

---@class pp.Hold
local Hold = {}

---Lets the work go. Any thread may call it; closing the hold does the same.
function Hold:release() end

function Hold:close() end
