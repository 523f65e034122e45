#!/usr/bin/env bats
# What docs/compatibility.md promises. The script `surface` says how released.txt is made.
load ../helpers

setup_file() {
    "$BATS_TEST_DIRNAME/surface" poolproof >"$BATS_FILE_TMPDIR/surface.txt"
}

@test "nothing that has been released is gone or changed" {
    run -0 env LC_ALL=C comm -23 "$BATS_TEST_DIRNAME/released.txt" "$BATS_FILE_TMPDIR/surface.txt"
    [ -z "$output" ]
}

@test "a plug-in of the first release works" {
    cc -shared -fPIC "$BATS_TEST_DIRNAME/first_plugin.c" -o first.so
    scenario first.lua <<'LUA'
pp.scenario("first", { needs = { "thread_pool.nested" }, run = function(t)
  t:check(not t:has("thread_pool.submit") and not t:has("event_pool"))
  t:equal(t:bound("thread_pool.queue_length"), 7)
  t:check(t:fails("invalid", t.thread_pool, t, { threads = 2 }).message:find("only one"))
  local visits = t:tally(3)
  t:thread_pool({ threads = 1 }):parallel_for(3, visits)
  visits:expect(1)
end })
LUA
    run -0 poolproof run --out out --backend ./first.so --set "excuse=only one" first.lua
}

@test "the Lua API has the names of its definitions" {
    cp "$BATS_FILE_TMPDIR/surface.txt" .
    run -0 poolproof run --out out "$BATS_TEST_DIRNAME/methods.lua"
    [[ $(status_of "exists[api=level-zero]") == pass ]]
}

@test "each method refuses one argument more than its definition has" {
    find "$SOURCE/harness" -path '*/definitions/*' -exec grep -hE '^function \w+:[^.]*$' {} + >signatures.txt
    api=level-zero
    [[ ! -e $BUILD/lib/poolproof/simulator/libcuda.so.1 ]] || api=cuda
    SURPLUS=$api run -1 poolproof run --out out --filter '*surplus*' "$BATS_TEST_DIRNAME/methods.lua"
    [ "$(status_of surplus | grep -c error)" -gt 100 ]
    # shellcheck disable=SC2016 # the variable is jq's
    run -0 jq -r 'select(.status and .status != "skip")
        | (.id | capture("\\.(?<name>\\w+) (?<words>takes at most \\d+)")) as $case
        | select(.findings[0].message // "" | contains("\($case.name)\u0027 \($case.words) ") | not) | .id' \
        out/results.jsonl
    [ -z "$output" ]
}

@test "each of the reference's headers compiles alone, as C and as C++" {
    for header in "$SOURCE"/reference/include/poolproof/*.h; do
        flags=(-pedantic -Wall -Wextra -Werror -fsyntax-only -I"$SOURCE/reference/include" -)
        cc -x c -std=c11 "${flags[@]}" <<<"#include <poolproof/${header##*/}>"
        c++ -x c++ -std=c++11 "${flags[@]}" <<<"#include <poolproof/${header##*/}>"
    done
}

@test "the reference's symbols all begin with its prefix" {
    nm -g --defined-only "$BUILD/lib/libpoolproof-reference.a" | awk 'NF == 3 { print $3 }' >symbols
    grep -qx pp_thread_pool_create symbols
    # Names with a dot or a leading underscore are the compiler's.
    run -1 grep -vE '^pp_|^_|\.' symbols
}
