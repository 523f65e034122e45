# An object library, because nothing refers to the files that only add methods to `t`.
add_library(pp-lua OBJECT
  body.c call.c capability.c checks.c context.c coroutine.c declaration.c extension.c failure.c
  fields.c handle.c handle_value.c level.c matrix.c order.c parcel.c recorder.c resources.c script.c
  show.c signals.c snapshot.c source.c spawn.c state.c tally.c work.c)
target_link_libraries(pp-lua PUBLIC
  poolproof-probe pp-contract pp-loader pp-text pp-trial PkgConfig::LUA m)
