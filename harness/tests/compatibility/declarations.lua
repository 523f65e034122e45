-- Usage: lua5.4 declarations.lua FILE...
--
-- Prints what C headers and LuaLS definitions declare, a fact on each line. A struct's members are
-- numbered, so that adding one anywhere but at the end changes the lines of the others.

-- A plug-in's memory holds these with no size that the harness could go by.
local never_grows =
  { pp_backend_bound = true, pp_backend_component = true, pp_backend_cache_value = true }

local function say(...)
  print((table.concat({ ... }, " "):gsub("%s+", " "):gsub("%( ", "("):gsub(" $", "")))
end

local function say_members(name, body)
  local count = 0
  body = body:gsub("struct%s*(%b{})%s*([%w_]+)", function(inner, member)
    say_members(name .. "." .. member, inner)
    return "struct " .. member
  end)
  for member in body:gmatch("([^{};]+);") do
    count = count + 1
    say("member", name, count, member)
  end
  if never_grows[name] then
    say("members", name, count)
  end
end

local function say_header(path, text)
  say("header", path:match("poolproof/[%w_/]+%.h$"))
  text = text:gsub("/%*.-%*/", ""):gsub("#ifdef __cplusplus.-#endif", "")
  for name in text:gmatch("#define (PP_[%w_]+)") do
    say("constant", name)
  end
  text = text:gsub("#[^\n]*", ""):gsub("static inline([^{]*)%b{}", "%1;")
  text = text:gsub("typedef struct ([%w_]+) (%b{})[^;]*;", function(name, body)
    say_members(name, body)
    return ""
  end)
  text = text:gsub("typedef enum ([%w_]+) (%b{})[^;]*;", function(name, body)
    for value in body:gmatch("PP_[^,]+") do
      say("enum", name, value)
    end
    return ""
  end)
  text = text:gsub("enum (%b{});", function(body)
    for name in body:gmatch("PP_[%w_]+") do
      say("constant", name)
    end
    return ""
  end)
  for declaration in text:gmatch("([^;]+);") do
    say("declaration", declaration)
  end
end

local function say_definitions(text)
  local subject, class_of = nil, {}
  for line in text:gmatch("[^\n]+") do
    local alias = line:match("^%-%-%-@alias (%S+)")
    subject = alias or line:match("^%-%-%-@class .-(pp%.%w+)") or subject
    local variable = line:match("^local (%w+) = {}")
    local owner, method = line:match("^function (%w+):([%w_]+)")
    local field = line:match("^%-%-%-@field ([%w_]+)")
    if variable then
      class_of[variable] = subject
    elseif method then
      say("method", class_of[owner], method)
    elseif field then
      say("field", subject, field)
    elseif alias or line:find("^%-%-%-|") then
      for word in line:gmatch('"[%w_]+"') do
        say("word", subject, word)
      end
    end
  end
end

for _, path in ipairs(arg) do
  local file <close> = assert(io.open(path))
  if path:find("%.h$") then
    say_header(path, file:read("a"))
  else
    say_definitions(file:read("a"))
  end
end
