#!/usr/bin/env bats
# t:driver() and t:simulator(), from Lua.
load simulator

@test "work lags, pauses, steps and is listed in order" {
    body <<'EOF'
local simulator, stream = t:simulator(), driver:stream({ device = 1 }):native()
simulator:set({ completion = 2 })
local commands = { driver:launch(stream), driver:launch(stream), driver:launch(stream) }
t:equal({ commands[1]:done(), commands[2]:done(), simulator:counts().pending }, { true, false, 2 })
local pause <close> = simulator:pause()
local waiter = t:spawn(function() driver:synchronize(stream) end)
simulator:await_blocked()
t:equal(simulator:step(), 1)
t:equal({ commands[2]:done(), commands[3]:done() }, { true, false })
pause:release()
waiter:join()
local last = simulator:history()[3]
t:equal({ last.command, last.stream, last.device }, { 3, stream, 1 })
EOF
    run -0 on sim case.lua
}

@test "a wait that fails has waited first, unless it is to fail at once" {
    body <<'EOF'
local simulator, queue = t:simulator(), t:event_pool():queue()
simulator:set({ completion = 1000 })
for _, at_once in ipairs({ true, false }) do
  local event <close> = queue:launch()
  simulator:fail("synchronize", { at_once = at_once })
  t:equal((t:try(event.wait, event)), false)
  t:equal(simulator:command(event:command()).ended == nil, at_once)
end
EOF
    run -0 on sim case.lua
}

