#!/usr/bin/env bats
# Every command of the guides, from a checkout in which nothing has been built.
load ../helpers

@test "the guides work as written" {
    mkdir checkout && cd checkout
    tar -C "$SOURCE" --exclude='./build*' --exclude=./.tools --exclude=./.git -c . | tar -x
    for guide in judging scenarios nightly; do
        PATH=${PATH//"$BUILD/bin:"/} "$BATS_TEST_DIRNAME/follow" "docs/$guide.md"
    done
}
