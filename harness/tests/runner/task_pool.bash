# shellcheck disable=SC2154 # helpers.bash and bats set the variables

# task_pool [COMPILER_ARGUMENT...]: builds task_pool.c as pool.so.
task_pool() {
    cc -g -shared -fPIC -I"$SOURCE/harness/include" "$BATS_TEST_DIRNAME/task_pool.c" "$@" -o pool.so
}

# one_task FIELDS [STATEMENTS]: writes a.lua, whose case waits for a task to start.
one_task() {
    scenario a.lua <<END
pp.scenario("x", { covers = { "pool.submit.wakes" }, $1 run = function(t)
  ${2:-}
  local pool = t:thread_pool({ threads = 1 })
  local started = t:counter()
  pool:submit(started)
  started:wait(1)
  pool:close()
end })
END
}
