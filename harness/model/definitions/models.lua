---@meta

---@class poolproof
local pp = {}

---Declares a model, and a generated case for each style of program. Call it while the file loads.
---@param name string
---@param model pp.ModelFields
---@return pp.Model
function pp.model(name, model) end

---Returns a model that another file declares, and declares none of that file's cases.
---@param path string beside this file, in the shipped suite, or absolute
---@param name string
---@return pp.Model
function pp.import(path, name) end

---@class pp.Model
local Model = {}

---Runs the model's `setup`. Closing the result runs its `finish`.
---@param t pp.Context
---@param setup? table the arguments that `setup.draw` would give
---@return pp.Performer
function Model:start(t, setup) end

---Has a method for each operation, which takes the table of its arguments.
---@class pp.Performer
---@field [string] fun(self: pp.Performer, arguments: any?): any

---@class (exact) pp.ModelFields
---@field operations? table<string, pp.OperationFields>
---@field objects? table<string, pp.ObjectFields> by the kind that operations make
---@field setup? pp.SetupFields
---@field invariant? pp.Hook runs after each step of the main thread that is inside no other
---@field settle? pp.Hook waits until all steps that were drawn as `later` have ended
---@field finish? pp.Hook runs once every object is closed
---@field states? string[] the names that `t:reached` takes
---The kinds to inject, each with the clause that takes failures after it.
---@field faults? table<pp.Fault, string|true>
---How many in the quick profile, or 0 for no such case.
---@field programs? { long: integer?, races: integer?, faults: integer? }
---@field includes? table<string, pp.Model> their operations join these, as KEY_NAME
---@field covers? string[] clauses that its checks name; the first takes failures that name none
---@field tags? string[]
---@field needs? string[]
---@field matrix? table<string, (string|number|boolean)[]>
---@field timeout? number

---@alias pp.HookFunction fun(t: pp.Context, world: any)
---@alias pp.Hook pp.HookFunction|{ run: pp.HookFunction, clause: string? }

---@class (exact) pp.SetupFields
---@field draw? fun(d: pp.Drawer): table
---@field run fun(t: pp.Context, a: table, included: table<string, any>): any returns the world
---@field clause? string

---@class (exact) pp.OperationFields
---@field run fun(t: pp.Context, a: table, world: any): any makes the calls and the checks
---Chooses the arguments. Those whose names begin with `_` are seen only by later draws.
---@field draw? fun(d: pp.Drawer): table?
---@field when? fun(d: pp.Drawer): any whether it may be called here
---@field clause? string takes its failures that name none. It needs whatever the clause does
---@field fault_clause? string takes them instead once an injected fault has struck
---@field needs? string[] capabilities
---@field weight? number how often it is drawn; 1 if absent
---@field makes? string the kind of object that `run` returns
---@field owner? string the argument that must stay open for as long as that object
---@field anywhere? boolean it waits for no other step, so it may run inside another model's

---@class (exact) pp.ObjectFields
---@field close? fun(t: pp.Context, object: table, world: any) a handle needs none
---@field clause? string for failures of closing
---@field when? fun(d: pp.Drawer, object: table): any whether a step here may close it
---@field passes? boolean|fun(object: table): any another thread than its maker may close it
---@field most? integer how many may be in reach at once; 4 if absent

---What a `draw` or a `when` is given. Any other field is one that an enclosing `d:steps` was given.
---@class pp.Drawer
---@field fuel integer about how many calls this step may make
---@field runs integer how many times it will run
---@field main boolean it is on the main thread, with no other thread of the program beside it
---@field alone boolean and no `later` steps can be running either
---@field nested boolean it is inside an operation of a model
---@field scheduled boolean the program is for the scheduler, and not for free-running threads
---@field faults boolean calls may be made to fail
---@field mixed boolean the program also has other models' operations
---@field nightly boolean
---@field setup table the arguments of this model's `setup`
---@field parameters table<string, any> the case's, from `matrix`
---@field [string] any
local Drawer = {}

---A whole number, most often a small one or one at a boundary. It shrinks towards `low`. The step
---is not drawn if `high` is less than `low`.
---@param low integer
---@param high integer
---@param landmarks? integer[] such as bounds, whose neighbours and multiples are favoured
---@return integer
function Drawer:count(low, high, landmarks) end

---One of the list, which shrinks towards the first. The step is not drawn if the list is empty.
---@generic T
---@param list T[]
---@return T
function Drawer:pick(list) end

---True with that probability. It shrinks towards false.
---@param probability number
---@return boolean
function Drawer:chance(probability) end

---An open object that an earlier step made. Here it is the arguments of that step; in `run`, it is
---what that step returned. This step is not drawn if there is none.
---@param kind string
---@param where? fun(object: table): any
---@return table
function Drawer:one(kind, where) end

---The same, for a step that closes the object: nothing else is using it, and nothing will.
---@param kind string
---@param where? fun(object: table): any
---@return table
function Drawer:take(kind, where) end

---Whether the object was made by the thread that runs this step.
---@param object table
---@return boolean
function Drawer:is_local(object) end

---Any other field is seen by the draws of the steps inside, at any depth.
---@class pp.StepsFields
---@field runs? integer how many times they are run, at most; 1 if absent
---@field inline? boolean on this step's thread, one run after another
---@field once? boolean exactly once, and to their end before this step's; so they may close objects
---@field later? table they may outlast this step, but not the closing of this object
---@field size? integer draw from 1 to this many, where by default there are often none
---@field fuel? integer for each; by default a share of this step's
---@field [string] any

---A program inside this step. In `run` it is a function, or nil if it has no steps.
---@param fields? pp.StepsFields
---@return table?
function Drawer:steps(fields) end

---The step is not drawn unless the condition holds.
---@param condition any
function Drawer:require(condition) end

---@param capability string
---@return boolean
function Drawer:has(capability) end

---@param name string
---@return integer?
function Drawer:bound(name) end

---@class pp.Context
local Context = {}

---Counts that a program has got to one of its model's `states`.
---@param state string
function Context:reached(state) end

---Charges whatever fails from now on to this clause, even a check that names another. It is for a
---step that changes what is promised, such as a device reset. Shrinking removes the step, and with
---it the charge, from a failure that does not need it. Once a call has been made to fail, the
---clause for that fault takes the place of a MUST.
---@param clause string one of the model's `covers`
function Context:charge(clause) end

---Calls `body`, which only sets the scene for this operation. A hang meanwhile is charged to
---`clause`, and not to the operation's own.
---@param clause string
---@param body fun()
function Context:prepare(clause, body) end
