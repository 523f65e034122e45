return {
  title = "Event pool",
  { id = "event.bounded", level = "must", needs = { "event_pool" },
    text = "Live driver events stay within the work in flight plus a declared slack, with no "
      .. "output event kept and no finish, on in-order and out-of-order queues, for every kind of "
      .. "command. A command on a profiling queue may have three. An output event that is kept "
      .. "counts as in flight, but its wait list does not once its command has ended. "
      .. "`event.reuse` allows for the events of a load that repeats.",
    reports = {
      "https://github.com/CHIP-SPV/chipStar/pull/449",
      "https://github.com/intel/llvm/pull/19827",
      "https://github.com/iree-org/iree/pull/14825",
    } },
  { id = "event.slabs", level = "must", needs = { "event_pool" },
    text = "Under a steady load the driver's event pools stop growing, and so does host memory.",
    reports = { "https://github.com/oneapi-src/unified-runtime/pull/1549" } },
  { id = "event.reuse", level = "should", needs = { "event_pool" },
    text = "A load that repeats itself creates no driver event or event pool after its first few "
      .. "rounds, however many events its steps hold and however they differ. The events that are "
      .. "kept for it do not count against the slack." },
  { id = "event.slabs.shrink", level = "should", needs = { "event_pool" },
    text = "Once a burst has finished, its events are released and lighter work has followed, "
      .. "most of the driver's events and event pools are given back. For a pool's first two "
      .. "bursts, 100 launches and a finish on the burst's queue are enough lighter work.",
    reports = { "https://github.com/intel/llvm/pull/21340" } },
  { id = "event.stalled", level = "should", needs = { "event_pool" },
    text = "Stalled commands, however many, do not stop the reclaiming of the events of others, "
      .. "and a thread that waits for one holds up no call on another queue.",
    reports = { "https://github.com/CHIP-SPV/chipStar/issues/1258" } },
  { id = "event.exhaustion", level = "must", needs = { "event_pool" },
    text = "At the driver's limit a launch reclaims completed events, of whichever queue or kind, "
      .. "and tries again. With nothing to reclaim it waits or gives an error, and works again "
      .. "afterwards.",
    reports = { "https://github.com/intel/llvm/pull/7773" } },
  { id = "event.unique", level = "must", needs = { "event_pool" },
    text = "No driver event, and no slot of a driver's event pool, has two owners at once.",
    reports = {
      "https://github.com/AdaptiveCpp/AdaptiveCpp/pull/2179",
      "https://github.com/pytorch/pytorch/pull/138040",
    } },
  { id = "event.fresh", level = "must", needs = { "event_pool" },
    text = "A recycled event is incomplete until its new command ends, and carries no old "
      .. "timestamp. Elapsed time is the device's, from the end of one command to the end of the "
      .. "other, even if its clock wraps in between.",
    reports = { "https://github.com/ROCm/hrx-system/pull/57" } },
  { id = "event.pending", level = "must", needs = { "event_pool" },
    text = "An event that is held, pending or waited on is never reset, recycled or destroyed in "
      .. "a way that the driver forbids or a user can see.",
    reports = {
      "https://github.com/oneapi-src/unified-runtime/pull/2481",
      "https://github.com/oneapi-src/unified-runtime/pull/2524",
    } },
  { id = "event.order", level = "must", needs = { "event_pool" },
    text = "A command starts only after its whole wait list, from whichever queues, after an "
      .. "earlier barrier, and on an in-order queue after the command before it.",
    reports = { "https://github.com/oneapi-src/unified-runtime/pull/1749" } },
  { id = "event.kinds", level = "must", needs = { "event_pool" },
    text = "Reuse never mixes devices, contexts, visibility or profiling.",
    reports = { "https://github.com/NVIDIA/cuCascade/pull/189" } },
  { id = "event.concurrent", level = "must", needs = { "event_pool" },
    text = "Launches, waits, releases and reclaiming may race, on one queue or several. Calls that "
      .. "the driver wants serialised are.",
    reports = {
      "https://github.com/intel/llvm/pull/4677",
      "https://github.com/ml-explore/mlx/pull/2614",
    } },
  { id = "event.finish", level = "must", needs = { "event_pool" },
    text = "Finish returns only after all earlier work on the queue, for every caller, and may be "
      .. "repeated.",
    reports = {
      "https://github.com/intel/llvm/pull/6201",
      "https://github.com/llvm/llvm-project/pull/186379",
    } },
  { id = "event.outlives", level = "must", needs = { "event_pool" },
    text = "An event that the user holds stays valid after its queue is destroyed and the thread "
      .. "that launched it has exited; and, where that is declared, after its pool is.",
    reports = {
      "https://github.com/pytorch/pytorch/issues/143470",
      "https://github.com/pytorch/pytorch/pull/195485",
    } },
  { id = "event.failure", level = "must", needs = { "event_pool" },
    text = "A failed launch leaves its output untouched. After a failed creation, launch, wait or "
      .. "finish nothing is leaked, no pending command counts as ended, and the queue can be used "
      .. "and destroyed.",
    reports = { "https://github.com/llvm/llvm-project/pull/186927" } },
  { id = "event.caller", level = "should", needs = { "event_pool" },
    text = "CUDA: no call changes the caller's current context, even when it fails. A caller that "
      .. "had none may be left with one." },
  { id = "event.capture", level = "must", needs = { "event_pool" },
    text = "CUDA: a launch, a query, a release or the reclaiming of events neither breaks nor adds "
      .. "to the capture of another stream, on this thread or another, and leaves the thread's "
      .. "capture mode as it was. It may give an error instead.",
    reports = { "https://github.com/pytorch/pytorch/pull/104487" } },
  { id = "event.capture.waits", level = "should", needs = { "event_pool" },
    text = "CUDA: nor does a wait, a finish, or creating or destroying a queue or a pool break "
      .. "one.",
    reports = { "https://github.com/aws/aws-ofi-nccl/pull/1342" } },
  { id = "event.cost", level = "should", needs = { "event_pool" },
    text = "The driver calls that one launch makes do not grow with the backlog.",
    reports = { "https://github.com/oneapi-src/unified-runtime/pull/1298" } },
  { id = "event.teardown", level = "must", needs = { "event_pool" },
    text = "Pending work completes, events go before their driver pools and those before the "
      .. "context, and nothing is left. Nothing is destroyed under its work because a wait for "
      .. "that work failed.",
    reports = { "https://github.com/intel/llvm/pull/2838" } },
  { id = "event.late", level = "should", needs = { "event_pool" },
    text = "Teardown after a device reset or the driver's shutdown succeeds, and passes the driver "
      .. "no dead handle. On Level Zero a hang counts as a reset, and every other call returns too "
      .. "once the device is lost.",
    reports = { "https://github.com/MrNeRF/LichtFeld-Studio/pull/1632" } },
}
