-- What the simulator claims of real drivers. These judge the driver, and not the backend.
local function clause(id, level, text)
  return { id = id, level = level, needs = { "driver" }, text = text }
end

return {
  title = "Drivers",
  clause(
    "driver.stream.place",
    "must",
    "A stream or command list belongs to the device and context that it was created for."
  ),
  clause(
    "driver.stream.order",
    "must",
    "A command does not run before a wait that precedes it on its stream is over, and has run when "
      .. "a host wait for the stream returns."
  ),
  clause(
    "driver.stream.attributes",
    "must",
    "CUDA: a stream keeps its flags and has an id of its own. Lower numbers are higher priorities, "
      .. "and one out of range is clamped."
  ),
  clause(
    "driver.stream.default",
    "must",
    "CUDA: a blocking stream waits for earlier work on the legacy default stream, and a "
      .. "non-blocking one does not."
  ),
  clause(
    "driver.context.current",
    "must",
    "CUDA: each thread has its own stack of current contexts. Creating a context pushes it, and "
      .. "retaining the primary context does not."
  ),
  clause(
    "driver.context.primary",
    "must",
    "CUDA: a device's primary context is counted, and lasts until its last release."
  ),
  clause(
    "driver.reset",
    "must",
    "CUDA: a reset leaves the primary context inactive until it is retained again, with the same "
      .. "handle. Earlier retains can still be released, and other devices are untouched."
  ),
  clause(
    "driver.reset.id",
    "should",
    "CUDA: the primary context has a new id after a reset, so a reset can be noticed without "
      .. "touching a dead handle."
  ),
  clause(
    "driver.green",
    "must",
    "CUDA: a green context's streams must be non-blocking, and belong to the context that it "
      .. "converts to."
  ),
  clause(
    "driver.event.record",
    "must",
    "CUDA: an event that was never recorded is complete. A wait is for the record that is current "
      .. "at the call, and recording across contexts is refused."
  ),
  clause(
    "driver.event.timing",
    "must",
    "CUDA: elapsed time needs completed records of two timed events, and is not negative."
  ),
  clause(
    "driver.destroy.pending",
    "must",
    "CUDA: a stream or event may be destroyed with work pending, and that work still runs."
  ),
  clause(
    "driver.capture",
    "must",
    "CUDA: captured work runs only when its graph is launched. A stream joins a capture by waiting "
      .. "for one of its events, and its work must be joined back before the end."
  ),
  clause(
    "driver.capture.conflicts",
    "must",
    "CUDA: in any mode, it breaks a capture to ask about its streams or events, to wait for its "
      .. "context, to make it wait for outside work, or to use the legacy stream while a blocking "
      .. "stream is in it."
  ),
  clause(
    "driver.capture.modes",
    "should",
    "CUDA: allocating, and asking about or waiting for any stream or recorded event, break a "
      .. "capture just where its mode and the thread's say so. Creating streams and events never "
      .. "does."
  ),
  clause(
    "driver.memory.ordered",
    "must",
    "CUDA: a stream-ordered allocation or free does not wait for the stream, and the memory serves "
      .. "the commands between the two."
  ),
  clause(
    "driver.event.state",
    "must",
    "Level Zero: an event is unsignalled when new, at a reused index too. It may be signalled "
      .. "twice, and stays signalled until it is reset. A wait on it can time out."
  ),
  clause(
    "driver.event.wait",
    "must",
    "Level Zero: a command starts only after its wait list, across command lists."
  ),
  clause(
    "driver.barrier",
    "must",
    "Level Zero: a barrier with no wait list follows all earlier commands of its list."
  ),
}
