#!/usr/bin/env bats
load ../helpers
load ../reports/checks

refused() {
    local expected=$1
    shift
    run -2 poolproof "$@"
    says "$expected"
}

@test "help and version" {
    run -0 poolproof --version
    [[ $output =~ ^poolproof\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    run -0 poolproof --help
    for command in run list replay explore report info; do
        says "  $command "
        poolproof "$command" --help | grep -qi "usage: poolproof $command"
    done
    run -2 poolproof
}

@test "every option is documented" {
    for command in run list replay report info; do
        for option in $(poolproof "$command" --help | grep -o -- '--[a-z-]*'); do
            grep -q -- "\`$option" "$SOURCE/docs/command-line.md" || same "$option" documented
        done
    done
}

@test "a mistake on the command line is named" {
    refused "the nearest is 'run'" rnu
    refused "the nearest is --strict" run --strcit
    refused "no option --str;" run --str
    refused "no option --gdb" run --gdb
    refused "--seed needs a value" run --seed
    refused "--seed takes a whole number" run --seed -1
    refused "--seed takes a whole number" run --seed 99999999999999999999
    refused "-j or --jobs takes" run -j0
    refused "--repeat takes" run --repeat 2x
    refused "--timeout takes seconds" run --timeout nan
    refused "--duration takes seconds" run --duration 1,5
    refused "--shard takes I/N" run --shard 0/4
    refused "--shard takes I/N" run --shard 5/4
    refused "--driver takes sim or system" run --driver simulator
    refused "--profile takes quick or nightly" run --profile slow
    refused "--set takes KEY=VALUE" run --set adapter
    refused "not an empty word" run --out ''
    refused "usage: poolproof replay TOKEN" replay
    refused "needs --out" report somewhere
    [[ ! -e reports ]]
}

@test "reports go to reports/latest, or to the last --out" {
    trivial a.lua 1
    run -0 poolproof run a.lua
    agrees reports/latest
    run -0 poolproof run --out first a.lua --out=deep/er/second
    agrees deep/er/second
    [[ ! -e first ]]
}

@test "a backend that cannot be used is a set-up error" {
    trivial a.lua 1
    echo text >text.so
    refused "the nearest is 'reference'" run a.lua --backend referenec
    refused "no backend is named 'reference.instrumented'" run a.lua --backend reference.instrumented
    refused "No such file" run a.lua --backend missing.so
    refused "ELF" run a.lua --backend text.so
    refused "version" run a.lua --backend "$BUILD/tests/unruly-plain.so" --set open=too-new
    refused "SIGABRT" run a.lua --backend "$BUILD/tests/unruly-plain.so" --set open=aborting
    refused "exited with status 0" run a.lua --backend "$BUILD/tests/unruly-plain.so" --set open=exiting
    refused "crashed as it loaded" run a.lua --backend "$BUILD/tests/unruly-crashing.so"
    refused "did not finish loading" run a.lua --backend "$BUILD/tests/unruly-hanging.so" --timeout 1
    refused "colour" run a.lua --set colour=red
}

@test "an --out that cannot be written is a set-up error" {
    trivial a.lua 1
    touch file
    refused "cannot write reports to file/out" run a.lua --out file/out
    refused "cannot write reports to /proc/out" run a.lua --out /proc/out
}

@test "--driver system with no GPU is a set-up error" {
    if [[ -e /dev/nvidiactl || -e /dev/dri || -e /dev/dxg ]]; then
        skip "this machine may have a GPU"
    fi
    trivial a.lua 1
    refused "found no GPU" run a.lua --driver system
    says "cuda: "
    says "level-zero: "
}

@test "list and info say what is installed" {
    run -0 poolproof list --backends
    says reference
    never_says instrumented
    run -0 poolproof list --clauses
    says $'cache.retains\tSHOULD\t'
    run -0 poolproof info
    says "offers: thread_pool"
    says "  system:"
    says "simulator"
    says "Topology: packages"
    run -0 poolproof info --backend "$BUILD/tests/unruly-plain.so"
    says "unruly <1&2>"
    run -2 poolproof info --backend "$BUILD/tests/unruly-crashing.so"
    says unusable
}

@test "a list that cannot be written is an error" {
    run -3 bash -c 'poolproof list >/dev/full'
    says "No space left"
}

@test "the program finds its parts through a symbolic link" {
    ln -s "$BUILD/bin/poolproof" link
    run -0 ./link list --filter 'cache/*'
}
