return {
  {
    id = "stream.place",
    level = "must",
    needs = { "stream_pool" },
    text = "A picked stream is live and belongs to the requested device or green context. The host "
      .. "place follows the calling thread's current device.",
  },
  {
    id = "stream.caller",
    level = "must",
    needs = { "stream_pool" },
    text = "No call changes the caller's current device or context, even when it fails. A caller "
      .. "that had none may be left with device 0's, as the CUDA runtime leaves it.",
  },
  {
    id = "stream.lazy",
    level = "must",
    needs = { "stream_pool", "stream_pool.lazy" },
    text = "No stream is created before the first pick, and a pick creates at most one.",
  },
  {
    id = "stream.rotation",
    level = "must",
    needs = { "stream_pool", "stream_pool.rotation" },
    text = "A pool of N gives N distinct streams and then repeats them in that order, past the "
      .. "wrap of its counter too, whatever is picked from other pools.",
  },
  {
    id = "stream.bounded",
    level = "must",
    needs = { "stream_pool" },
    text = "Live streams do not grow with the number of picks, returned loans, threads or "
      .. "registries that have come and gone.",
  },
  {
    id = "stream.concurrent",
    level = "must",
    needs = { "stream_pool" },
    text = "Racing first picks on a pool of N get valid streams and create at most N. If the pool "
      .. "rotates, they spread evenly.",
  },
  {
    id = "stream.kinds",
    level = "must",
    needs = { "stream_pool" },
    text = "As far as the library offers them: a device's compute and transfer pools are disjoint, "
      .. "and a stream's flags and priority are as requested.",
  },
  {
    id = "stream.registry",
    level = "must",
    needs = { "stream_pool", "stream_pool.registry" },
    text = "Registries share no streams. Copies of one handle share all, until the last copy goes.",
  },
  {
    id = "stream.borrowed",
    level = "must",
    needs = { "stream_pool" },
    text = "As far as the library offers them: releasing a borrowed handle leaves the registry "
      .. "usable, and a user's own stream is never destroyed, replaced or given to others.",
  },
  {
    id = "stream.exclusive",
    level = "must",
    needs = { "stream_pool", "stream_pool.lend" },
    text = "A lent stream is not lent or picked again until it is returned, and is never lent once "
      .. "it is broken.",
  },
  {
    id = "stream.reset",
    level = "must",
    needs = { "stream_pool" },
    text = "After a device reset, a new registry gives working streams for a whole rotation. Other "
      .. "devices are untouched.",
  },
  {
    id = "stream.reset.held",
    level = "should",
    needs = { "stream_pool" },
    text = "A registry that outlives a reset, of which nobody told it, passes no dead handle to "
      .. "the driver or to its caller, even when handle values are reused.",
  },
  {
    id = "stream.failure",
    level = "must",
    needs = { "stream_pool" },
    text = "A size of 0, a device that does not exist and a failed allocation or driver call are "
      .. "errors that leak nothing, and a retry works.",
  },
  {
    id = "stream.teardown",
    level = "must",
    needs = { "stream_pool" },
    text = "Each owned stream is destroyed once, before its context. Its pending work completes: "
      .. "before destroy returns, if the library says that it drains.",
  },
  {
    id = "stream.late",
    level = "should",
    needs = { "stream_pool" },
    text = "Teardown after the driver has shut down neither crashes, hangs nor gives an error.",
  },
}
