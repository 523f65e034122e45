#!/usr/bin/env bats
# Thread keys that cannot be made or set.
load one_step

# with CALL FIELDS: a pool is made after that call, in a scenario with those fields.
with() {
    scenario keys.lua <<<"pp.scenario('keys', { $2 run = function(t) $1 t:thread_pool({ threads = 1 }) end })"
    poolproof run keys.lua --out out --backend ./step.so
}

@test "a key can be made unless a scenario has used them up" {
    backend c <<<'pthread_key_t key; CHECK(!pthread_key_create(&key, NULL)); pthread_key_delete(key);'
    run -0 with "" ""
    run -1 with "t:use_up_thread_keys()" ""
}

@test "a sweep fails a key's first value only if a scenario lets it" {
    backend c <<'C'
pthread_key_t key;
free(malloc(1));
pthread_key_create(&key, NULL);
CHECK(!pthread_setspecific(key, &key));
pthread_key_delete(key);
C
    run -0 with "" "sweep = { 'malloc' },"
    run -1 with "t:let_thread_keys_fail()" "sweep = { 'malloc' },"
    says pthread_setspecific
}
