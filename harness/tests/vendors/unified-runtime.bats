#!/usr/bin/env bats
load vendors

GROWTH="event_pools plateau under a steady load[api=level-zero,events=none,order=in]"

@test "Unified Runtime v1's event pools grow when launches have no output event" {
    judge unified-runtime baseline-v1.txt --set adapter=v1
    found "$GROWTH" leak event.slabs
    found "event_pool/order/" check event.finish
}

@test "those of v2 do not, but its barrier lets commands past" {
    judge unified-runtime baseline-v2.txt --set adapter=v2
    [[ $(status_of "$GROWTH") == pass ]]
    found "a barrier divides an out-of-order queue" check event.order
}

@test "an adapter that does not exist is refused" {
    need unified-runtime
    run -2 poolproof run --backend unified-runtime --set adapter=v3 --out out
    says "must be v1 or v2"
}
