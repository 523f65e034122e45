#!/usr/bin/env bats
# The folder that scripts/pack makes, used from another place with no environment.
load ../helpers

setup_file() {
    POOLPROOF_BUILD=$BUILD "$SOURCE/scripts/pack" "$BATS_FILE_TMPDIR/packed"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$BATS_FILE_TMPDIR/packed" "the pack"
    scenario maps.lua <<'EOF'
pp.scenario("maps", { needs = { "driver" }, run = function(t)
  t:driver():stream()
  for library in assert(io.open("/proc/self/maps")):read("a"):gmatch("/[^\n]*%.so[^\n]*") do
    print(library)
  end
end })
EOF
}

# bare PROGRAM ARGUMENT...: the machine's only GPU is the pack's simulated Level Zero one.
bare() {
    env -i PATH=/usr/bin:/bin \
        ZE_ENABLE_ALT_DRIVERS="$PWD/the pack/lib/poolproof/simulator/libze_simulator.so" \
        "$PWD/the pack/$1" "${@:2}"
}

libraries_from_outside() {
    bare poolproof run maps.lua --out maps >/dev/null
    jq -r 'select(.status) | .. | strings' maps/results.jsonl | grep '^/.*\.so' |
        grep -v 'the pack' | sed 's|.*/||; s/\.so.*//' | sort -u | xargs
}

@test "it runs the device cases on the system's driver, with only the machine's run-times" {
    run -0 bare run --tag teardown --no-explore
    says "driver system"
    says "PASS stream_pool/"
    never_says "thread_pool/"
    [[ -s reports/latest/junit.xml ]]
    [[ $(libraries_from_outside) =~ ^ld-linux[^\ ]*\ libc\ libgcc_s\ libm\ libstdc\+\+$ ]]
}

@test "where the machine's run-times will not do, it uses its own, wherever it is moved" {
    loader=/absent/$(basename "$(<"the pack/lib/run-time/loader.txt")")
    echo "$loader" >"the pack/lib/run-time/loader.txt"
    patchelf --set-interpreter "$loader" "the pack/bin/poolproof"
    run -0 bare run --filter 'driver/streams/*'
    mkdir elsewhere && mv "the pack" maps.lua elsewhere && cd elsewhere
    run -0 bare run --filter 'driver/streams/*'
    [[ $(libraries_from_outside) == "" ]]
    grep -q 'the pack/lib/run-time/libc.so' maps/results.jsonl
}

@test "it packs into no folder that is in use" {
    run -2 env POOLPROOF_BUILD="$BUILD" "$SOURCE/scripts/pack" "the pack"
    says "is not empty"
}
