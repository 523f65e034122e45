-- Judges what a program's stream registries gave out, from the log of its calls. A call took effect
-- at some moment between its `began` and its `time`, and every check holds for any such moments.
local history = {}

---Which pool a request is for.
---@class pp.StreamPoolName
---@field site string pools of different sites have nothing to do with each other
---@field use "compute"|"transfer"
---@field place "device"|"green"|"host"
---@field registry integer
---@field size? integer absent where a library may choose it
---@field most integer streams that it may have

---@class pp.StreamCall
---@field event "open"|"pick"|"lend"|"return"|"break"|"user"|"churn"
---@field began integer
---@field time integer
---@field ids integer[] of the streams given out, broken or made by the user, in order
---@field pool? pp.StreamPoolName
---@field loan? integer for a return, the `time` of its lend
---@field made? integer the most streams that appeared during one of its calls
---@field hurt? boolean it met a failure, so it may have lost a turn or fallen back on any stream
---@field exhausted? boolean
---@field returned? number for a lend, when the return began
---@field ended? number `time`, or for a lend when the return ended

---Splits calls into groups such that no call overlaps one of another group.
---@param calls pp.StreamCall[] in order of beginning
---@param last "time"|"ended" the field that ends a call
---@return pp.StreamCall[][]
local function overlapping(calls, last)
  local groups, busy = {}, 0
  for _, call in ipairs(calls) do
    if call.began > busy then
      groups[#groups + 1] = {}
    end
    table.insert(groups[#groups], call)
    busy = math.max(busy, call[last])
  end
  return groups
end

---A stream stays with one owner and one use.
local function check_owners(t, calls)
  local apart, kinds = t:has("stream_pool.registry"), t:has("stream_pool.kinds")
  local users, registries, uses = {}, {}, {}
  for _, call in ipairs(calls) do
    local pool = call.pool
    for _, id in ipairs(call.ids) do
      if call.event == "user" then
        users[id] = true
      else
        registries[id] = registries[id] or pool.registry
        uses[id] = uses[id] or pool.place == "device" and pool.use or nil
        if apart and registries[id] ~= pool.registry then
          t:clause("stream.registry"):fail("two registries gave out the same stream")
        elseif kinds and pool.place == "device" and uses[id] ~= pool.use then
          t:clause("stream.kinds"):fail("one stream was given out for compute and for transfer")
        end
      end
      if users[id] and registries[id] then
        t:clause("stream.borrowed"):fail("a user's own stream was given out from a pool")
      end
    end
  end
end

---@param calls pp.StreamCall[] in order of ending
local function check_loans(t, calls)
  local holders, broken = {}, {}
  for _, call in ipairs(calls) do
    for _, id in ipairs(call.ids) do
      local holder = holders[id]
      local is_out = holder and holder.returned > call.time
      if call.event == "break" then
        broken[id] = broken[id] or call.time
      elseif call.event == "pick" and is_out and holder.time < call.began then
        t:clause("stream.exclusive"):fail("a stream was picked while it was lent")
      elseif call.event == "lend" and is_out then
        t:clause("stream.exclusive"):fail("a stream was lent twice at once")
      elseif call.event == "lend" and (broken[id] or math.huge) < call.began then
        t:clause("stream.exclusive"):fail("a broken stream was lent")
      end
      holders[id] = call.event == "lend" and call or holder
    end
  end
end

---A library may run out of streams only while some are lent or broken.
local function check_exhaustion(t, calls)
  for _, call in ipairs(calls) do
    local excused = not call.exhausted
    for _, other in ipairs(excused and {} or calls) do
      local is_out = other.event == "lend" and #other.ids > 0 and other.ended > call.began
      excused = excused or other.began < call.time and (is_out or other.event == "break")
    end
    if not excused then
      t:clause("stream.exclusive"):fail("a registry ran out of streams while none was lent")
    end
  end
end

---What is known of one pool's rotation since it was last disturbed.
---@class pp.StreamRotation
---@field size? integer
---@field most integer
---@field seen table<integer, true>
---@field distinct integer
---@field picks table<integer, integer> how often each stream has come
---@field turns integer
---@field after table<integer, integer> the stream that follows each
---@field before table<integer, integer>
---@field latest? integer absent if racing picks have hidden it
---@field grace integer picks that may still come out of turn

local function lose_order(rotation, grace)
  rotation.picks, rotation.after, rotation.before = {}, {}, {}
  rotation.turns, rotation.latest, rotation.grace = 0, nil, grace
end

local function count_streams(t, rotation, ids, clause)
  for _, id in ipairs(ids) do
    rotation.distinct = rotation.distinct + (rotation.seen[id] and 0 or 1)
    rotation.seen[id] = true
  end
  t:clause(clause):at_most(rotation.distinct, rotation.most, "streams of one pool")
end

local function take_turn(t, rotation, id)
  local size, latest, picks = rotation.size, rotation.latest, rotation.picks[id] or 0
  if size and picks ~= rotation.turns // size then
    t:clause("stream.rotation"):fail(("a pool of %d gave a stream again too soon"):format(size))
  elseif latest then
    if (rotation.after[latest] or id) ~= id or (rotation.before[id] or latest) ~= latest then
      t:clause("stream.rotation"):fail("a pool's streams came in another order than before")
    end
    rotation.after[latest], rotation.before[id] = id, latest
  end
  rotation.picks[id], rotation.turns, rotation.latest = picks + 1, rotation.turns + 1, id
end

local function share_turns(t, rotation, ids)
  for _, id in ipairs(ids) do
    rotation.picks[id] = (rotation.picks[id] or 0) + 1
  end
  rotation.turns, rotation.latest = rotation.turns + #ids, nil
  local laps = rotation.size and rotation.turns / rotation.size
  for _, picks in pairs(laps and rotation.picks or {}) do
    if math.abs(picks - laps) >= 1 then
      t:clause("stream.concurrent"):fail("racing picks were not spread evenly over a pool")
    end
  end
end

local function is_same_pool(one, other)
  return one.registry == other.registry and one.place == other.place and one.use == other.use
end

---Follows one pool through the calls on its site. Whatever a library may serve from the same pool
---hides its position, and a loan may even be taken out of it and replaced.
---@param pool pp.StreamPoolName
---@param calls pp.StreamCall[] in order of beginning
local function check_pool(t, pool, calls)
  local relevant, kinds = {}, t:has("stream_pool.kinds") and pool.place == "device"
  for _, call in ipairs(calls) do
    local is_apart = kinds and call.pool.place == "device" and call.pool.use ~= pool.use
    relevant[#relevant + 1] = not is_apart and call or nil
  end
  local rotation = { size = pool.size, most = pool.most, seen = {}, distinct = 0 }
  local rotates = t:has("stream_pool.rotation")
  lose_order(rotation, 0)
  for _, group in ipairs(overlapping(relevant, "ended")) do
    local ids, lent, hurt, shared = {}, false, false, false
    for _, call in ipairs(group) do
      local is_own = is_same_pool(call.pool, pool)
      table.move(call.ids, 1, is_own and #call.ids or 0, #ids + 1, ids)
      lent, shared = lent or call.event ~= "pick", shared or not is_own
      hurt = hurt or call.hurt == true
    end
    if lent then
      rotation.seen, rotation.distinct = {}, 0
    else
      count_streams(t, rotation, ids, #group > 1 and "stream.concurrent" or "stream.bounded")
    end
    if lent or hurt or shared or not rotates then
      lose_order(rotation, (lent or hurt) and pool.most or rotation.grace)
    elseif #group > 1 and rotation.grace > 0 then
      rotation.grace = rotation.grace - #ids
    elseif #group > 1 then
      share_turns(t, rotation, ids)
    else
      for turn = 1 + math.min(math.max(rotation.grace, 0), #ids), #ids do
        take_turn(t, rotation, ids[turn])
      end
      rotation.grace = rotation.grace - #ids
    end
  end
end

---@return integer|nil room the most streams that the picks may have made; nil if nothing says
local function check_pools(t, calls)
  local sites, pools, room, only_picks = {}, {}, 0, true
  for _, call in ipairs(calls) do
    local pool = call.pool
    if pool then
      sites[pool.site] = sites[pool.site] or {}
      table.insert(sites[pool.site], call)
    end
    if call.event == "pick" then
      local name = pool.site .. pool.place .. pool.use .. pool.registry
      pools[name] = pools[name] or { pool = pool, picks = 0 }
      pools[name].picks = pools[name].picks + #call.ids
    end
    only_picks = only_picks and call.event ~= "lend" and call.event ~= "churn" and not call.hurt
  end
  for _, used in pairs(pools) do
    check_pool(t, used.pool, sites[used.pool.site])
    room = room + math.min(used.picks, used.pool.most)
  end
  return only_picks and room or nil
end

local function check_laziness(t, calls)
  for _, group in ipairs(overlapping(calls, "time")) do
    local call = #group == 1 and not group[1].hurt and group[1]
    if call and call.event == "open" then
      t:clause("stream.lazy"):equal(call.made, 0, "streams made with a registry")
    elseif call and call.event == "pick" then
      t:clause("stream.lazy"):at_most(call.made, 1, "streams made by one pick")
    end
  end
end

---Checks the whole log. No call may be in progress.
---@param t pp.Context
---@param log pp.Log of pp.StreamCall
---@param made? integer the streams that these calls made, unless others were making some too
function history.check(t, log, made)
  local calls, by_time = log:entries(), {}
  for _, call in ipairs(calls) do
    by_time[call.time], call.ended = call, call.time
    if call.event == "lend" and #call.ids > 0 then
      call.returned, call.ended = math.huge, math.huge
    elseif call.event == "return" then
      local lend = by_time[call.loan]
      lend.returned, lend.ended = call.began, call.time
    end
  end
  check_owners(t, calls)
  check_loans(t, calls)
  check_exhaustion(t, calls)
  table.sort(calls, function(one, other) return one.began < other.began end)
  local room = check_pools(t, calls)
  if made and t:has("stream_pool.lazy") then
    check_laziness(t, calls)
    t:clause("stream.concurrent"):at_most(made, room or made, "streams made for all the pools")
  end
end

return history
