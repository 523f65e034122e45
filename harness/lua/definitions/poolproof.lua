---@meta poolproof

---@alias pp.Status "invalid"|"no_memory"|"exhausted"|"busy"|"unsupported"|"driver"|"failed"
---@alias pp.Fault "malloc"|"mmap"|"thread_start"|"driver"|"signal"
---@alias pp.Resource
---| "blocks"
---| "bytes"
---| "threads"
---| "descriptors"
---| "thread_keys"
---| "mappings"
---| "contexts"
---| "streams"
---| "event_pools"
---| "events"
---| "device_objects"

---Work for other threads. A loop passes the index, from 1.
---@alias pp.Body (fun(index: integer): any)|pp.NativeBody

---A backend's error, as `t:try` and `t:fails` give it.
---@class pp.Error
---@field status pp.Status
---@field message string

---@class (exact) pp.Scenario
---@field run fun(t: pp.Context, p: table<string, any>)
---@field covers? string[] clause ids, also a folder's own; a failure is charged to the first
---@field tags? string[]
---@field needs? string[] capabilities, also an adapter's own; a missing one skips the case
---@field matrix? table<string, (string|number|boolean)[]> a case for each combination
---@field timeout? number seconds for each run of the body
---@field explore? boolean|integer also run under controlled schedules; a number says how many
---@field sweep? pp.Fault[] also run with each call of these kinds failing in turn

---@class poolproof
local pp = {}

---Declares a scenario. Call it while the file loads.
---@param name string
---@param scenario pp.Scenario
function pp.scenario(name, scenario) end

return pp
