---@meta

---@class pp.Context
local Context = {}

---@class pp.StreamRegistryOptions
---@field compute? integer streams in each compute pool; default 4, or the library's fixed size
---@field transfer? integer the same for transfer pools
---@field blocking? boolean whether CUDA streams synchronise with the default stream

---Makes a registry on the case's `api`.
---@param options? pp.StreamRegistryOptions
---@return pp.StreamRegistry
function Context:stream_registry(options) end

---@class pp.StreamRequest
---@field place? integer|"host"|pp.GreenContext|pp.UserStream a device's number by default: 0
---@field use? "compute"|"transfer" default "compute"
---@field priority? integer lower is more urgent; default 0

---@class pp.StreamRegistry
local Registry = {}

---Returns a native stream, and fails the case unless it is alive and of the place asked for.
---@param request? pp.StreamRequest
---@return integer stream
function Registry:pick(request) end

---The same for a stream that nobody else is given until the loan is closed.
---@param request? pp.StreamRequest
---@return pp.StreamLoan
function Registry:lend(request) end

---Returns another owning handle to the same registry.
---@return pp.StreamRegistry
function Registry:copy() end

---Returns a handle that owns nothing, and is closed with this one at the latest.
---@return pp.StreamRegistry
function Registry:borrow() end

---Returns how many streams a pool holds.
---@param use? "compute"|"transfer"
---@return integer
function Registry:size(use) end

---Closes its loans and borrowed handles, and gives up this handle.
function Registry:close() end

---@class pp.StreamLoan
local Loan = {}

---@return integer stream
function Loan:native() end

---Gives the stream back.
function Loan:close() end
