-- Writes an edit as the marked lines of a .mutant file.
local patch = {}

local function line_start(source, at)
  while at > 1 and source:byte(at - 1) ~= 10 do
    at = at - 1
  end
  return at
end

local function marked(mark, lines)
  return (lines:gsub("[^\n]*\n", function(line)
    return mark == " " and line == "\n" and line or mark .. line
  end))
end

local function occurs_once(text, part)
  return not text:find(part, text:find(part, 1, true) + 1, true)
end

---Widens the splices to whole lines, and joins those that share one.
---@return mutants.Splice[]
local function by_lines(source, splices)
  local changes, done = {}, 0
  for _, splice in ipairs(splices) do
    local change = changes[#changes]
    if not change or splice.from > change.to then
      change = { from = line_start(source, splice.from), text = "" }
      changes[#changes + 1], done = change, change.from - 1
    end
    change.text = change.text .. source:sub(done + 1, splice.from - 1) .. splice.text
    change.to, done = source:find("\n", splice.to, true), splice.to
    change.rest = source:sub(done + 1, change.to)
  end
  for _, change in ipairs(changes) do
    change.text = (change.text .. change.rest):gsub("^%s*$", "")
  end
  return changes
end

---It begins with as many unchanged lines as make it fit only one place.
---@param source string ending with a newline
---@param splices mutants.Splice[]
---@return string
function patch.lines(source, splices)
  local changes = by_lines(source, splices)
  local at, last = changes[1].from, changes[#changes].to
  while at > 1 and not occurs_once("\n" .. source, "\n" .. source:sub(at, last)) do
    at = line_start(source, at - 1)
  end
  local parts = {}
  for _, change in ipairs(changes) do
    parts[#parts + 1] = marked(" ", source:sub(at, change.from - 1))
      .. marked("-", source:sub(change.from, change.to))
      .. marked("+", change.text)
    at = change.to + 1
  end
  return table.concat(parts)
end

return patch
