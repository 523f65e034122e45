-- draw.lua order SEED           prints the name of every edit, in the order that the seed gives
-- draw.lua write DIR [NAME...]  writes those edits, or all, as DIR/NAME.mutant
--
-- The C files are named on standard input, one on each line.
package.path = arg[0]:gsub("scripts/lib/mutants/draw%.lua$", "?.lua")
local edits = require("scripts.lib.mutants.edits")
local patch = require("scripts.lib.mutants.patch")

---FNV-1a, and then SplitMix64's finalizer, so that texts that are alike get unrelated places.
local function hash(text)
  local value = 0xcbf29ce484222325
  for at = 1, #text do
    value = (value ~ text:byte(at)) * 0x100000001b3
  end
  value = (value ~ value >> 30) * 0xbf58476d1ce4e5b9
  value = (value ~ value >> 27) * 0x94d049bb133111eb
  return value ~ value >> 31
end

local function give_up(message)
  io.stderr:write(message, "\n")
  os.exit(2)
end

local function read_candidates()
  local by_name = {}
  for path in io.lines() do
    local file <close> = assert(io.open(path))
    local source = file:read("a"):gsub("[^\n]$", "%0\n")
    local is_read, all = pcall(edits.all, source)
    if not is_read then
      give_up(("%s:%s"):format(path, all))
    end
    local stem = path:gsub("^reference/", ""):gsub("%.[ch]$", ""):lower():gsub("%W", "-")
    for _, edit in ipairs(all) do
      local name = ("%s-%s-%08x"):format(stem, edit.kind, hash(path .. edit.identity) >> 32)
      by_name[name] = { edit = edit, path = path, source = source }
    end
  end
  return by_name
end

local function names_of(candidates)
  local names = {}
  for name in pairs(candidates) do
    names[#names + 1] = name
  end
  return names
end

---Sorting by a hash is a fair shuffle, in which no edit's place depends on what others there are.
local function order(candidates, seed)
  local names, places = names_of(candidates), {}
  for _, name in ipairs(names) do
    places[name] = hash(seed .. " " .. name)
  end
  table.sort(names, function(one, other)
    return places[one] < places[other]
  end)
  for _, name in ipairs(names) do
    print(name)
  end
end

local function write(candidates, folder, names)
  for _, name in ipairs(#names > 0 and names or names_of(candidates)) do
    local candidate = candidates[name]
    if not candidate then
      give_up("there is no edit named " .. name)
    end
    local edit, path = candidate.edit, candidate.path
    local file <close> = assert(io.open(("%s/%s.mutant"):format(folder, name), "w"))
    local place = ("%s:%d, in %s"):format(path, edit.line, edit.within.name)
    assert(file:write(
      ("fault: %s, %s: %s\n"):format(place, edit.kind, edit.description),
      ("clause: unknown\n\n--- %s\n"):format(path),
      patch.lines(candidate.source, edit.splices)
    ))
  end
end

if arg[1] == "order" then
  order(read_candidates(), tonumber(arg[2]))
else
  write(read_candidates(), arg[2], table.move(arg, 3, #arg, 1, {}))
end