@test "kernels are counted past the end of the history" {
    body <<'EOF'
local simulator, queue = t:simulator(), t:event_pool():queue()
queue:launch({ kind = "fill" })
for _ = 1, 66000 do
  queue:launch({ kind = "kernel" })
end
queue:finish()
t:equal({ #simulator:history(), simulator:counts().kernels_run }, { 65536, 66000 })
EOF
    run -0 on sim case.lua
}

@test "a repeated body starts from the defaults" {
    body "matrix = { api = { 'level-zero' } }," <<'EOF'
local simulator = t:simulator()
t:equal({ simulator:calls(), simulator:counts().submitted, simulator:clock() }, { 0, 0, 0 })
t:equal({ driver:devices(), simulator:hardware().tick }, { 2, 1000 })
simulator:hardware({ devices = 4, tick = 1 })
t:equal(driver:launch(driver:stream():native()):done(), true)
local pool = driver:call("zeEventPoolCreate", driver:context(0), 1, 1)
if t:made("event_pools") > 1 then
  driver:call("zeEventPoolDestroy", pool)
  print("the body was repeated")
end
simulator:set({ completion = 5, max_event_pools = 0 })
simulator:fail("create_event_pool", { times = 100 })
simulator:pause()
EOF
    run -0 on sim case.lua
    grep -q "the body was repeated" out/results.jsonl
}

@test "a reset, a broken stream and a shutdown leave nothing to complain of" {
    body <<'EOF'
local simulator = t:simulator()
local first, second = driver:stream():native(), driver:stream({ device = 1 }):native()
local early = driver:launch(first)
driver:reset(0)
t:equal(early:done(), true)
t:equal(driver:launch(driver:stream():native()):done(), true)
simulator:break_stream(second)
t:fails("driver", function() driver:launch(second) end)
simulator:shut_down()
EOF
    run -0 on sim case.lua
}

@test "a command can be asked about after a reset that the harness did not make" {
    needs_cuda
    body "matrix = { api = { 'cuda' } }," <<'LUA'
driver:set_current(0)
local stream = driver:call("cuStreamCreateWithPriority", 1, 0)
local command = driver:launch(stream)
driver:synchronize(stream)
driver:call("cuDevicePrimaryCtxReset", 0)
t:equal(command:done(), true)
local later = driver:stream():native()
local hold <close> = driver:hold(later)
t:equal({ driver:launch(later):done(), command:done() }, { false, true })
LUA
    run -0 on sim case.lua
    run -0 on system case.lua
}

@test "destroying the user's stream fails the case" {
    for driver in sim system; do
        body <<'EOF'
driver:call(p.api == "cuda" and "cuStreamDestroy" or "zeCommandListDestroy", driver:stream():native())
EOF
        run -1 on $driver case.lua
        says "the user's own stream has been destroyed"
    done
}

@test "misuse is an error that names the cause" {
    while IFS='|' read -r code message; do
        echo "$code" | body "matrix = { api = { 'level-zero' } },"
        run -1 on sim case.lua
        says "$message"
        [[ $(status_of case) == error ]]
    done <<'EOF'
t:simulator():set({ completon = 1 })|'completion'
t:simulator():set({ completion = -1 })|completion
t:simulator():hardware({ devices = 33 })|devices
t:simulator():command(1)|not among
t:event_pool():queue():send() t:simulator():set({ clock = 1 })|before the first command
t:simulator():fail("zeEventCraete")|'zeEventCreate'
t:simulator():hold_next() t:simulator():hold_next()|has not met its command
driver:call("zeEventDestory", 0)|'zeEventDestroy'
driver:call("zeEventDestroy", 1, 2)|takes 1 argument
driver:stream({ device = 2 })|device
driver:set_current(0)|only CUDA
local stream = driver:stream() stream:close() stream:native()|is closed
EOF
}

@test "a wait on work that nobody releases is a deadlock under the scheduler" {
    needs_scheduler
    body "explore = 5," <<'EOF'
local stream = driver:stream():native()
if t:size({ quick = 0, controlled = 1 }) == 1 then driver:hold(stream) end
driver:synchronize(stream)
EOF
    run -1 on sim case.lua
    says "deadlock"
}

@test "the scheduler finds a late completion, and replays it" {
    needs_scheduler
    body "explore = 50, matrix = { api = { 'level-zero' } }," <<'EOF'
t:equal(driver:launch(driver:stream():native()):done(), true, "with no wait")
EOF
    run -1 on sim case.lua
    run -1 poolproof replay "$(jq -r '.findings[0].replay // empty' out/results.jsonl)"
    says "with no wait"
}

@test "the scheduler finds calls that overlap" {
    needs_scheduler
    body "explore = 200, matrix = { api = { 'level-zero' } }," <<'EOF'
if t:size({ quick = 0, controlled = 1 }) == 0 then return end
local pool = driver:call("zeEventPoolCreate", driver:context(0), 1, 2)
local function use(index) driver:call("zeEventDestroy", driver:call("zeEventCreate", pool, index)) end
local other = t:spawn(use, 1)
use(0)
other:join()
driver:call("zeEventPoolDestroy", pool)
EOF
    run -1 on sim case.lua
    says "must be serialised"
}

@test "each launch knows its command, whichever threads launch at once" {
    body "explore = 20," <<'EOF'
local simulator, pool = t:simulator(), t:event_pool()
local shared = pool:queue()
local function work(kind)
  local event = shared:launch({ kind = kind })
  local later = pool:queue():send({ kind = kind, after = { event } })
  return { event:command(), later, kind }
end
local other = t:spawn(work, "fill")
local chains = { work("kernel"), other:join() }
t:equal(shared:launch({ kind = "barrier" }):command(), nil)
pool:close()
for _, chain in ipairs(chains) do
  local first, second = simulator:command(chain[1]), simulator:command(chain[2])
  t:equal({ first.kind, second.kind }, { chain[3], chain[3] })
  t:check(first.started < first.ended and first.ended < second.started)
  t:not_equal(first.stream, second.stream)
end
EOF
    run -0 on sim case.lua --strict
}

@test "a command starts when it waits for nothing, though it has yet to end" {
    body <<'EOF'
local simulator, pool = t:simulator(), t:event_pool()
local ordered, loose = pool:queue(), pool:queue({ order = "out" })
local pause = simulator:pause()
local numbers = { ordered:send(), ordered:send(), loose:send(), loose:send() }
for position, started in ipairs({ true, false, true, true }) do
  local command = simulator:command(numbers[position])
  t:equal({ command.started ~= nil, command.ended }, { started })
end
pause:release()
local last = ordered:send({ count = 70000 })
t:check(simulator:command(last).ended > simulator:command(last - 65535).ended)
t:equal((pcall(simulator.command, simulator, last - 65536)), false)
EOF
    run -0 on sim case.lua
}

@test "elapsed time follows a clock that is set, paced, advanced and wraps" {
    body "matrix = { bits = { 16, 32, 64 } }," <<'EOF'
local simulator = t:simulator()
t:equal(simulator:hardware({ clock_bits = p.bits, tick = 80 }).tick, 80)
simulator:set({ clock = -20, command_ticks = 7, completion = 100 })
local queue = t:event_pool():queue({ profiling = true })
local first = queue:launch()
first:wait()
local second = queue:launch()
simulator:advance(1000)
second:wait()
local ticks = simulator:command(second:command()).time - simulator:command(first:command()).time
t:check(ticks == 1007 or ticks == 1014, "with or without a barrier")
t:equal({ second:since(first), first:since(second) }, { 80 * ticks, -80 * ticks })
t:equal(simulator:clock(), simulator:command(second:command()).time)
if p.api == "level-zero" and p.bits == 16 then
  simulator:advance((1 << 16) - 1000)
  simulator:set({ command_ticks = 0 })
  local third = queue:launch()
  third:wait()
  t:equal(third:since(second), -80 * 1000, "all but a lap")
end
EOF
    run -0 on sim case.lua --strict
}

@test "the hardware can differ until the backend has seen it" {
    body "matrix = { devices = { 1, 5, 32 }, priorities = { 1, 16 } }," <<'EOF'
local simulator = t:simulator()
local hardware = simulator:hardware({ devices = p.devices, priorities = p.priorities })
t:equal({ hardware.devices, driver:devices() }, { p.devices, p.devices })
local last = p.devices - 1
local number = t:event_pool({ devices = p.devices }):queue({ device = last }):send()
t:equal(simulator:command(number).device, last)
if p.api == "cuda" then
  t:equal({ driver:priorities() }, { 0, 1 - p.priorities })
  local stream = driver:stream({ priority = -100 }):native()
  t:equal(driver:inspect_stream(stream).priority, 1 - p.priorities)
end
t:equal(simulator:hardware({ devices = 3 }).devices, p.devices, "once it has been seen")
EOF
    run -0 on sim case.lua --strict
}

@test "a Level Zero device can have one queue group, and an older driver" {
    body "matrix = { api = { 'level-zero' } }," <<'EOF'
t:simulator():hardware({ queue_groups = 1, old_version = 3 })
local stream = t:stream_registry():pick({ use = "transfer" })
t:equal(driver:inspect_stream(stream).in_order, false)
driver:launch(stream)
driver:synchronize(stream)
EOF
    run -0 on sim case.lua --strict
}
