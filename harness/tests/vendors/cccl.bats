#!/usr/bin/env bats
load vendors

@test "CCCL aborts when a stream cannot be created" {
    judge cccl baseline.txt
    found "a driver with no room is an error" crash stream.failure SIGABRT
}
