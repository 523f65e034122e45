#!/usr/bin/env bats
load vendors

@test "oneTBB hangs after a failed thread start, and its cache after a failed build" {
    judge tbb baseline.txt
    found "a thread that cannot start" "deadlock|timeout" pool.create.failure finalize
    found "a failed build is an error" "deadlock|timeout" cache.failure
}
