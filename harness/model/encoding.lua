-- A program as one word, for replay tokens and the corpus: each step's name and choices, and its
-- blocks between `_` and `__`, all joined by dots. It holds names and not positions, so it keeps
-- most of its meaning when the model is edited.
local encoding = {}

local DEEPEST = 32

local function put(step, words)
  words[#words + 1] = step.name
  table.move(step.choices, 1, #step.choices, #words + 1, words)
  for _, block in ipairs(step.blocks) do
    words[#words + 1] = "_"
    for _, inner in ipairs(block) do
      put(inner, words)
    end
    words[#words + 1] = "__"
  end
  return words
end

---@param program pp.Record
---@return string
function encoding.encode(program)
  return table.concat(put(program, {}), ".")
end

---@param text string
---@return pp.Record? program nil if the text is not one
function encoding.decode(text)
  local open = { {} }
  for word in text:gmatch("[^.]+") do
    local block = open[#open]
    local step, number = block[#block], word:find("^%d+$") and math.tointeger(tonumber(word))
    if word:find("^%a[%w_]*$") then
      block[#block + 1] = { name = word, choices = {}, blocks = {} }
    elseif word == "__" and #open > 1 then
      open[#open] = nil
    elseif word == "_" and step and #open < DEEPEST then
      open[#open + 1] = {}
      table.insert(step.blocks, open[#open])
    elseif number and step then
      table.insert(step.choices, number)
    else
      return nil
    end
  end
  local program = open[1][1]
  return #open == 1 and #open[1] == 1 and #program.blocks == 2 and program or nil
end

return encoding
