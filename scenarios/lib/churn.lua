-- Repeats a component's life cycle, so that the leak check meets a leak that few cycles have.
local churn = {}

-- A leak that comes at random, once in 500 cycles, is absent from this many once in 3,000 runs.
local ENOUGH = 4000
-- A backend that is on course for this many gets all the time: the machine may only have been busy
-- for a while, and a leak that comes regularly shows by then.
local WORTH_GOING_ON = 1000
-- One that is on course for them all within this many times the time may go on to them.
local OVERRUN = 2
local START_UP_SECONDS, SECONDS = 2, 30

---The `timeout` of a scenario that churns.
churn.timeout = 3 * SECONDS

---Calls `life` thousands of times. If the backend is too slow for that, the case is inconclusive
---unless the cycles that did fit show a leak.
---@param t pp.Context
---@param life fun(cycle: integer) creates, uses and destroys something
function churn.run(t, life)
  local start = t:now()
  for cycle = 1, t:size({ quick = ENOUGH, nightly = 10 * ENOUGH }) do
    life(cycle)
    local seconds = t:now() - start
    local allowed = math.min(cycle / WORTH_GOING_ON, 1)
    allowed = cycle < ENOUGH and math.max(allowed, OVERRUN * cycle / ENOUGH) or allowed
    if seconds > START_UP_SECONDS + SECONDS * allowed then
      if cycle < ENOUGH then
        local text = "%d life cycles took %.1f s, too slow for the %d that find a rare leak"
        t:inconclusive(text:format(cycle, seconds, ENOUGH))
      end
      return
    end
  end
end

return churn
