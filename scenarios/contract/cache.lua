return {
  {
    id = "cache.key",
    level = "must",
    needs = { "cache", "cache.key" },
    text = "Requests that differ in any field or any byte (the last weight, the bias, the device) "
      .. "never share an entry, even when their hashes collide.",
  },
  {
    id = "cache.key.address",
    level = "must",
    needs = { "cache", "cache.key.address" },
    text = "New contents at an old address are a new request.",
  },
  {
    id = "cache.hit",
    level = "must",
    needs = { "cache" },
    text = "While its entry is resident and in scope, an equal request is not built again, "
      .. "whatever its addresses, its padding bytes or the input that it is for.",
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
  },
  {
    id = "cache.once",
    level = "must",
    needs = { "cache", "cache.shared", "cache.once" },
    text = "Racing misses on one key build once, and all the waiters wake. Other keys are not held "
      .. "up meanwhile.",
  },
  {
    id = "cache.thread",
    level = "must",
    needs = { "cache", "cache.thread" },
    text = "In thread scope no entry is shared. A thread's entries are released when it exits or "
      .. "when the cache is destroyed, whichever is first.",
  },
  {
    id = "cache.bounded",
    level = "must",
    needs = { "cache", "cache.bounded" },
    text = "Unpinned entries stay within the budget, over any number of keys and threads, and the "
      .. "cache's own memory does not grow with them.",
  },
  {
    id = "cache.pinned",
    level = "must",
    needs = { "cache" },
    text = "A held entry survives eviction, clear, invalidation and release by others.",
  },
  {
    id = "cache.padding",
    level = "must",
    needs = { "cache" },
    text = "A table that is served or held points to live zeros, enough for all its channels, "
      .. "whatever other sizes have been asked for.",
  },
  {
    id = "cache.failure",
    level = "must",
    needs = { "cache" },
    text = "A failed build or allocation is an error that leaves no entry, and can be retried. "
      .. "Each waiter gets the error or builds again.",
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
    id = "cache.teardown",
    level = "must",
    needs = { "cache" },
    text = "Each built value is released once, before what it depends on and no later than the "
      .. "cache's destruction, which leaves nothing behind and other caches alone.",
  },
}
