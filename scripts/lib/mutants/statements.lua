-- Finds the functions among a C file's tokens, and the statements of each.
local statements = {}

---@class mutants.Statement
---@field first integer the index of its first token
---@field last integer
---@field previous? mutants.Statement the one before it in its block, unless a label is between
---@field is_needed boolean it follows a label or is the body of another, so it cannot simply go

---@class mutants.Function
---@field name string
---@field first integer the index of the brace that opens it
---@field last integer
---@field statements mutants.Statement[] at any depth, in order, but for blocks and empty ones

local HAS_BODY = { ["if"] = true, ["for"] = true, ["while"] = true, switch = true }

---@param list mutants.Token[]
---@param opening integer
---@return mutants.Statement[]
local function read_body(list, opening)
  local found = {}
  local read_statement

  ---Returns the index of the next `text` that is inside no further bracket.
  local function find(text, start)
    local at = start
    while list[at].text ~= text do
      if (list[at].partner or at) < at then
        error(("%d: expected a %s"):format(list[start].line, text), 0)
      end
      at = (list[at].partner or at) + 1
    end
    return at
  end

  local function after_labels(at)
    local word = list[at].text
    if word == "case" or word:find("^[%a_]") and list[at + 1].text == ":" then
      return after_labels(find(":", at) + 1)
    end
    return at
  end

  local function read_block(brace)
    local at, previous = brace + 1, nil
    while after_labels(at) < list[brace].partner do
      local first = after_labels(at)
      local statement = read_statement(first, first > at)
      statement.previous = first == at and previous or nil
      at, previous = statement.last + 1, statement
    end
    return list[brace].partner
  end

  local function end_of_inner(at)
    return read_statement(after_labels(at), true).last
  end

  local function end_of(at)
    local word = list[at].text
    if word == "{" then
      return read_block(at)
    elseif word == "do" then
      return find(";", end_of_inner(at + 1) + 1)
    end
    local closer = list[at + 1].text == "(" and list[at + 1].partner
    local following = closer and list[closer + 1].text or ""
    local is_macro = closer and word:find("^%u[%u%d_]*$")
    if HAS_BODY[word] or is_macro and (following == "{" or word:find("FOR_?EACH")) then
      local last = end_of_inner(closer + 1)
      return word == "if" and list[last + 1].text == "else" and end_of_inner(last + 2) or last
    elseif is_macro and following:find("^[%a_}]") then
      return closer -- the macro brings its own semicolon
    end
    return find(";", at)
  end

  function read_statement(at, is_needed)
    local statement = { first = at, is_needed = is_needed }
    if list[at].text ~= "{" and list[at].text ~= ";" then
      found[#found + 1] = statement
    end
    statement.last = end_of(at)
    return statement
  end

  read_block(opening)
  return found
end

---Raises "LINE: CAUSE" if a statement has no end.
---@param list mutants.Token[]
---@return mutants.Function[]
function statements.by_function(list)
  local functions, at, in_initializer = {}, 1, false
  while list[at] do
    local token, before = list[at], list[at - 1] or { text = "" }
    if token.text == "{" and before.text == ")" and not in_initializer then
      functions[#functions + 1] = {
        name = list[before.partner - 1].text,
        first = at,
        last = token.partner,
        statements = read_body(list, at),
      }
    end
    in_initializer = token.text == "=" or in_initializer and token.text ~= ";"
    local is_linkage = token.text == "{" and before.text == '"C"'
    at = math.max(not is_linkage and token.partner or at, at) + 1
  end
  return functions
end

return statements
