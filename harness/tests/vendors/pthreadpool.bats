#!/usr/bin/env bats
load vendors

@test "pthreadpool hangs after a failed thread start" {
    judge pthreadpool baseline.txt
    found "a thread that cannot start" "deadlock|timeout" pool.create.failure pthreadpool_create
}
