---@meta
-- luacheck: ignore 212 241
-- The adapter's own API, for editors. Nothing loads this.

---@class pp.ThreadPoolOptions
---@field tiny_paused? boolean

---@class pp.ThreadPool
local ThreadPool = {}

---@param paused boolean
function ThreadPool:tiny_pause(paused) end

---@return integer dropped
function ThreadPool:tiny_cancel() end
