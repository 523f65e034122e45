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

---If the backend declares `thread_pool.one_caller`, threads take turns at these methods, and a call
---from the pool's own work skips the case unless it starts a nested loop.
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

---@class pp.MachineOptions
---@field cpus? integer from 1 to 2,048; absent for the real ones
---@field cores? integer from half of `cpus` to all, the default. CPU n is on core n % cores
---@field cpuset? integer only the first so many CPUs may be used; default all. A version 1
---cgroup has no file for it
---The cgroup's limit in CPUs, or up to three limits of nested groups, from the outermost that the
---process can see to its own. `math.huge` is no limit; as the first of several it is the host's
---root, which has no `cpu.max`.
---@field quota? number|number[]
---@field period? integer the quota's, in microseconds; default 100,000
---@field cgroup? "v1"|"v2" whose files hold the quota; default "v2"
---How the group that holds the quota is mounted: with a backslash in its name, as systemd gives
---one; at another place, with a space in its name; or beside another container's tighter group.
---@field mount? "usual"|"escaped"|"moved"|"beside another"

---A field is absent where the real machine is shown.
---@class pp.Machine
---@field cpus? integer
---@field cores? integer
---@field cpuset? integer absent if it has all the CPUs
---@field quota? number the tightest limit, or `math.huge`

---Shows the process another machine, and returns the one that it now sees. Call it first, while
---there is one thread, and go by what it returns: a library may read the CPUs or the quota once and
---keep them, so what the backend has looked at stays as it is for the life of the process. The rest
---is put back when the body ends. Threads really run where they did.
---@param wanted pp.MachineOptions
---@return pp.Machine
function Context:machine(wanted) end

---Makes the `membarrier` system call fail with EPERM until the body ends, as a sandbox may. It does
---nothing in a sanitizer build.
function Context:refuse_membarrier() end

---Confines the calling thread until the body ends.
---@param cpus integer[] as the operating system numbers them
function Context:set_cpus(cpus) end

---As `set_cpus`, but as if the process had begun so. If the backend has read another mask as it
---loaded, the case starts again from the top, in a process that has only these CPUs. So call it
---first. A case that is swept, explored, generated or soaked does not start again.
---@param cpus integer[]
function Context:start_on_cpus(cpus) end

---The first mask that the backend read in this process, perhaps as it loaded; `nil` if it has read
---none. A library may keep that, and not see a later `t:set_cpus`.
---@return integer[]?
function Context:first_cpus() end

---Sets the calling thread's treatment of denormals until the body ends.
---@param flush boolean
function Context:flush_denormals(flush) end

---The calling thread's floating-point control bits, for comparing with themselves.
---@return integer
function Context:float_mode() end

---The sticky flags. Any arithmetic may raise one, Lua's too, but only a write lowers it.
---@class pp.FloatFlags
---@field invalid? boolean
---@field divide_by_zero? boolean
---@field overflow? boolean
---@field underflow? boolean
---@field inexact? boolean

---On AArch64 the two kinds of flushing are one, which is on if either is asked for.
---@class pp.FloatState
---@field rounding? "nearest"|"down"|"up"|"zero"
---@field flush_to_zero? boolean results that would be denormal are 0
---@field denormals_are_zero? boolean denormal operands count as 0
---@field flags? pp.FloatFlags

---The calling thread's, with every field.
---@return pp.FloatState
function Context:float_state() end

---Changes the fields that are given, on the calling thread, and returns the whole new state. The
---body's own thread is put back when the body ends.
---@param changes pp.FloatState
---@return pp.FloatState
function Context:set_float_state(changes) end

---A native body for one loop that is too long to tally. It takes a few nanoseconds an index, shares
---no memory between threads, and is no step of a schedule.
---@class pp.Checksum: pp.NativeBody
local Checksum = {}

---How many indexes have run.
---@return integer
function Checksum:count() end

---Checks that each index from 1 to `count` has run once.
---@param count integer
---@param clause? string
function Checksum:expect(count, clause) end

---@return pp.Checksum
function Context:checksum() end

---Sleeps, and returns the CPU seconds that the other threads used meanwhile.
---@param seconds number
---@return number
function Context:idle_cpu(seconds) end

---Runs `fn` in a forked child, which then exits, and fails unless all that goes well. The child has
---only the calling thread, and is not scheduled; what other threads were closing counts as closed.
---@param fn function
function Context:fork(fn) end
