-- Splits C into tokens, leaving out comments and the preprocessor's lines.
local tokens = {}

---@class mutants.Token
---@field text string
---@field from integer the place of its first byte
---@field to integer and of its last
---@field line integer
---@field directives integer how many of the preprocessor's lines come before it
---@field partner? integer for a bracket, the index of the other

-- Only those that a comparison could be mistaken for, or for a part of. Longest first.
local OPERATORS = { "<<=", ">>=", "<<", ">>", "->", "--", "<=", ">=", "==", "!=" }
local OPENERS = { [")"] = "(", ["]"] = "[", ["}"] = "{" }

---Returns the place of the first `closer` from `at` on that no backslash escapes.
local function unescaped(source, at, closer)
  local found = source:find("[\\" .. closer .. "]", at)
  if found and source:sub(found, found) == "\\" then
    return unescaped(source, found + 2, closer)
  end
  return found
end

---Returns the last byte of what begins at `at`, or nil if it never ends; and whether it is blank.
local function scan(source, at)
  local one, two = source:sub(at, at), source:sub(at, at + 1)
  if two == "/*" then
    return select(2, source:find("*/", at + 2, true)), true
  elseif two == "//" then
    return (unescaped(source, at, "\n") or #source + 1) - 1, true
  elseif two == "\\\n" then
    return at + 1, true
  elseif one:find("%s") then
    return at, true
  elseif one == '"' or one == "'" then
    return unescaped(source, at + 1, one), false
  elseif one:find("[%w_]") then
    return select(2, source:find("^[%w_]+", at)), false
  end
  for _, operator in ipairs(OPERATORS) do
    if source:sub(at, at + #operator - 1) == operator then
      return at + #operator - 1, false
    end
  end
  return at, false
end

---@param list mutants.Token[]
local function pair_brackets(list)
  local open = {}
  for index, token in ipairs(list) do
    if token.text:find("^[({[]$") then
      open[#open + 1] = index
    elseif OPENERS[token.text] then
      local opener = table.remove(open)
      if not opener or list[opener].text ~= OPENERS[token.text] then
        error(("%d: this %s closes nothing"):format(token.line, token.text), 0)
      end
      token.partner, list[opener].partner = opener, index
    end
  end
  if #open > 0 then
    error(("%d: this %s is never closed"):format(list[open[1]].line, list[open[1]].text), 0)
  end
end

---Raises "LINE: CAUSE" if a comment, a literal or a bracket is not closed.
---@param source string
---@return mutants.Token[]
function tokens.read(source)
  local list, at, line, directives, in_directive = {}, 1, 1, 0, false
  while at <= #source do
    local to, blank = scan(source, at)
    if not to then
      error(("%d: a comment or a literal never ends"):format(line), 0)
    end
    local text = source:sub(at, to)
    if text == "\n" then
      in_directive = false
    elseif text == "#" and not in_directive then
      in_directive, directives = true, directives + 1
    elseif not blank and not in_directive then
      list[#list + 1] = { text = text, from = at, to = to, line = line, directives = directives }
    end
    at, line = to + 1, line + select(2, text:gsub("\n", ""))
  end
  pair_brackets(list)
  return list
end

---The tokens from `first` to `last` on one line, with a space wherever the source has a gap.
---@param list mutants.Token[]
---@param first integer
---@param last integer
---@return string
function tokens.show(list, first, last)
  local words = {}
  for index = first, last do
    local gap = index > first and list[index].from > list[index - 1].to + 1
    words[#words + 1] = (gap and " " or "") .. list[index].text:gsub("\n", " ")
  end
  return table.concat(words)
end

return tokens
