#!/usr/bin/env bats
# An adapter's own methods and options, as scenarios and models use them.
load gadgets

@test "values, options and names reach the adapter and come back" {
    gadgets pass '' <<'LUA'
t:equal({ t:gadget_echo(true, 1 << 60, 0.5, "a\0b") }, { true, 1 << 60, 0.5, "a\0b" })
t:equal({ t:gadget_echo(false, 2.0, 3) }, { false, 2, 3.0 })
t:equal(select(4, t:gadget_echo(false, 0, 0, "")), "")
local named = t:thread_pool({ threads = 1, gadget_label = "first" })
t:equal({ named:gadget_label(), t:thread_pool({ gadget_like = named }):gadget_label(),
  t:thread_pool():gadget_label() }, { "first", "first", "" })
t:equal(t:spawn(function() return named:gadget_label() end):join(), "first")
t:check(t:has("gadget.fifo") and t:has("gadget.label") and t:has("gadget.on_destroy"))
t:check(not t:has("gadget.lifo") and not t:has("gadget.resize") and not t:has("other.thing"))
t:equal({ t:bound("gadget.depth"), t:bound("other.depth") }, { 7 })
t:equal(t:fails("busy", t.gadget_refuse, t, print).message,
  "gadget_refuse returned the error 'busy': not today")
LUA
}

@test "tasks, bodies and callbacks run, on any thread" {
    gadgets pass '' '' 'explore = 10, sweep = { "malloc", "thread_start" },' <<'LUA'
local visits, ran = t:tally(3), t:counter()
t:gadget_each(3, visits)
t:gadget_each(3, function(index) visits:add(index) end)
visits:expect(2)
pool:gadget_defer(function() ran:add() end):redeem()
pool:gadget_defer(ran):close()
t:equal(ran:get(), 1)
t:gadget_set_hook(function(times, text) return text:rep(times) .. pool:gadget_label() end)
t:equal(t:gadget_ask_hook(2, "ab"), "abab")
t:gadget_set_hook(nil)
LUA
}

@test "objects close before the one that gave them, and a method may close one" {
    gadgets pass '' <<'LUA'
local left = t:counter(-1)
local watched = t:thread_pool({ gadget_on_destroy = function(tickets) left:set(tickets) end })
local ticket = watched:gadget_defer(print)
t:equal({ watched:gadget_owns(ticket), pool:gadget_owns(ticket) }, { true, false })
watched:close()
t:equal(left:get(), 0)
pool:gadget_defer(print)
pool:gadget_drop()
LUA
    gadgets error 'this thread pool is closed' <<<'pool:gadget_drop() pool:gadget_label()'
    gadgets error 'this ticket is closed' <<<'local k = pool:gadget_defer(print) k:redeem() k:redeem()'
    gadgets error 'this ticket is closed' <<<'local k = pool:gadget_defer(print) k:close() pool:gadget_owns(k)'
}

@test "they are checked for leaks, swept and scheduled" {
    gadgets fail 'leaked 1 heap block' leaks <<<'pool:gadget_defer(print)'
    says 'defer (gadgets.c:'
    gadgets pass '' 'leaks on failure' <<<'pool:gadget_defer(print)'
    gadgets fail 'malloc point 3 (once): leaked' 'leaks on failure' 'sweep = { "malloc" },' \
        <<<'pool:gadget_defer(print)'
    local race='local before = t:gadget_add(0)
        local other = t:spawn(function() t:gadget_add(1) end)
        t:gadget_add(1) other:join() t:equal(t:gadget_add(0) - before, 2)'
    gadgets pass '' '' 'explore = 100,' <<<"$race"
    gadgets fail 'expected 2, got 1' races 'explore = 100,' <<<"$race"
}

@test "an adapter that breaks its word fails" {
    gadgets fail "a task of 'gadget_defer' ran twice" twice <<<'pool:gadget_defer(t:counter()):redeem()'
    gadgets fail "ran although 'gadget_refuse' refused it" runs <<<'t:try(t.gadget_refuse, t, print)'
    gadgets fail "ran after that had returned" late <<<'t:gadget_each(1, print) t:gadget_each(1, print)'
    gadgets fail "gadget_label gave no string" null <<<'pool:gadget_label()'
    gadgets error "own option 'lable', which it does not declare" asks </dev/null
}

@test "a wrong argument is the scenario's error" {
    while IFS='|' read -r code message; do
        gadgets error "$message" <<<"$code"
    done <<'CASES'
t:gadget_add("1")|argument 1 of 'gadget_add' must be of type integer, not "1"
t:gadget_add(1.5)|must be of type integer, not 1.5
t:gadget_add()|must be of type integer, not nil
t:gadget_add(1, 2)|'gadget_add' takes at most 1 argument
t.gadget_add(1)|call methods with ':'
pool:gadget_owns(pool)|must be of type ticket, not thread pool
pool:gadget_defer(7)|must be of type task, not 7
pool:gadget_lable()|did you mean 'gadget_label'?
t:thread_pool({ gadget_lable = "x" })|did you mean 'gadget_label'?
t:thread_pool({ gadget_label = 1 })|'gadget_label' must be of type string, not 1
t:thread_pool({ gadget_label = "x", thread = 1 })|did you mean 'threads'?
t:has("gadget.fifi")|did you mean 'gadget.fifo'?
t:bound("gadget.dept")|did you mean 'gadget.depth'?
t:has("thread_pol.submit")|did you mean 'thread_pool.submit'?
t:has("thread_pool.resize")|unknown capability
t:gadget_set_hook(function() end) t:gadget_ask_hook(1, "")|must return a value of type string, not nil
CASES
}

@test "what a backend lacks is skipped, and what it never heard of is an error" {
    gadgets skip 'gadget.resize' <<<'pool:gadget_resize(2)'
    gadgets skip 'gadget.lifo' '' 'needs = { "gadget.lifo" },' </dev/null
    gadgets error "did you mean 'gadget.lifo'?" '' 'needs = { "gadget.lif" },' </dev/null
    run poolproof run case.lua --out out
    [ "$(status_of case)" = skip ]
    run -0 poolproof info --backend "$GADGETS"
    [[ $output == *offers:*gadget.echo*lacks:*gadget.resize* ]]
}

# model NEED: draws calls of gadget_add on several threads.
model() {
    scenario m.lua <<LUA
pp.model("sums", {
  programs = { long = 0, races = 30 },
  setup = { run = function(t) return { before = t:gadget_add(0), added = t:counter() } end },
  operations = {
    add = {
      needs = { "$1" },
      draw = function(d) return { amount = d:count(1, d:bound("gadget.depth")) } end,
      run = function(t, a, w) t:gadget_add(a.amount) w.added:add(a.amount) end,
    },
    resize = { needs = { "gadget.resize" }, run = function(t) t:fail() end },
  },
  finish = function(t, w) t:equal(t:gadget_add(0) - w.before, w.added:get()) end,
})
LUA
}

@test "a model draws them" {
    model gadget.add
    run -0 poolproof run m.lua --out out --seed 1 --backend "$GADGETS"
    run -1 poolproof run m.lua --out out --seed 1 --backend "$GADGETS" --set fault=races
    says "m:add({ amount = 1 })"
    model gadget.ad
    run -1 poolproof run m.lua --out out --backend "$GADGETS"
    says "unknown capability 'gadget.ad'"
}
