---@meta
-- Controls that only the simulator has. All are put back at the end of each run of a body.

---@class pp.Context
local Context = {}

---Returns the simulator's controls. Under `--driver system` it skips the case.
---@return pp.Simulator
function Context:simulator() end

---@class pp.Simulator
local Simulator = {}

---@class pp.SimulatorSettings
---When commands complete: at once; that many commands late; or in an order that the schedule, or
---outside one the seed, chooses. The default is "chosen" under a schedule, else "immediate".
---A host wait, or persistent polling, completes a late command. Nothing completes a held one.
---@field completion? "immediate"|"chosen"|integer
---@field reuse_handles? boolean give a new object the handle of the last one of its kind to die
---@field max_streams? integer room for the backend's live streams
---@field max_event_pools? integer
---@field max_events? integer
---What a Level Zero device's counter shows as the run begins, in ticks; default 0. With -N it wraps
---after N ticks, whatever its width. It cannot be set once a command has been submitted.
---@field clock? integer
---@field command_ticks? integer how far each command moves the clock as it completes; default 1

---Changes the settings that are given.
---@param settings pp.SimulatorSettings
function Simulator:set(settings) end

---@class pp.Hardware
---@field devices? integer from 1 to 32; default 2
---@field priorities? integer how many a CUDA stream can have, from 1 (no choice) to 16; default 6
---@field clock_bits? integer valid bits of a Level Zero timestamp, from 16 to 64; default 32
---@field tick? integer nanoseconds in a tick of the clock, from 1 to 10,000; default 1,000
---@field queue_groups? integer of a Level Zero device, from 1 to 8; default 2. All of them copy
---@field compute_groups? integer a bit for each group that also runs kernels; default 1, the first
---With N from 1 to 5 the Level Zero driver is of version 1.N, and refuses in-order lists,
---counter-based events and `zeCommandListHostSynchronize`. The default, 0, is the build's version.
---@field old_version? integer

---Asks for other devices, and returns all the traits as they now are. Call it first, while there is
---one thread, and go by what it returns: a library may read a trait once and keep it, even as it
---opens, so one that the backend has seen stays as it is for the life of the process.
---@param wanted? pp.Hardware
---@return pp.Hardware
function Simulator:hardware(wanted) end

---Returns the ticks since the run began, which do not wrap. All devices share the clock, and it
---moves only when a command completes or `advance` is called.
---@return integer
function Simulator:clock() end

---Moves the clock on, by at most 2^40 ticks.
---@param ticks integer
function Simulator:advance(ticks) end

---Starts and ends are numbered together, in the order in which they happened on the devices. So `b`
---was made to wait for `a` only if `a.ended < b.started`.
---@class pp.CommandLife
---@field kind "kernel"|"fill"|"copy"|"barrier"|"host_function"
---@field stream integer
---@field device integer
---@field started? integer when it had nothing left to wait for, not even a hold; nil until then
---@field ended? integer nil while it is pending
---@field time? integer the `clock` at its end
---@field dropped boolean it ended without running, because its stream was lost

---Says how far a command has got, without hurrying it. It must be among the latest 65,536.
---@param number integer from `Event:command` or `Queue:send`
---@return pp.CommandLife
function Simulator:command(number) end

---Holds all work on every device, submitted or still to come.
---@return pp.Hold
function Simulator:pause() end

---While paused, completes `count` commands (default 1), the oldest that are ready first.
---@param count? integer
---@return integer completed
function Simulator:step(count) end

---Holds the next command that the backend submits, and so only what depends on it. A command is a
---kernel, fill, copy, barrier or host function; event records, signals, waits and resets are not.
---@return pp.Hold
function Simulator:hold_next() end

---A kind of call on either API, or the name of one function, such as "zeEventHostReset".
---@alias pp.DriverCall string
---| "create_context"
---| "create_stream"
---| "create_event_pool"
---| "create_event"
---| "allocate" # memory, modules and kernels
---| "launch" # submits a command
---| "order" # submits an event record, signal, wait or reset
---| "synchronize"
---| "query"
---| "destroy"
---| "other"

---@class pp.FailureOptions
---@field after? integer how many such calls succeed first; default 0
---@field times? integer how many fail; default 1, and 0 cancels
---@field at_once? boolean a wait or a destroy fails without first doing its job

---Makes the backend's next such call report that memory ran out. Replaces an earlier request.
---@param call pp.DriverCall
---@param options? pp.FailureOptions
function Simulator:fail(call, options) end

---Breaks a stream: its work is dropped, and waits, queries and submissions give an error.
---@param stream integer
function Simulator:break_stream(stream) end

---Takes a Level Zero device down until `Driver:reset`. Its contexts are lost, and
---`zeDeviceGetStatus` says so. As on Intel's driver, `zeContextGetStatus` does not see a hang,
---and says that every context is lost while any device is resetting.
---@param device integer
---@param how "hung"|"resetting"
function Simulator:stop_device(device, how) end

---Shuts the driver down, as at process exit. Later calls say so, and nothing counts as leaked.
function Simulator:shut_down() end

---Whether an event is alive and signalled. Unlike a query, this hurries nothing.
---@param event integer
---@return boolean
function Simulator:signalled(event) end

---Returns how many such calls the backend has made in this run; with no argument, how many in all.
---@param call? pp.DriverCall
---@return integer
function Simulator:calls(call) end

---@class pp.SimulatorCounts
---@field streams integer the backend's live objects
---@field event_pools integer
---@field events integer
---@field peak_streams integer the most that have been alive at once in this run
---@field peak_event_pools integer
---@field peak_events integer
---@field submitted integer commands in this run, which is also the number of the latest
---@field pending integer commands that have not completed
---@field kernels_run integer kernels that have completed in this run
---@field blocked integer threads now blocked in a host wait
---@field failed integer calls that `fail` has failed
---@field late_calls integer calls since `shut_down`

---@return pp.SimulatorCounts
function Simulator:counts() end

---Returns once `count` threads (default 1) are blocked in a host wait.
---@param count? integer
function Simulator:await_blocked(count) end

---@class pp.Completion
---@field command integer its number, from 1 in order of submission
---@field kind "kernel"|"fill"|"copy"|"barrier"|"host_function"
---@field stream integer
---@field device integer

---Returns the commands that have completed in this run, in that order: the first 65,536.
---@return pp.Completion[]
function Simulator:history() end
