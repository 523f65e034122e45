-- The components together, as a runtime uses them: loops and tasks ask the cache, pick streams and
-- launch work, while each component comes and goes beside the others. Every component must keep its
-- own model's promises. A backend needs any two of them.
local pp = require("poolproof")

local includes = {}
for _, component in ipairs({ "thread_pool", "cache", "stream_pool", "event_pool" }) do
  includes[component] = pp.import(component .. "/model.lua", "programs")
end

pp.model("programs", {
  needs = { "driver" },
  includes = includes,
  programs = { long = 30, races = 24 },
  timeout = 10,
})
