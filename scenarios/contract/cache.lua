return {
  title = "Cache",
  {
    id = "cache.key",
    level = "must",
    needs = { "cache", "cache.key" },
    text = "Requests that differ in any field or any byte (the last weight, the bias, the device) "
      .. "never share an entry, even when their hashes collide.",
    reports = {
      "https://github.com/microsoft/onnxruntime/pull/26834",
      "https://github.com/microsoft/onnxruntime/pull/28678",
      "https://github.com/openvinotoolkit/openvino/pull/25625",
      "https://github.com/tensorflow/tensorflow/pull/58149",
      "https://github.com/tenstorrent/tt-metal/issues/45089",
    },
  },
  {
    id = "cache.key.address",
    level = "must",
    needs = { "cache", "cache.key.address" },
    text = "New contents at an old address are a new request.",
    reports = { "https://github.com/CrispStrobe/CrispASR/pull/244" },
  },
  {
    id = "cache.hit",
    level = "must",
    needs = { "cache" },
    text = "While its entry is resident and in scope, an equal request is not built again, "
      .. "whatever its addresses, its padding bytes or the input that it is for.",
    reports = {
      "https://github.com/microsoft/onnxruntime/pull/28363",
      "https://github.com/pytorch/executorch/pull/16242",
      "https://github.com/pytorch/pytorch/pull/76436",
    },
  },
  {
    id = "cache.hit.cost",
    level = "should",
    needs = { "cache" },
    text = "A warm hit does about the same work however many caches its thread uses, entries are "
      .. "resident or pins are held, and takes no more locks for one size of key than for another.",
  },
  {
    id = "cache.retains",
    level = "should",
    needs = { "cache", "cache.bounded" },
    text = "An entry in constant use stays resident while the budget has ample room for it, "
      .. "however many entries have come and gone.",
  },
  {
    id = "cache.concurrent",
    level = "must",
    needs = { "cache" },
    text = "Parallel sessions get what an uncached build gives, and an entry never changes once it "
      .. "has been handed out.",
    reports = {
      "https://github.com/microsoft/onnxruntime/pull/26575",
      "https://github.com/pytorch/executorch/pull/19682",
    },
  },
  {
    id = "cache.once",
    level = "must",
    needs = { "cache", "cache.shared", "cache.once" },
    text = "Racing misses on one key build once, and all the waiters wake. Other keys are not held "
      .. "up meanwhile.",
    reports = {
      "https://github.com/intel/llvm/pull/2131",
      "https://github.com/pytorch/pytorch/pull/68012",
    },
  },
  {
    id = "cache.thread",
    level = "must",
    needs = { "cache", "cache.thread" },
    text = "In thread scope no entry is shared. A thread's entries are released when it exits or "
      .. "when the cache is destroyed, whichever is first.",
    reports = { "https://github.com/cupy/cupy/issues/6355" },
  },
  {
    id = "cache.bounded",
    level = "must",
    needs = { "cache", "cache.bounded" },
    text = "Unpinned entries stay within the budget, over any number of keys and threads, and the "
      .. "cache's own memory does not grow with them. That holds too if a sandbox comes to forbid "
      .. "`membarrier`.",
    reports = { "https://github.com/pytorch/pytorch/issues/98688" },
  },
  {
    id = "cache.pinned",
    level = "must",
    needs = { "cache" },
    text = "A held entry survives eviction, clear, invalidation and release by others.",
    reports = { "https://github.com/pytorch/pytorch/pull/103939" },
  },
  {
    id = "cache.padding",
    level = "must",
    needs = { "cache" },
    text = "A table that is served or held points to live zeros, enough for all its channels, "
      .. "whatever other sizes have been asked for.",
    reports = { "https://github.com/microsoft/onnxruntime/pull/27215" },
  },
  {
    id = "cache.failure",
    level = "must",
    needs = { "cache" },
    text = "A failed build or allocation is an error that leaves no entry, and can be retried. "
      .. "Each waiter gets the error or builds again. A cache that can get no thread key works "
      .. "without one or gives an error.",
    reports = { "https://github.com/google/XNNPACK/issues/11165" },
  },
  {
    id = "cache.invalidate",
    level = "must",
    needs = { "cache", "cache.invalidate" },
    text = "Once a device has been invalidated, no thread is served an entry of that device whose "
      .. "build began earlier.",
  },
  {
    id = "cache.clear",
    level = "must",
    needs = { "cache", "cache.clear" },
    text = "After a clear, no thread is served an entry that was there before it.",
  },
  {
    id = "cache.removal.cost",
    level = "should",
    needs = { "cache" },
    text = "The work of evicting, clearing or invalidating an entry does not grow in step with the "
      .. "number of pins that are held, or ever were.",
  },
  {
    id = "cache.teardown",
    level = "must",
    needs = { "cache" },
    text = "Each built value is released once, before what it depends on and no later than the "
      .. "cache's destruction, which leaves nothing behind and other caches alone.",
    reports = {
      "https://github.com/intel/llvm/pull/20948",
      "https://github.com/uxlfoundation/oneDNN/pull/5340",
    },
  },
}
