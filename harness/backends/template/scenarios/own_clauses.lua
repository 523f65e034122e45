-- What the library promises beyond Poolproof's contract. The scenarios in this folder cover these.
return {
  {
    id = "tiny.pause",
    level = "must",
    needs = { "tiny.pause", "tiny.paused" },
    text = "A paused pool starts no task, and runs them all once it goes on.",
  },
  {
    id = "tiny.cancel",
    level = "must",
    needs = { "tiny.cancel" },
    text = "Each task either runs or is counted by a cancel, which leaves nothing of it.",
  },
}
