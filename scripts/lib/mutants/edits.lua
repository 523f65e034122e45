-- Every mechanical edit of a C file.
local statements = require("scripts.lib.mutants.statements")
local tokens = require("scripts.lib.mutants.tokens")

local edits = {}

---@class mutants.Splice
---@field from integer the first byte that it replaces
---@field to integer
---@field text string

---@class mutants.Edit
---@field kind "drop"|"lock"|"flip"|"bound"|"swap"|"order"
---@field within mutants.Function
---@field line integer
---@field description string
---@field splices mutants.Splice[] in order
---@field identity string changes with its function's code, and not with layout or comments

---@class mutants.Site
---@field source string
---@field list mutants.Token[]
---@field within mutants.Function
---@field add mutants.Add

---`variant` tells apart edits of one kind at one token.
---@alias mutants.Add
---| fun(kind: string, token: integer, text: string, edit: mutants.Splice[], variant?: string)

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

-- Each order that is one step weaker; for seq_cst, by the kind of operation.
local WEAKER = {
  acquire = { "relaxed" },
  release = { "relaxed" },
  acq_rel = { "acquire", "release" },
  load = { "acquire" },
  store = { "release" },
  update = { "acq_rel" },
}

---Weakens the call of an `atomic_` function at `at`, whether or not it names its orders.
local function weaken_call(site, at, operation)
  local close = site.list[at + 1].partner
  local function add(token, old, new, splices)
    local description = ("%s for %s in %s"):format(new, old, quote(site, at, close))
    site.add("order", token, description, splices, new)
  end
  local kind = operation:match("^load") or operation:match("^store") or "update"
  if not operation:find("_explicit$") then
    local order = WEAKER[kind][1]
    local failure = operation:find("^compare") and ", memory_order_acquire" or ""
    local orders = (", memory_order_%s%s)"):format(order, failure)
    return add(at, "seq_cst", order, {
      replace(site, { first = at, last = at }, site.list[at].text .. "_explicit"),
      replace(site, { first = close, last = close }, orders),
    })
  end
  local token = at + 2
  while token < close do
    local old = site.list[token].text:match("^memory_order_(.*)")
    for _, order in ipairs(WEAKER[old == "seq_cst" and kind or old] or {}) do
      local word = { first = token, last = token }
      add(token, old, order, { replace(site, word, "memory_order_" .. order) })
    end
    token = (site.list[token].partner or token) + 1
  end
end

---A compiler barrier is left alone: no schedule can move what the compiler has placed.
---@param site mutants.Site
local function weaken_orders(site)
  for at = site.within.first, site.within.last - 1 do
    local word, bracket = site.list[at].text, site.list[at + 1]
    local operation = bracket.text == "(" and word:match("^atomic_(.*)")
    if operation == "thread_fence" or bracket.text == "(" and word:find("_fence_everyone$") then
      local call = { first = at, last = bracket.partner }
      site.add("order", at, "without " .. quote(site, at, call.last), { replace(site, call, "1") })
    elseif operation and operation ~= "init" and operation ~= "signal_fence" then
      weaken_call(site, at, operation)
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
    local function add(kind, token, description, splices, variant)
      all[#all + 1] = {
        kind = kind,
        within = within,
        line = list[token].line,
        description = description,
        splices = splices,
        identity = ("%s%s %d %s"):format(kind, variant or "", token - within.first, content),
      }
    end
    local site = { source = source, list = list, within = within, add = add }
    drop_statements(site)
    drop_lock_pairs(site)
    change_comparisons(site)
    swap_statements(site)
    weaken_orders(site)
  end
  return all
end

return edits
