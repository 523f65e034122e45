---@meta
-- What the C files of this folder give to its Lua files. This file is never loaded.

---A trial's finding.
---@class pp.Finding
---@field kind string as the journal names it
---@field clause string
---@field location string
---@field schedule string its token; empty on free-running threads
---@field faulted boolean an injected fault had struck
---@field charged boolean its clause is from `t:charge`
---@field of_memory_model boolean it is a data race, or follows a stale read
---@field frame integer a hash of the innermost frame of the code under test

---How to run a program. With no fields it runs once, on free-running threads.
---@class pp.Manner
---@field scheduled? boolean under the scheduler, where by default a thread runs until it waits
---@field schedules? integer try this many random schedules instead,
---@field seconds? number for at most this much processor time
---@field replay? string or the one with this token
---@field shrink? string or that one, and then simpler ones that fail alike
---@field jitter? integer seeds delays of free-running threads
---@field timeout? number
---@field hurried? boolean take any growth for a leak, though a cache may be filling
---@field counted? boolean add to the case's figures and coverage

---@class pp.Effort
---@field is_new boolean it reached code that no earlier program did
---@field faulted boolean an injected fault struck
---@field threads integer
---@field schedules integer
---@field seconds number of the last run

---@class pp.Trials
---An empty source surveys the backend.
---@field run fun(source: string, manner: pp.Manner): pp.Finding?, pp.Effort
---@field run_here fun(source: string, manner: pp.Manner) in this process, which it ends
---Returns the survey's capabilities and bounds.
---Capabilities and bounds, false where the backend lacks them, and the prefix of its own API.
---@field facts fun(): table<string, integer|false>, table<string, integer|false>, string
---@field use fun(frozen: pp.Frozen) names the model that programs are given
---@field watch fun(slot: integer, name: string, is_state: boolean) reports that slot's count
---@field was_reached fun(slot: integer): boolean
---@field leave_untested fun(clauses: string) with spaces between
---@field keep fun(finding: pp.Finding, with: { token: string?, program: string?, remark: string? })
---@field doubt fun(reason: string) makes the case inconclusive
---@field skip fun(reason: string)
---@field account fun(programs: integer, left_out: integer, free_runs: integer)
---@field seconds_used fun(): number processor time; on a real device, a share of all time
---@field is_winding_up fun(): boolean whether the run's time is up
---@field path string the scenario file's
---@field suite string the shipped suite's folder
---@field corpus? string a folder
---@field replay? string the token of the one trial to run
---@field timeout number
---@field campaign boolean this is a round of spare time
---@field debugged boolean
---@field nightly boolean
---@field injects boolean
---@field shrinks boolean
---@field sanitized? boolean
---@field can_schedule? boolean

---A model's methods, packed for any thread to use.
---@class pp.Frozen
---@field start fun(self: pp.Frozen, t: pp.Context, setup: table?): pp.Performer
---@field methods fun(self: pp.Frozen): table<string, function> this thread's copy
---@field verify fun(self: pp.Frozen) ends the case if an operation has written to that copy

---@class pp.Native
---@field check_fields fun(fields: any, what: string, ...: string)
---@field check_capability fun(name: string)
---@field check_bound fun(name: string)
---@field check_fault fun(name: string)
---@field needs_of_clause fun(id: string): string[]
---@field is_binding fun(clause: string): boolean false only for a SHOULD
---@field freeze fun(methods: table<string, function>, slots: pp.Slot[], faults: table): pp.Frozen
---@field enter fun(slot: integer): integer returns the one that this thread was in
---@field leave fun(outer: integer)
---@field slip fun(message: string) ends the case as an error of the model's
---@field thread fun(): integer
---@field most_slots integer
---@field longest_source integer
---@field longest_token integer
local native = {}

return native
