-- Prints a program as Lua. Trials run this very text, so what a report shows is what failed.
local source = {}

local HEADER = [[
local pp = require("poolproof")
local model = pp.import(%s, %s)

pp.scenario("a generated program", {
  run = function(t)
]]

---Leaves each step on the line that it has in the scenario.
local PREAMBLE = "local model, t = ..." .. HEADER:gsub("[^\n]", "")

local DEEPEST = 16

local function literal(value)
  local kind = math.type(value) or type(value)
  if kind == "float" and tonumber(tostring(value)) == value then
    return tostring(value)
  elseif kind == "function" or kind == "userdata" or kind == "thread" then
    error("a draw may return only numbers, strings, booleans, tables, objects and steps", 0)
  end
  return (("%q"):format(value):gsub("\\\n", "\\n"))
end

local keys = setmetatable({}, { __index = function(known, key)
  local is_name = type(key) == "string" and key:find("^%a[%w_]*$") and load("local " .. key)
  known[key] = (is_name and key or "[" .. literal(key) .. "]") .. " = "
  return known[key]
end })

local print_block

---Functions come last, so that the other arguments stand on the call's own line.
local function print_table(program, fields, indent, depth)
  if depth > DEEPEST then
    error("a draw returned a table that contains itself, or is nested too deep", 0)
  end
  local items, functions = {}, {}
  for key, value in pairs(fields) do
    local prefix = key == #items + 1 and "" or keys[key]
    if prefix:find('^%["_') then
      goto continue
    elseif program.inner[value] then
      local steps = print_block(program, value, indent .. "  ")
      local text = prefix .. "function()\n" .. steps .. indent .. "end"
      table.insert(prefix == "" and items or functions, text)
    elseif program.variables[value] then
      items[#items + 1] = prefix .. program.variables[value].name
    else
      local text = type(value) == "table" and print_table(program, value, indent, depth + 1)
      items[#items + 1] = prefix .. (text or literal(value))
    end
    ::continue::
  end
  table.move(functions, 1, #functions, #items + 1, items)
  return #items > 0 and "{ " .. table.concat(items, ", ") .. " }" or "{}"
end

local function declaration(variable)
  local closes = variable.kind.closes and not variable.taken
  return "local " .. variable.name .. (closes and " <close> = " or " = ")
end

local function statement(program, step, indent)
  local name, arguments = step.name, step.arguments
  if name == "again" then
    local body = print_block(program, arguments.steps, indent .. "  ")
    return ("for _ = 1, %d do\n%s%send"):format(arguments.times, body, indent)
  elseif name == "close" then
    return "m:close(" .. program.variables[arguments[1]].name .. ")"
  elseif name == "give" then
    return step.letter.channel .. ":send(" .. step.letter.variable.name .. ")"
  elseif name == "receive" then
    return step.letter.channel .. ":receive()"
  elseif step.operation.fault then
    local persistent = arguments.persistent and ", true" or ""
    return ("t:inject(%q, %d%s)"):format(step.operation.fault, arguments.call, persistent)
  end
  local text = print_table(program, arguments, indent, 0)
  return "m:" .. name .. (text == "{}" and "()" or "(" .. text .. ")")
end

function print_block(program, block, indent)
  local lines = {}
  for _, step in ipairs(block) do
    for _, letter in ipairs(step.mail or {}) do
      lines[#lines + 1] = "local " .. letter.channel .. " = t:channel()"
    end
    local start = step.variable and declaration(step.variable) or ""
    lines[#lines + 1] = start .. statement(program, step, indent)
    for _, letter in ipairs(step.mail or {}) do
      if letter.leftover then
        lines[#lines + 1] = declaration(letter.leftover) .. letter.channel .. ":receive()"
      end
    end
  end
  return #lines > 0 and indent .. table.concat(lines, "\n" .. indent) .. "\n" or ""
end

---@param program pp.Drawing
local function body(program)
  local setup, indent = {}, "    "
  for _, part in ipairs(program.model.parts) do
    local own = program.setups[part]
    for key, value in pairs(part.name and { [part.name] = own } or own) do
      setup[key] = value
    end
  end
  local text = print_table(program, setup, indent, 0)
  local start = "local m <close> = model:start(t" .. (text == "{}" and "" or ", " .. text) .. ")\n"
  local finish = program.unsettled and indent .. "m:settle()\n" or ""
  return indent .. start .. print_block(program, program.main, indent) .. finish
end

---The text for a trial: a chunk that takes the model and `t`.
---@param program pp.Drawing
---@return string
function source.chunk(program)
  return PREAMBLE .. body(program)
end

---The text for a person: a scenario file.
---@param program pp.Drawing
---@param path string of the model's file
---@param fields table the scenario's other fields
---@return string
function source.scenario(program, path, fields)
  local header = HEADER:format(literal(path), literal(program.model.name))
  local lines = { header, body(program), "  end,\n" }
  for key, value in pairs(fields) do
    local text = type(value) == "table" and print_table(program, value, "", 0) or literal(value)
    lines[#lines + 1] = text ~= "{}" and "  " .. key .. " = " .. text .. ",\n" or nil
  end
  return table.concat(lines) .. "})\n"
end

return source
