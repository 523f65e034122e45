-- Affinity strings for generated programs. A program must mean the same on any machine, so it names
-- processors by letter: a and b are the first two, m the middle one, and y and z the last two. A
-- capital is 2^32 more, which a narrow reader takes for the same processor.
local affinity = {}

local GROUPS = { "z", "a", "a-b", "z,a", "z-z", "m", "a-z", "y-z", "a,m,z", "b" }
local JUNK = { "", ";", ",", "-", " ", "+", "x", ".0", "0x", ",a", "-z", ";a", "\t" }
local NUMBERS = { "0", "4294967297", "18446744073709551617", "2147483649", "65537", "30000000" }

---@alias pp.Letters table<string, integer> processors, as an affinity string numbers them

---@param cpus integer[] as the system numbers them
---@return pp.Letters
function affinity.letters(cpus)
  -- Only as far as the first gap, so that every range can be used.
  local first, last = cpus[1] + 1, cpus[1] + 1
  while cpus[last - first + 2] == last do
    last = last + 1
  end
  local b, y = math.min(first + 1, last), math.max(last - 1, first)
  return { a = first, b = b, m = (first + last) // 2, y = y, z = last }
end

---@param d pp.Drawer
---@param workers integer
---@return string pattern a valid one, with a group for each worker
function affinity.draw(d, workers)
  local groups = {}
  for worker = 1, workers do
    groups[worker] = d:pick(GROUPS)
  end
  return table.concat(groups, ";")
end

---@param d pp.Drawer
---@param workers integer
---@return string pattern one edit away from a valid one
function affinity.draw_damaged(d, workers)
  local pattern, edit =
    affinity.draw(d, workers), d:pick({ "insert", "replace", "number", "widen", "reverse" })
  local places = {}
  for place in pattern:gmatch((edit == "number" or edit == "widen") and "()%l" or "()") do
    places[#places + 1] = place
  end
  local at = d:pick(places)
  if edit == "reverse" then
    return pattern:reverse()
  end
  local new = edit == "widen" and pattern:sub(at, at):upper()
    or d:pick(edit == "number" and NUMBERS or JUNK)
  return pattern:sub(1, at - 1) .. new .. pattern:sub(edit == "insert" and at or at + 1)
end

---@param pattern string
---@param letters pp.Letters
---@return string text
function affinity.spell(pattern, letters)
  local narrow = pattern:gsub("%l", letters)
  return (narrow:gsub("%u", function(capital) return letters[capital:lower()] + (1 << 32) end))
end

---Whether the contract says to refuse the string. It is silent on an empty one, and on processors
---that a larger machine might have.
---@param text string
---@param workers integer
---@return boolean
function affinity.is_malformed(text, workers)
  for group in (text .. ";"):gmatch("(.-);") do
    local low, high = group:match("^(%d+)%-(%d+)$")
    if
      low and tonumber(low) > tonumber(high) or not low and (group .. ","):gsub("%d+,", "") ~= ""
    then
      return text ~= ""
    end
    workers = workers - 1
  end
  for digits in text:gmatch("%d+") do
    if tonumber(digits) == 0 or tonumber(digits) >= 1 << 31 then
      return true
    end
  end
  return workers ~= 0
end

---@param group string a valid one
---@return integer[] cpus in order, as the system numbers them
function affinity.cpus(group)
  local named, cpus = {}, {}
  for low, high in group:gmatch("(%d+)%-?(%d*)") do
    for id = tonumber(low), tonumber(high) or tonumber(low) do
      cpus[#cpus + 1], named[id] = not named[id] and id - 1 or nil, true
    end
  end
  table.sort(cpus)
  return cpus
end

return affinity
