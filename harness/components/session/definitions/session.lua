---@meta

---@class pp.Context
local Context = {}

---@alias pp.Lane "intra_op"|"inter_op"

---`threads` and `affinity` are the intra-op pool's; the other options apply to both.
---@class pp.ThreadingOptions: pp.ThreadPoolOptions
---@field inter_op_threads? integer

---@class pp.Session
local Session = {}

---@param count integer
---@param body pp.Body
---@param lane? pp.Lane intra-op if absent
function Session:parallel_for(count, body, lane) end

---@param body pp.Body
---@param lane? pp.Lane intra-op if absent
function Session:submit(body, lane) end

---Waits for the session's tasks on both lanes.
function Session:wait() end

---Releases the session.
function Session:close() end

---@class pp.SessionOptions
---@field own_pools? pp.ThreadingOptions opts out of the global pools
---@field callbacks? pp.WorkCallbacks

---@class pp.Environment
local Environment = {}

---@param options? pp.SessionOptions
---@return pp.Session
function Environment:session(options) end

---Another reference to the same environment, closed by itself.
---@return pp.Environment
function Environment:retain() end

---Releases this reference.
function Environment:close() end

---@param options? pp.ThreadingOptions
---@return pp.Environment
function Context:environment(options) end

---One session's work callbacks. They fail the case at the first call that is out of turn.
---@class pp.WorkCallbacks
local WorkCallbacks = {}

---@return { enqueued: integer, started: integer, stopped: integer, abandoned: integer }
function WorkCallbacks:counts() end

---Whether the calling thread's innermost start without a stop was one of these callbacks'.
---@return boolean
function WorkCallbacks:is_working() end

---`false` leaves a callback null.
---@class pp.WorkCallbackOptions
---@field on_enqueue? boolean
---@field on_start? boolean
---@field on_stop? boolean
---@field on_abandon? boolean
---@field version? integer 1, the current one, if absent

---@param options? pp.WorkCallbackOptions
---@return pp.WorkCallbacks
function Context:work_callbacks(options) end
