-- What a thread pool promises.
return {
  title = "Thread pool",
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
    needs = { "thread_pool", "thread_pool.default_size" },
    text = "A size of 0 means a thread for each core that the process may use, within its "
      .. "affinity mask and its cgroup's quota. The library may read those once, even as it loads.",
    reports = { "https://github.com/memgraph/memgraph/pull/4661" },
  },
  {
    id = "pool.for.once",
    level = "must",
    needs = { "thread_pool", "thread_pool.parallel_for" },
    text = "Each index of a loop runs exactly once, for any count: 0, 1, fewer than the threads, "
      .. "uneven or huge.",
    reports = {
      "https://github.com/dotnet/corefx/issues/40201",
      "https://github.com/isl-org/Open3D-PoissonRecon/pull/6",
    },
  },
  {
    id = "pool.for.complete",
    level = "must",
    needs = { "thread_pool", "thread_pool.parallel_for" },
    text = "When a loop returns every index has finished, its writes are visible, and the "
      .. "caller's data is not touched again. A signal that interrupts a wait changes none of "
      .. "that.",
    reports = { "https://github.com/iree-org/iree/pull/10517" },
  },
  {
    id = "pool.for.parallel",
    level = "must",
    needs = { "thread_pool", "thread_pool.parallel_for" },
    text = "Idle workers take part in a loop, whether they were spinning, asleep or just falling "
      .. "asleep.",
    reports = { "https://github.com/rayon-rs/rayon/pull/992" },
  },
  {
    id = "pool.for.balanced",
    level = "should",
    needs = { "thread_pool", "thread_pool.parallel_for" },
    text = "A pool that shares out a loop's last indexes when all are costly does so too when "
      .. "the earlier ones were cheap. Under `thread_pool.rebalances`, no run of costly indexes "
      .. "is left to one thread, wherever it lies, even in a nested loop.",
  },
  {
    id = "pool.for.concurrent",
    level = "must",
    needs = { "thread_pool", "thread_pool.parallel_for" },
    text = "Loops from several callers, of changing widths, all finish.",
    reports = { "https://github.com/ggml-org/llama.cpp/pull/17748" },
  },
  {
    id = "pool.for.nested",
    level = "must",
    needs = { "thread_pool", "thread_pool.parallel_for", "thread_pool.nested" },
    text = "A loop inside a loop or a task finishes, even when every worker starts one.",
    reports = { "https://github.com/microsoft/onnxruntime/pull/1784" },
  },
  {
    id = "pool.submit.once",
    level = "must",
    needs = { "thread_pool", "thread_pool.submit" },
    text = "An accepted task runs exactly once, and a refused one never.",
    reports = { "https://github.com/HaxeFoundation/hxcoro/pull/82" },
  },
  {
    id = "pool.submit.wakes",
    level = "must",
    needs = { "thread_pool", "thread_pool.submit" },
    text = "A task that is given to a pool that is idle, or just going idle, starts.",
    reports = {
      "https://github.com/gungraun/gungraun/pull/628",
      "https://github.com/microsoft/onnxruntime/pull/23098",
    },
  },
  {
    id = "pool.submit.steals",
    level = "should",
    needs = { "thread_pool", "thread_pool.submit" },
    text = "A blocked worker does not strand tasks while another is idle, and tasks that keep "
      .. "submitting more do not starve one that is queued.",
    reports = {
      "https://github.com/lalinsky/zio/pull/718",
      "https://github.com/tokio-rs/tokio/pull/621",
    },
  },
  {
    id = "pool.submit.full",
    level = "must",
    needs = { "thread_pool", "thread_pool.submit" },
    text = "A full queue loses nothing: submit runs the task itself, blocks or refuses. A task "
      .. "that it runs itself may use the pool as any other may, and holds up no other caller.",
    reports = { "https://github.com/ruby-concurrency/concurrent-ruby/pull/939" },
  },
  {
    id = "pool.submit.chains",
    level = "should",
    needs = { "thread_pool", "thread_pool.submit" },
    text = "Tasks that keep submitting themselves do not nest without end, even where submit "
      .. "runs a task itself, and the pool's other tasks still get their turn.",
  },
  {
    id = "pool.wait",
    level = "must",
    needs = { "thread_pool", "thread_pool.submit", "thread_pool.wait" },
    text = "Wait returns only after the queued and running tasks have ended, with those that they "
      .. "submit, and their writes are visible. It does return, for every waiter. A signal that "
      .. "interrupts it changes none of that.",
    reports = { "https://github.com/libretro/libretro-common/pull/208" },
  },
  {
    id = "pool.create.failure",
    level = "must",
    needs = { "thread_pool" },
    text = "If a thread start or an allocation fails, create returns promptly with an error or a "
      .. "smaller pool that works. It leaks nothing, and a retry works.",
    reports = {
      "https://github.com/OpenMathLib/OpenBLAS/issues/525",
      "https://github.com/microsoft/onnxruntime/pull/13313",
    },
  },
  {
    id = "pool.failure",
    level = "must",
    needs = { "thread_pool" },
    text = "A loop or a submit that meets a failed allocation or thread start either does all of "
      .. "its work, or does none and returns an error. The pool stays usable.",
  },
  {
    id = "pool.destroy.drains",
    level = "must",
    needs = { "thread_pool", "thread_pool.submit", "thread_pool.drains" },
    text = "Destroy runs the tasks that are queued, and those that they submit.",
    reports = {
      "https://github.com/ClickHouse/ClickHouse/pull/49572",
      "https://github.com/tensorflow/tensorflow/issues/932",
    },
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
    reports = { "https://github.com/alibaba/PhotonLibOS/issues/1561" },
  },
  {
    id = "pool.independent",
    level = "must",
    needs = { "thread_pool" },
    text = "Creating, blocking or destroying one pool does not disturb another.",
    reports = { "https://github.com/Pithikos/C-Thread-Pool/issues/88" },
  },
  {
    id = "pool.idle",
    level = "must",
    needs = { "thread_pool" },
    text = "With spinning off an idle pool uses no CPU. With it on, the pool settles within its "
      .. "declared time, or within two seconds of CPU for each worker if it declares none.",
    reports = { "https://github.com/microsoft/onnxruntime/pull/27916" },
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
    reports = {
      "https://github.com/dotnet/coreclr/pull/24045",
      "https://github.com/microsoft/onnxruntime/issues/8313",
    },
  },
  {
    id = "pool.affinity.denied",
    level = "should",
    needs = { "thread_pool", "thread_pool.affinity" },
    text = "A group that the process's cpuset does not wholly allow is refused. No worker is left "
      .. "on other processors without an error.",
  },
  {
    id = "pool.denormal.workers",
    level = "must",
    needs = { "thread_pool", "thread_pool.denormal" },
    text = "The denormal-as-zero option flushes denormals on every worker, and without it none "
      .. "does.",
    reports = { "https://github.com/opencv/opencv/issues/21046" },
  },
  {
    id = "pool.denormal.caller",
    level = "should",
    needs = { "thread_pool" },
    text = "The caller's floating-point mode is the same after any call as before it.",
    reports = { "https://github.com/opencv/opencv/issues/21046" },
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
    reports = { "https://github.com/libuv/libuv/issues/4443" },
  },
}
