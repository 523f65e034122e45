# Runs scenarios against gadgets.c.
load ../helpers

GADGETS=$BUILD/tests/gadgets.so

# gadgets STATUS TEXT [FAULT [FIELDS]]: standard input is the body, which has a `pool`.
gadgets() {
    scenario case.lua <<LUA
pp.scenario("case", { ${4:-} run = function(t)
  local pool = t:thread_pool({ threads = 1 })
  $(cat)
end })
LUA
    run poolproof run case.lua --out out --seed 1 --backend "$GADGETS" --set "fault=${3:-}"
    [ "$(status_of case)" = "$1" ]
    says "$2"
}
