#!/usr/bin/env bats
# The suite respects the limits that a backend declares, and no others, and the verdict names them.
load ../helpers
load ../reports/checks

# limited STATUS HAS DECLARES ARGUMENT...
limited() {
    run "-$1" poolproof run --out out --seed 1 --strict --backend "$BUILD/tests/limited.so" \
        --set "has=$2" --set "declares=$3" "${@:4}"
}

@test "one caller at a time: threads take turns, and work that calls its pool is skipped" {
    local cases=(--no-explore --filter '*/tasks from several*' --filter '*/wait covers what*'
        --filter '*/tasks pass a blocked worker while*')
    limited 1 one_caller '' "${cases[@]}"
    limited 0 one_caller thread_pool.one_caller "${cases[@]}"
    same "$(status_of 'tasks from several') $(status_of 'wait covers what')" "pass skip"
    says "the backend declares that it takes one caller at a time"
}

@test "no default size" {
    local cases=(--no-explore --filter '*/the default size*' --filter '*/creation survives a failed*')
    limited 1 no_default_size '' "${cases[@]}"
    limited 0 no_default_size thread_pool.no_default_size "${cases[@]}"
    same "$(status_of 'threads=0') $(status_of 'threads=4') $(status_of whole)" "skip pass skip"
}

@test "draining that refuses new work" {
    local cases=(--no-explore --clause pool.destroy.drains --filter '*/lifetime/*')
    limited 1 drain_refuses '' "${cases[@]}"
    limited 0 drain_refuses thread_pool.drain_refuses "${cases[@]}"
    says "0 skipped"
}

@test "a wait that leaves out later tasks is not asked to cover them" {
    limited 0 '' thread_pool.wait_flushes --no-explore --filter '*/wait covers what*' \
        --filter '*/wait returns after*'
    same "$(status_of 'wait covers what') $(status_of 'wait returns after')" "skip pass"
}

@test "where loops do not nest, no generated loop starts inside one of another pool" {
    limited 0 flat '' --filter 'thread_pool/model/programs*'
}

@test "an event that send could not release is released again, and is no leak" {
    scenario send.lua <<'LUA'
pp.scenario("send", { needs = { "event_pool" }, matrix = { use = { "released", "chained" } },
  run = function(t, p)
    local queue = t:event_pool():queue()
    t:check(not t:try(queue.send, queue, { count = 3, events = p.use }))
  end })
LUA
    limited 0 refuses_a_release '' send.lua
}

@test "generated programs respect each limit" {
    limited 0 drain_refuses thread_pool.drain_refuses --filter 'thread_pool/model/programs[style=long]'
    limited 0 one_caller,no_default_size,ends \
        thread_pool.one_caller,thread_pool.no_default_size,ends_on_no_memory,ends_on_no_thread \
        --filter 'thread_pool/model/programs*'
    says "3 passed"
}

@test "a failed start from a manager may end the process" {
    limited 1 ends ends_on_no_memory --filter '*/a null handle*=2]'
    limited 0 ends ends_on_no_thread --filter '*/a null handle*=2]'
}

@test "a library that reads its mask as it loads is loaded under a narrow one" {
    [ "$(nproc)" -gt 1 ] || skip "needs two processors"
    limited 0 early_mask '' --filter '*/the default size fits*'
    says "3 passed"
    limited 1 ignores_mask '' --filter '*/the default size fits*'
    same "$(status_of whole) $(status_of first)" "pass warn"
    run -1 poolproof replay "$(grep -m1 -oP 'poolproof replay \K\S+' <<<"$output")"
    says "expected at most 1"
}

@test "a child that is forked during a lone caller's call is skipped, and does not hang" {
    scenario fork.lua <<'LUA'
pp.scenario("fork", { run = function(t)
  local pool, begun, release = t:thread_pool({ threads = 1 }), t:counter(), t:gate()
  t:spawn(function() pool:parallel_for(1, t:steps(begun, release)) end)
  begun:wait(1)
  t:fork(function() pool:wait() end)
end })
LUA
    limited 2 '' thread_pool.one_caller fork.lua
    same "$(status_of fork)" skip
}

@test "every report names the limits beside the verdict" {
    local verdict
    verdict="conformant with 2 declared limits (partial): meets 1 of $(pool_clauses) clauses;"
    verdict+=" by design it ends the process when an allocation fails, takes one caller at a time"
    limited 0 '' thread_pool.one_caller,ends_on_no_memory --filter '*/a pool keeps its size*'
    says "$verdict"
    same "$(xpath 'string(//property[@name="verdict.thread_pool"]/@value)')" "$verdict"
    grep -qF "$verdict" out/report.html
    same "$(jq -c 'select(.type == "run").backend.designs' out/results.jsonl)" \
        '["ends_on_no_memory","thread_pool.one_caller"]'
    run -0 poolproof report out --out merged
    says "$verdict"
}

@test "an unknown design is refused" {
    limited 2 '' thread_pool.one_call
    says "unknown design 'thread_pool.one_call'; did you mean 'thread_pool.one_caller'?"
}
