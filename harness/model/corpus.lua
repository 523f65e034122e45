-- The programs of one case that have reached new code: a text file with one on each line. Runs only
-- append to it, so they can share it, and two files are merged by joining them.
local encoding = require("harness.model.encoding")

local corpus = {}

-- At twice this many, the oldest are dropped.
local KEPT = 1000

---@param trials pp.Trials
---@param name string the model's
---@param parameters table<string, any>
---@return string? path
function corpus.path(trials, name, parameters)
  local words = { trials.path:match("([^/]*/?[^/]*)%.lua$") or trials.path:match("[^/]*$"), name }
  for _, value in pairs(parameters) do
    words[#words + 1] = tostring(value)
  end
  local stem = table.concat(words, "-"):gsub("[^%w_]+", "-"):sub(-200)
  return trials.corpus and trials.corpus .. "/" .. stem .. ".txt"
end

local function write(path, mode, text)
  local file, problem = io.open(path, mode)
  if file then
    file:setvbuf("no")
    problem = select(2, file:write(text))
    file:close()
  end
  -- It only speeds up later runs, and so is no reason to fail this one.
  if problem then
    print("cannot add to the corpus: " .. problem)
  end
  return not problem
end

---A line that is not a program, such as one that a full disk cut short, is passed over.
---@param path string
---@return pp.Record[]
function corpus.read(path)
  local file <close> = io.open(path)
  local words, programs = {}, {}
  for word in (file and file:read("a") or ""):gmatch("[%w_.]+") do
    words[#words + 1] = word
  end
  local first, spare = math.max(#words - KEPT + 1, 1), path .. "." .. math.random(1 << 30)
  if #words > 2 * KEPT and write(spare, "w", table.concat(words, "\n", first) .. "\n") then
    os.rename(spare, path)
  end
  for index = first, #words do
    programs[#programs + 1] = encoding.decode(words[index])
  end
  return programs
end

---@param path string
---@param program pp.Record
function corpus.add(path, program)
  write(path, "a", encoding.encode(program) .. "\n")
end

return corpus
