#!/usr/bin/env bats
# The template's own scenarios pass, and find what is put into its library.
load ../helpers

TEMPLATE=$SOURCE/harness/backends/template

@test "the template meets its own clauses" {
    run -0 poolproof run --strict --out out --backend "$BUILD/tests/template.so" "$TEMPLATE/scenarios"
    says "tiny         conformant: meets 2 of 2 clauses"
}

@test "a cancel that leaks breaks the template's clause" {
    cp "$TEMPLATE"/*.[ch] .
    sed -i '/pool->first = next->next;/{n;d}' tiny_pool.c
    cc -g -shared -fPIC -I "$SOURCE/harness/include" ./*.c -o leaky.so
    run -1 poolproof run --out out --seed 1 --no-shrink --backend ./leaky.so "$TEMPLATE/scenarios"
    says "leaked"
    says "tiny         not conformant: meets 1 of 2 clauses; breaks MUST tiny.cancel"
}
