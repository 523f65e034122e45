# An object library, because nothing refers to the files that only add methods to `t`.
add_library(pp-lua OBJECT
  # State: what a run, a Lua state, a handle and an error are.
  current_run.c extension.c fields.c backend_error.c state_heap.c state.c handle.c key_order.c
  show.c
  # Mechanism: failing, calling the backend, declaring cases and crossing threads.
  failure.c written_arguments.c finalizers.c backend_call.c handle_life.c handle_value.c
  capability.c context.c matrix.c declaration.c coroutine.c source_file.c c_module.c
  state_pool.c
  parcel.c lost_writes.c body.c waitable.c
  # Policy: the methods of `t`, and the running of a file.
  checks.c spawn.c synchronizers.c index_tally.c recorder.c burn_and_steps.c resource_counts.c
  channel.c shared_log.c inject.c inconclusive.c counted_work.c script.c
  # An adapter's own API.
  own/scalar.c own/arguments.c own/methods.c own/options.c)
target_link_libraries(pp-lua PUBLIC
  poolproof-probe pp-contract pp-loader pp-text pp-trial PkgConfig::LUA m)
