-- Every mechanical edit of a C file.
local statements = require("scripts.lib.mutants.statements")
local tokens = require("scripts.lib.mutants.tokens")

local edits = {}

---@class mutants.Splice
---@field from integer the first byte that it replaces
---@field to integer
---@field text string

---@class mutants.Edit
---@field kind "drop"|"lock"|"flip"|"bound"|"swap"
---@field within mutants.Function
---@field line integer
---@field description string
---@field splices mutants.Splice[] in order
---@field identity string changes with its function's code, and not with layout or comments

---@class mutants.Site
---@field source string
---@field list mutants.Token[]
---@field within mutants.Function
---@field add fun(kind: string, token: integer, description: string, splices: mutants.Splice[])

local OPPOSITES =
  { ["<"] = ">=", ["<="] = ">", [">"] = "<=", [">="] = "<", ["=="] = "!=", ["!="] = "==" }
local NEIGHBOURS = { ["<"] = "<=", ["<="] = "<", [">"] = ">=", [">="] = ">" }
local LONGEST_QUOTE, TOKENS_AROUND = 70, 8

local function quote(site, first, last)
  local text = tokens.show(site.list, first, last)
  return "`" .. (#text > LONGEST_QUOTE and text:sub(1, LONGEST_QUOTE) .. "..." or text) .. "`"
end

local function replace(site, span, text)
  return { from = site.list[span.first].from, to = site.list[span.last].to, text = text }
end

local function remove(site, statement)
  return replace(site, statement, statement.is_needed and "{}" or "")
end

local function text_of(site, statement)
  return site.source:sub(site.list[statement.first].from, site.list[statement.last].to)
end

---@param site mutants.Site
local function drop_statements(site)
  for _, statement in ipairs(site.within.statements) do
    local description = quote(site, statement.first, statement.last)
    site.add("drop", statement.first, description, { remove(site, statement) })
  end
end

---@param site mutants.Site
local function swap_statements(site)
  for _, second in ipairs(site.within.statements) do
    local first = second.previous
    if first and site.list[first.first].directives == site.list[second.last].directives then
      local description = ("%s and %s"):format(
        quote(site, first.first, first.last),
        quote(site, second.first, second.last)
      )
      site.add("swap", first.first, description, {
        replace(site, first, text_of(site, second)),
        replace(site, second, text_of(site, first)),
      })
    end
  end
end

---Returns whether the statement takes a lock or gives one up, and which; or nothing.
local function locking(site, statement)
  local word, bracket = site.list[statement.first].text, site.list[statement.first + 1]
  local prefix = word:match("_(%l*)lock$")
  if prefix and bracket.text == "(" and bracket.partner == statement.last - 1 then
    return prefix ~= "un", tokens.show(site.list, statement.first + 2, statement.last - 2)
  end
end

---A pair is a lock with each unlock before the next lock; or, in a function that is entered with
---the lock, an unlock with the lock that follows it.
---@param site mutants.Site
local function drop_lock_pairs(site)
  local groups, latest = {}, {}
  for _, statement in ipairs(site.within.statements) do
    local takes, lock = locking(site, statement)
    if lock then
      if not latest[lock] or #latest[lock] > 1 and takes == latest[lock].takes then
        latest[lock] = { takes = takes, lock = lock }
        groups[#groups + 1] = latest[lock]
      end
      table.insert(latest[lock], statement)
      latest[lock].is_pair = takes ~= latest[lock].takes
    end
  end
  for _, group in ipairs(groups) do
    if group.is_pair then
      local splices = {}
      for index, statement in ipairs(group) do
        splices[index] = remove(site, statement)
      end
      local description = ("without the lock and unlock of `%s`"):format(group.lock)
      site.add("lock", group[1].first, description, splices)
    end
  end
end

---How far a comparison's operand goes in that direction, roughly and only for showing it.
local function operand_end(site, comparison, step)
  local at = comparison
  while math.abs(at - comparison) < TOKENS_AROUND do
    local token = site.list[at + step]
    local far = token.partner or at + step
    if (far - at) * step <= 0 or token.text:find("^[;,?:=&|{}]$") or token.text == "return" then
      break
    end
    at = far
  end
  return at
end

---@param site mutants.Site
local function change_comparisons(site)
  local function change(kind, at, operator)
    local shown = quote(site, operand_end(site, at, -1), operand_end(site, at, 1))
    local description = ("%s for %s in %s"):format(operator, site.list[at].text, shown)
    site.add(kind, at, description, { replace(site, { first = at, last = at }, operator) })
  end
  for at = site.within.first, site.within.last do
    local operator = site.list[at].text
    if OPPOSITES[operator] then
      change("flip", at, OPPOSITES[operator])
    end
    if NEIGHBOURS[operator] then
      change("bound", at, NEIGHBOURS[operator])
    end
  end
end

---Raises "LINE: CAUSE" if it cannot read the source.
---@param source string
---@return mutants.Edit[]
function edits.all(source)
  local list, all = tokens.read(source), {}
  for _, within in ipairs(statements.by_function(list)) do
    local code = { within.name }
    for at = within.first, within.last do
      code[#code + 1] = list[at].text
    end
    local content = table.concat(code, " ")
    local function add(kind, token, description, splices)
      all[#all + 1] = {
        kind = kind,
        within = within,
        line = list[token].line,
        description = description,
        splices = splices,
        identity = ("%s %d %s"):format(kind, token - within.first, content),
      }
    end
    local site = { source = source, list = list, within = within, add = add }
    drop_statements(site)
    drop_lock_pairs(site)
    change_comparisons(site)
    swap_statements(site)
  end
  return all
end

return edits
