#!/usr/bin/env bats
# The guides' commands give what the guides show. clean_checkout.bats runs the slow ones too.
load ../helpers

# follow GUIDE: in a folder that stands for a checkout that has been built.
follow() {
    mkdir -p checkout && ln -sfn "$BUILD" checkout/build
    (cd checkout && PATH=${PATH//"$BUILD/bin:"/} "$BATS_TEST_DIRNAME/follow" "$1" --quick)
}

@test "a nightly run" {
    follow "$SOURCE/docs/nightly.md"
}

@test "judging a library" {
    follow "$SOURCE/docs/judging.md"
}

@test "writing a scenario" {
    follow "$SOURCE/docs/scenarios.md"
}

@test "a guide that has drifted is noticed" {
    drifted() {
        printf '%s\n' '```console' "${@:2}" '```' >guide.md
        run -1 follow "$PWD/guide.md"
        says "$1"
    }
    drifted "no line is like: 3 passed, 0 failed" '$ echo 2 passed, 1 failed' '3 passed, 0 failed'
    drifted "the exit code is 1, which" '$ false' '$ true'
    drifted "the exit code is 1, which" '$ false'
    drifted "the exit code is 0, not 1" '$ true' '$ echo $?' 1
    drifted "there is no command" ...
}
