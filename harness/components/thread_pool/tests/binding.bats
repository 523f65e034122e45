#!/usr/bin/env bats
# The Lua calls for thread pools: their answers to misuse and to a lacking library.
load ../../../tests/helpers

@test "a misspelt option is an error that names the right one" {
    body_gives error "denormal_as_zero" <<<'t:thread_pool({ denormals_as_zero = true })'
}

@test "a value of the wrong kind is an error" {
    body_gives error "threads" <<<'t:thread_pool({ threads = -1 })'
    body_gives error "t:thread_manager" <<<'t:thread_pool({ manager = t:counter() })'
    body_gives error "CPU numbers" <<<'t:set_cpus({ 1 << 40 })'
}

@test "a closed pool cannot be used" {
    body_gives error "this thread pool is closed" <<'LUA'
local pool = t:thread_pool({ threads = 2 })
pool:close()
pool:parallel_for(2, t:counter())
LUA
}

@test "a forked child's failure is the case's" {
    body_gives fail "in the child" <<<'t:fork(function() t:fail("in the child") end)'
    body_gives fail "in the child" <<<'t:fork(function() error("in the child") end)'
}

@test "the CPU time of other threads is seen" {
    body_gives pass "1 passed" <<'LUA'
local stop = t:gate()
t:spawn(function() repeat until stop:is_open() end)
local used = 0
repeat used = used + t:idle_cpu(0.01) until used > 0.005
stop:open()
LUA
}

@test "what a library lacks skips the case by name" {
    local lacking=(--backend pthreadpool)
    body_gives skip "thread_pool.submit" "${lacking[@]}" <<<'t:thread_pool():submit(t:counter())'
    body_gives skip "thread_pool.affinity" "${lacking[@]}" <<<'t:thread_pool({ affinity = "1" })'
}

@test "each part of the floating-point state is set apart from the others, on any thread" {
    body_gives pass "1 passed" <<'LUA'
local function check()
  local one, tiny, least = tonumber("1.0"), tonumber("0x1p-80"), tonumber("0x1p-1022")
  local denormal, before = least / 4, t:float_mode()
  for rounding, moved in pairs({ up = 1, down = -1, zero = -1, nearest = 0 }) do
    t:equal(t:set_float_state({ rounding = rounding }).rounding, rounding)
    t:equal({ one + tiny > one, one - tiny < one }, { moved > 0, moved < 0 }, rounding)
  end
  t:set_float_state({ rounding = "nearest" })
  for _, field in ipairs({ "flush_to_zero", "denormals_are_zero" }) do
    local state = t:set_float_state({ [field] = true })
    local result, product = string.pack("d", least / 4), denormal / tiny
    t:check(state[field] and t:float_mode() ~= before)
    t:set_float_state({ [field] = false })
    t:equal(string.unpack("d", result) == 0, state.flush_to_zero, field)
    t:equal(product == 0, state.denormals_are_zero, field)
  end
  local flags = t:set_float_state({ flags = { overflow = true, divide_by_zero = false } }).flags
  t:equal({ flags.overflow, flags.divide_by_zero, t:float_mode() }, { true, false, before })
  t:check(one / (one - one) > 0 and t:float_state().flags.divide_by_zero)
end
t:spawn(check):join()
check()
LUA
    body_gives error "'overflow'" <<<'t:set_float_state({ flags = { overflw = true } })'
}

@test "a forked child is not held up by what its parent's other threads were doing" {
    scenario fork.lua <<'LUA'
pp.scenario("fork", { needs = { "event_pool", "simulator" }, explore = 10, run = function(t)
  local pool, queue = t:thread_pool({ threads = 2 }), t:event_pool():queue()
  local entered, turn, pause = t:counter(), t:counter(), t:simulator():pause()
  local caller = t:spawn(function()
    pool:parallel_for(2, function() entered:add() turn:wait(3) end)
  end)
  t:spawn(function() queue:launch():wait() end)
  entered:wait(2)
  t:simulator():await_blocked()
  t:fork(function()
    t:equal(t:simulator():counts().blocked, 0)
    t:equal((pcall(caller.join, caller)), false)
    for _ = 1, 3 do
      turn:add()
      turn:wait(9, 0.001)
    end
    pool:close()
  end)
  turn:set(3)
  pause:release()
end })
LUA
    run poolproof run fork.lua --out out
    [[ $(status_of fork | sort -u | xargs) =~ ^(pass|pass skip|skip)$ && $status == 0 ]]
}

@test "a checksum knows a loop's indexes from any others" {
    body_gives pass "1 passed" <<'LUA'
local pool <close> = t:thread_pool({ threads = 3 })
for _, count in ipairs({ 0, 1, 2, 3, 1000, 5000001 }) do
  local visits = t:checksum()
  pool:parallel_for(count, visits)
  visits:expect(count)
  t:equal(visits:count(), count)
end
LUA
    local twice='local pool, visits = t:thread_pool(), t:checksum()
pool:parallel_for(5, visits) pool:parallel_for(5, t:steps(visits))'
    body_gives fail "10 indexes ran, expected 11" <<<"$twice visits:expect(11)"
    body_gives fail "not each of them once" <<<"$twice visits:expect(10)"
}
