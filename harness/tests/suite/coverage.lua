-- Usage: lua5.4 coverage.lua SUITE FILE...
-- Prints what keeps the scenario files from covering the contract, and exits 1 if anything does.
local suite = arg[1]
local covered, problems, file = {}, {}, nil
local kinds = { concurrency = true, teardown = true, leak = true }

package.path = suite .. "/?.lua"
package.loaded.poolproof = {
  scenario = function(name, fields)
    local tagged = false
    for _, tag in ipairs(fields.tags or {}) do
      tagged = tagged or kinds[tag]
    end
    if not tagged then
      problems[#problems + 1] = ("%s: '%s' is not tagged with its kind"):format(file, name)
    end
    if #(fields.covers or {}) == 0 then
      problems[#problems + 1] = ("%s: '%s' covers no clause"):format(file, name)
    end
    for _, id in ipairs(fields.covers or {}) do
      covered[id] = true
    end
  end,
  -- Each clause needs a written scenario, which meets it on every seed.
  model = function() end,
  import = function() end,
}

local clauses = {}
for i = 2, #arg do
  file = arg[i]
  local result = dofile(file)
  if file:find("/contract/", #suite, true) then
    table.move(result, 1, #result, #clauses + 1, clauses)
  end
end
for _, clause in ipairs(clauses) do
  if not covered[clause.id] then
    problems[#problems + 1] = clause.id .. " has no scenario"
  end
end
print(("%d clauses\n%s"):format(#clauses, table.concat(problems, "\n")))
os.exit(#clauses > 0 and #problems == 0)
