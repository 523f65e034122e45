return {
  title = "Stream pool",
  {
    id = "stream.place",
    level = "must",
    needs = { "stream_pool" },
    text = "A picked stream is live and belongs to the requested device or green context. The host "
      .. "place follows the calling thread's current device.",
    reports = {
      "https://github.com/cupy/cupy/issues/3980",
      "https://github.com/intel/llvm/pull/5197",
      "https://github.com/llnl/camp/pull/125",
    },
  },
  {
    id = "stream.caller",
    level = "must",
    needs = { "stream_pool" },
    text = "No call changes the caller's current device or context, even when it fails. A caller "
      .. "that had none may be left with device 0's, or with that of a device that it had earlier, "
      .. "as the CUDA runtime leaves it.",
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
    reports = {
      "https://github.com/NVIDIA/cuvs/pull/2035",
      "https://github.com/pytorch/pytorch/pull/188252",
    },
  },
  {
    id = "stream.bounded",
    level = "must",
    needs = { "stream_pool" },
    text = "Live streams do not grow with the number of picks, returned loans, threads or "
      .. "registries that have come and gone.",
    reports = { "https://github.com/NVIDIA/nvbench/issues/437" },
  },
  {
    id = "stream.concurrent",
    level = "must",
    needs = { "stream_pool" },
    text = "Racing first picks on a pool of N get valid streams and create at most N. If the pool "
      .. "rotates, they spread evenly.",
    reports = {
      "https://github.com/NVIDIA/cuvs/pull/2035",
      "https://github.com/llnl/camp/pull/125",
    },
  },
  {
    id = "stream.kinds",
    level = "must",
    needs = { "stream_pool" },
    text = "As far as the library offers them: a device's compute and transfer pools are disjoint, "
      .. "and a stream's flags and priority are as requested.",
    reports = {
      "https://github.com/intel/llvm/pull/6354",
      "https://github.com/oneapi-src/unified-runtime/pull/1483",
      "https://github.com/pmodels/yaksa/issues/31",
      "https://github.com/pytorch/pytorch/pull/102739",
    },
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
    reports = { "https://github.com/pytorch/pytorch/pull/185836" },
  },
  {
    id = "stream.capture",
    level = "must",
    needs = { "stream_pool" },
    text = "CUDA: a pick, a loan or its return neither breaks nor adds to a stream capture that is "
      .. "under way, on this thread or another, and leaves the thread's capture mode as it was. It "
      .. "may give an error instead.",
  },
  {
    id = "stream.capture.lifetime",
    level = "should",
    needs = { "stream_pool" },
    text = "CUDA: nor does creating or destroying a registry break one. A stream that is given "
      .. "back while it is being captured is not lent to another thread until the capture has "
      .. "ended.",
  },
  {
    id = "stream.reset",
    level = "must",
    needs = { "stream_pool" },
    text = "After a device reset, a new registry gives working streams for a whole rotation. Other "
      .. "devices are untouched.",
    reports = { "https://github.com/NVIDIA/cccl/pull/8905" },
  },
  {
    id = "stream.reset.held",
    level = "should",
    needs = { "stream_pool" },
    text = "A registry that outlives a reset, of which nobody told it, passes no dead handle to "
      .. "the driver or to its caller, even when handle values are reused. On Level Zero a hang "
      .. "counts as a reset. The streams of other devices live on. It may give errors, unless the "
      .. "library says that it recovers and the device is back.",
    reports = {
      "https://github.com/Cytnx-dev/Cytnx/issues/1161",
      "https://github.com/DigitalHolography/Holovibes/pull/113",
      "https://github.com/openucx/ucx/pull/10852",
    },
  },
  {
    id = "stream.failure",
    level = "must",
    needs = { "stream_pool" },
    text = "A size of 0, a device that does not exist and a failed allocation or driver call are "
      .. "errors that leak nothing, and a retry works.",
    reports = { "https://github.com/NVIDIA/stdexec/pull/2236" },
  },
  {
    id = "stream.teardown",
    level = "must",
    needs = { "stream_pool" },
    text = "Each owned stream is destroyed once, before its context. Its pending work completes: "
      .. "before destroy returns, if the library says that it drains and the driver lets it wait. "
      .. "After one refused wait it tries again or gives the error. A Level Zero list that is not "
      .. "waited for is kept, and destroyed later: at the latest when the next registry has been "
      .. "used on that device and destroyed.",
    reports = {
      "https://github.com/NVIDIA/TransformerEngine/pull/1979",
      "https://github.com/NVIDIA/cccl/pull/8919",
      "https://github.com/rapidsai/rmm/pull/608",
    },
  },
  {
    id = "stream.late",
    level = "should",
    needs = { "stream_pool" },
    text = "Teardown after the driver has shut down neither crashes, hangs nor gives an error.",
    reports = { "https://github.com/pytorch/pytorch/pull/15692" },
  },
}
