#!/usr/bin/env lua5.4
-- Usage: scripts/contract-page.lua > docs/contract.md
--
-- Writes the contract's page from the clauses in scenarios/contract/.

local root = arg[0]:match("^(.*)/") .. "/.."

local names = {}
for name in io.lines(root .. "/harness/components/list.txt") do
  names[#names + 1] = name
end
names[#names + 1] = "driver"

io.write([[
# The contract

<!-- Generated from scenarios/contract/ by scripts/contract-page.lua. -->

A clause states behaviour that a library's user can observe, never a way of achieving it. Breaking a
MUST clause fails a case. Breaking a SHOULD clause gives a warning, which `--strict` makes a
failure. A clause applies only to a backend that offers its component and the capabilities that it
needs. The reference offers everything and meets every clause.

`poolproof run --clause ID` runs the scenarios that cover a clause. The links after a rule are
public reports of bugs that break it.
]])

---A link that is named as GitHub would name it, or else after its site.
---@param address string
---@return string
local function link(address)
  local project, number = address:match("^https://github%.com/[^/]+/([^/]+)/%a+/(%d+)$")
  local name = project and project .. "#" .. number or address:match("//([^/]+)")
  return ("[%s](%s)"):format(name, address)
end

for _, name in ipairs(names) do
  local clauses = dofile(root .. "/scenarios/contract/" .. name .. ".lua")
  io.write("\n## ", clauses.title, "\n\n")
  io.write("| Clause | Level | Needs | Rule |\n| --- | --- | --- | --- |\n")
  for _, clause in ipairs(clauses) do
    local needs = {}
    for _, capability in ipairs(clause.needs) do
      if capability ~= name then
        needs[#needs + 1] = "`" .. capability .. "`"
      end
    end
    local rule = clause.text:gsub("|", "\\|")
    for position, address in ipairs(clause.reports or {}) do
      rule = rule .. (position == 1 and " Reports: " or ", ") .. link(address)
    end
    io.write(("| `%s` | %s | %s | %s |\n"):format(
      clause.id, clause.level:upper(), table.concat(needs, ", "), rule))
  end
end
