-- What an environment, its sessions and their work callbacks promise.
return {
  title = "Environment, sessions and work callbacks",
  {
    id = "session.global",
    level = "must",
    needs = { "session" },
    text = "Sessions on the environment's intra-op and inter-op pools start no threads of their "
      .. "own, and can use both.",
  },
  {
    id = "session.own",
    level = "must",
    needs = { "session", "session.own_pools" },
    text = "A session that opts out has pools of its own, which are gone when it is.",
  },
  {
    id = "session.lifetime",
    level = "must",
    needs = { "session" },
    text = "The global pools last until the environment's last release, and leave nothing "
      .. "behind. Options may be freed straight after use.",
  },
  {
    id = "session.failure",
    level = "must",
    needs = { "session" },
    text = "If a thread start or an allocation fails, a call on an environment or a session "
      .. "works or returns an error promptly. It leaks nothing, and a retry works.",
  },
  {
    id = "session.isolated",
    level = "must",
    needs = { "session" },
    text = "One session's teardown or failure leaves the others' work, caches and streams alone.",
  },
  {
    id = "callbacks.paired",
    level = "must",
    needs = { "session", "session.callbacks" },
    text = "Each token from on-enqueue gets start and then stop, on one thread and around its "
      .. "work, or else one abandon: never both, and never neither. They are counted after "
      .. "release, since stop may trail a loop's return.",
    reports = { "https://github.com/tokio-rs/tokio/pull/649" },
  },
  {
    id = "callbacks.abandon",
    level = "must",
    needs = { "session", "session.callbacks" },
    text = "Work that is revoked or refused after on-enqueue is abandoned, so that its token can "
      .. "be freed.",
    reports = { "https://github.com/microsoft/onnxruntime/pull/27253" },
  },
  {
    id = "callbacks.scope",
    level = "must",
    needs = { "session", "session.callbacks" },
    text = "Callbacks see only their own session's work, with their own context, and none fires "
      .. "after the session's release.",
  },
  {
    id = "callbacks.global",
    level = "should",
    needs = { "session", "session.callbacks" },
    text = "On the global pools, callbacks fire for their session's work or are refused. They "
      .. "are never silently ignored.",
  },
  {
    id = "callbacks.optional",
    level = "must",
    needs = { "session", "session.callbacks" },
    text = "Any of the callbacks may be null, their struct is copied, and an unknown version is "
      .. "refused.",
  },
}
