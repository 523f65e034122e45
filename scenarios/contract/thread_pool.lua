-- What a thread pool promises.
return {
  {
    id = "pool.size",
    level = "must",
    needs = { "thread_pool" },
    text = "A pool of N runs one caller's work on at most N threads at once.",
  },
  {
    id = "pool.size.caller",
    level = "must",
    needs = { "thread_pool", "thread_pool.caller" },
    text = "The caller counts as one of the N threads: there are N-1 workers, and a pool of 1 "
      .. "starts none.",
  },
  {
    id = "pool.size.default",
    level = "should",
    needs = { "thread_pool" },
    text = "A size of 0 means a thread for each core that the process may use, within its "
      .. "affinity mask and its cgroup's quota.",
  },
  {
    id = "pool.for.once",
    level = "must",
    needs = { "thread_pool", "thread_pool.parallel_for" },
    text = "Each index of a loop runs exactly once, for any count: 0, 1, fewer than the threads, "
      .. "uneven or huge.",
  },
  {
    id = "pool.for.complete",
    level = "must",
    needs = { "thread_pool", "thread_pool.parallel_for" },
    text = "When a loop returns every index has finished, its writes are visible, and the "
      .. "caller's data is not touched again.",
  },
  {
    id = "pool.for.parallel",
    level = "must",
    needs = { "thread_pool", "thread_pool.parallel_for" },
    text = "Idle workers take part in a loop, whether they were spinning, asleep or just falling "
      .. "asleep.",
  },
  {
    id = "pool.for.concurrent",
    level = "must",
    needs = { "thread_pool", "thread_pool.parallel_for" },
    text = "Loops from several callers, of changing widths, all finish.",
  },
  {
    id = "pool.for.nested",
    level = "must",
    needs = { "thread_pool", "thread_pool.parallel_for", "thread_pool.nested" },
    text = "A loop inside a loop or a task finishes, even when every worker starts one.",
  },
  {
    id = "pool.submit.once",
    level = "must",
    needs = { "thread_pool", "thread_pool.submit" },
    text = "An accepted task runs exactly once, and a refused one never.",
  },
  {
    id = "pool.submit.wakes",
    level = "must",
    needs = { "thread_pool", "thread_pool.submit" },
    text = "A task that is given to a pool that is idle, or just going idle, starts.",
  },
  {
    id = "pool.submit.steals",
    level = "should",
    needs = { "thread_pool", "thread_pool.submit" },
    text = "A blocked worker does not strand tasks while another is idle.",
  },
  {
    id = "pool.submit.full",
    level = "must",
    needs = { "thread_pool", "thread_pool.submit" },
    text = "A full queue loses nothing: submit runs the task itself, blocks or refuses.",
  },
  {
    id = "pool.wait",
    level = "must",
    needs = { "thread_pool", "thread_pool.submit", "thread_pool.wait" },
    text = "Wait returns only after the queued and running tasks have ended, and it does return, "
      .. "for every waiter.",
  },
  {
    id = "pool.create.failure",
    level = "must",
    needs = { "thread_pool" },
    text = "If a thread start or an allocation fails, create returns promptly with an error or a "
      .. "smaller pool that works. It leaks nothing, and a retry works.",
  },
  {
    id = "pool.failure",
    level = "must",
    needs = { "thread_pool" },
    text = "A loop or a submit that meets a failed allocation either does all of its work, or "
      .. "does none and returns an error. The pool stays usable.",
  },
  {
    id = "pool.destroy.drains",
    level = "must",
    needs = { "thread_pool", "thread_pool.submit", "thread_pool.drains" },
    text = "Destroy runs the tasks that are queued, and those that they submit.",
  },
  {
    id = "pool.destroy.joins",
    level = "must",
    needs = { "thread_pool" },
    text = "Destroy returns at any moment of the pool's life, and leaves no thread or memory. "
      .. "Workers that are declared process-wide must plateau instead.",
  },
  {
    id = "pool.destroy.self",
    level = "should",
    needs = { "thread_pool", "thread_pool.submit" },
    text = "Destroy from one of the pool's own tasks is refused or deferred.",
  },
  {
    id = "pool.independent",
    level = "must",
    needs = { "thread_pool" },
    text = "Creating, blocking or destroying one pool does not disturb another.",
  },
  {
    id = "pool.idle",
    level = "must",
    needs = { "thread_pool" },
    text = "With spinning off an idle pool uses no CPU. With it on, the pool settles within its "
      .. "declared time, or within two seconds of CPU for each worker if it declares none.",
  },
  {
    id = "pool.affinity.syntax",
    level = "must",
    needs = { "thread_pool", "thread_pool.affinity" },
    text = "An affinity such as `1,2;3-4` has a group for each worker, each a list or one range "
      .. "of processors numbered from 1. Anything else is refused, in bounded time and memory.",
  },
  {
    id = "pool.affinity.applied",
    level = "must",
    needs = { "thread_pool", "thread_pool.affinity" },
    text = "A worker's mask is exactly its group, and the caller's is unchanged. With no "
      .. "affinity, workers stay inside the mask that they inherit.",
  },
  {
    id = "pool.denormal.workers",
    level = "must",
    needs = { "thread_pool", "thread_pool.denormal" },
    text = "The denormal-as-zero option flushes denormals on every worker, and without it none "
      .. "does.",
  },
  {
    id = "pool.denormal.caller",
    level = "should",
    needs = { "thread_pool" },
    text = "The caller's floating-point mode is the same after any call as before it.",
  },
  {
    id = "pool.manager",
    level = "must",
    needs = { "thread_pool", "thread_pool.manager" },
    text = "With create and join hooks, every worker comes from create and is joined once, "
      .. "before the last release returns. One hook alone is refused or ignored, and a null "
      .. "handle is a failed start.",
  },
  {
    id = "pool.fork",
    level = "must",
    needs = { "thread_pool", "thread_pool.fork" },
    text = "In a forked child the pool works or returns an error, and the child can exit. The "
      .. "parent's pool is undisturbed.",
  },
}
