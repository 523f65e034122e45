---@meta

---The `t` that a scenario is given. Any thread may use it.
---@class pp.Context
local Context = {}

---Fails unless the two are equal. Tables are compared by their contents.
---@param actual any
---@param expected any
---@param note? string
function Context:equal(actual, expected, note) end

---@param actual any
---@param unwanted any
---@param note? string
function Context:not_equal(actual, unwanted, note) end

---@param actual number?
---@param limit number
---@param note? string
function Context:at_most(actual, limit, note) end

---@param actual number?
---@param limit number
---@param note? string
function Context:at_least(actual, limit, note) end

---@param actual number?
---@param expected number
---@param margin number
---@param note? string
function Context:near(actual, expected, margin, note) end

---Fails if `condition` is false or nil.
---@param condition any
---@param note? string
function Context:check(condition, note) end

---@param note? string
function Context:fail(note) end

---@param reason string
function Context:skip(reason) end

---Makes the case inconclusive, unless it fails. The body and the leak check go on.
---@param reason string
function Context:inconclusive(reason) end

---Returns a `t` whose checks are charged to another clause.
---@param id string
---@return pp.Context
function Context:clause(id) end

---Like `pcall`, but catches only a backend's errors.
---@param action function
---@param ... any
---@return boolean succeeded
---@return any ... what `action` returned, or a pp.Error
function Context:try(action, ...) end

---Fails unless `action` raises a backend's error with this status, or with one of these.
---@param status pp.Status|pp.Status[]
---@param action function
---@param ... any
---@return pp.Error
function Context:fails(status, action, ...) end

---@param capability string
---@return boolean
function Context:has(capability) end

---Skips the case unless the capability holds.
---@param capability string
function Context:need(capability) end

---Returns a limit that the backend declares, or nil.
---@param name string
---@return integer?
function Context:bound(name) end

---Picks a size for this run. `controlled` applies at fault points and under schedules.
---@generic T
---@param sizes { quick: T, nightly?: T, controlled?: T }
---@return T
function Context:size(sizes) end

---Seconds on a clock that never goes back. It stands still while the run is suspended, and is
---virtual under a schedule.
---@return number
function Context:now() end

---How many of `resource` the backend holds now.
---@param resource pp.Resource
---@return integer
function Context:live(resource) end

---The most that it has held since the body or the last plateau check began. Not for "bytes".
---@param resource pp.Resource
---@return integer
function Context:peak(resource) end

---How many it has made in this process. Not for "bytes".
---@param resource pp.Resource
---@return integer
function Context:made(resource) end

---Calls `work(operations)` ten times. Fails if the backend then holds more of `resource` than it
---did at its peak during the first call, plus `slack`.
---@param resource pp.Resource
---@param operations integer
---@param work fun(operations: integer)
---@param slack? integer|fun(): integer a function is asked after the last call
function Context:plateau(resource, operations, work, slack) end

---@class pp.Work
---@field steps integer calls that the scheduler controls, and instrumented accesses to memory
---@field locks integer locks taken

---Calls `body`, and counts what the calling thread does meanwhile. Poolproof adds a little for each
---call to the backend, so compare one count with another.
---@param body fun()
---@return pp.Work? work nil except under a schedule
function Context:work(body) end

---Fails one of the backend's next calls of a kind, on any thread, in place of any earlier fault.
---@param kind pp.Fault
---@param call integer which one, from 1
---@param persistent? boolean and every later one, until the backend returns an error
function Context:inject(kind, call, persistent) end

---@return integer count of the calls that have been made to fail in this run of the body
function Context:injected() end
