-- The requests of the cache's models: drawn ones, numbered ones, and families of near misses.
local requests = {}

---A request as a program spells it: its `kind`, and how its convolution differs from the smallest.
---@class pp.RequestFields: pp.ConvolutionOptions
---@field kind "weights"|"table"
---@field last? number replaces the last bias, or the last weight if there is no bias

---@class pp.Request
---@field kind "weights"|"table"
---@field key string|integer equal exactly when requests are
---@field device integer
---@field convolution pp.Convolution
---@field fields? pp.RequestFields

-- Small, because under a schedule each word that a build writes is a step. Its table has padding.
local SMALLEST = {
  device = 0, input_channels = 2, kernel_height = 1, kernel_width = 2,
  dilation_height = 1, dilation_width = 1,
  output_channels = 3, tile = 2, flipped = false, weights = 1, bias = 1,
  input_height = 1, input_width = 2, stride_height = 1, stride_width = 1,
  padding_height = 0, padding_width = 1,
}
local LARGEST_FIELD = 1 << 16

local function with_shared(...)
  return { "device", "input_channels", "kernel_height", "kernel_width", "dilation_height",
    "dilation_width", ... }
end

---The sizes that are part of each kind's key.
requests.sizes = {
  weights = with_shared("output_channels", "tile"),
  table = with_shared("input_height", "input_width", "stride_height", "stride_width",
    "padding_height", "padding_width"),
}
requests.kinds = { "weights", "table" }

local function copy(from, into)
  into = into or {}
  for name, value in pairs(from) do
    into[name] = value
  end
  return into
end

local function positions(input, padding, kernel, dilation, stride)
  return math.max((input + 2 * padding - (kernel - 1) * dilation - 1) // stride + 1, 0)
end

---Sets what is no part of the key so that the rest is valid, and cheap, if it can be.
---@return number floats about how many the convolution takes: infinite if it is not valid
local function fit(kind, o)
  local taps = o.kernel_height * o.kernel_width
  if kind == "weights" then
    o.stride_height, o.stride_width = LARGEST_FIELD, LARGEST_FIELD
    o.padding_height = (o.kernel_height - 1) * o.dilation_height
    o.padding_width = (o.kernel_width - 1) * o.dilation_width
    local fits = math.max(o.padding_height, o.padding_width) <= LARGEST_FIELD
    return fits and 1.0 * taps * o.input_channels * (o.output_channels + o.tile) or math.huge
  end
  o.output_channels, o.tile = 1, 1
  local rows =
    positions(o.input_height, o.padding_height, o.kernel_height, o.dilation_height, o.stride_height)
  local columns =
    positions(o.input_width, o.padding_width, o.kernel_width, o.dilation_width, o.stride_width)
  local cells = 1.0 * taps * rows * columns
  local floats = (1.0 * o.input_height * o.input_width + taps) * o.input_channels
  return cells > 0 and 4 * cells + floats / 4 or math.huge
end

---@param fields pp.RequestFields
---@return table options
---@return number floats
local function options_of(fields)
  local options = copy(fields, copy(SMALLEST))
  options.kind, options.last = nil, nil
  return options, fit(fields.kind, options)
end

---@param fields pp.RequestFields
---@return string
function requests.key(fields)
  local options, parts = options_of(fields), { fields.kind }
  for index, name in ipairs(requests.sizes[fields.kind]) do
    parts[index + 1] = options[name]
  end
  if fields.kind == "weights" then
    table.insert(parts, ("%s %s"):format(options.flipped, options.weights))
    table.insert(parts, ("%s %s"):format(options.bias, fields.last))
  end
  return table.concat(parts, " ")
end

---Draws a request that differs from `like` in one field, if in any.
---@param d pp.Drawer
---@param like pp.RequestFields
---@return pp.RequestFields
function requests.vary(d, like)
  local fields, other = copy(like), like.kind == "table" and "size" or "contents"
  local what = d:pick({ "device", "input_channels", "size", other })
  if what == "contents" then
    -- No seed gives a fraction, so `last` always makes another request.
    local change = d:pick({ { "weights", 2 }, { "bias", 2 }, { "bias", false }, { "flipped", true },
      { "last", 0.5 } })
    fields[change[1]] = change[2]
  else
    local name = what == "size" and d:pick(requests.sizes[like.kind]) or what
    local largest = name == "device" and LARGEST_FIELD or name == "input_channels" and 8 * d.fuel
    local least = (name == "device" or name:find("^padding")) and 0 or 1
    fields[name] = d:count(least, largest or 999)
  end
  d:require(select(2, options_of(fields)) <= 32 * d.fuel)
  return fields
end

---Each call gives other addresses.
---@param t pp.Context
---@param fields pp.RequestFields
---@param input? integer a seed for the image, which is part of no key
---@return pp.Request
function requests.make(t, fields, input)
  local options = options_of(fields)
  options.input = input
  local convolution = t:convolution(options)
  if fields.last then
    local array = options.bias and "bias" or "weights"
    convolution:set(array, convolution:count(array), fields.last)
  end
  return { kind = fields.kind, key = requests.key(fields), device = options.device,
    convolution = convolution, fields = fields }
end

local OUTPUTS, CHANNELS = { 1, 2, 1, 3, 1, 20, 40 }, { 1, 3, 17, 70, 512 }
local DEVICES = { 0, 1, 0, 2, 0, 1, 17, 256, LARGEST_FIELD - 1 }

---One of a series of requests of both kinds, many sizes and devices. None equals a drawn one.
---@param t pp.Context
---@param number integer from 1 to 64,000
---@param input? integer a seed for the image
---@return pp.Request
function requests.numbered(t, number, input)
  local kind = number % 4 == 0 and "table" or "weights"
  local device = DEVICES[number % #DEVICES + 1]
  local options = { device = device, kernel_height = 1, kernel_width = 1, input_height = 1,
    input_width = 1, tile = 1, input = input }
  options.weights, options.stride_width = 1000 + number, 1000 + number
  if kind == "table" then
    options.input_channels = CHANNELS[(number // 4 - 1) % #CHANNELS + 1]
  else
    options.output_channels = OUTPUTS[(number - 1) % #OUTPUTS + 1]
  end
  return { kind = kind, key = number, device = device, convolution = t:convolution(options) }
end

---@class pp.Family
---@field kind "weights"|"table"
---@field along string[] the fields that take `length` values, one at a time
---@field length integer
---@field step? integer between those values; 1 if absent
---@field across? string a field that takes `rows` values meanwhile
---@field rows? integer
---@field from? integer what every size starts at; 1 if absent
---@field padded? boolean the image is mostly padding, so that a large kernel fits

---Visits each shape of a family. A key that packs, sums, joins or mixes two sizes gives
---one digest for two points of a small grid, and most often for two on its axes.
---@param t pp.Context
---@param family pp.Family
---@param visit fun(convolution: pp.Convolution)
function requests.each_shape(t, family, visit)
  local kind, across, options = family.kind, family.across, copy(SMALLEST)
  for _, name in ipairs(requests.sizes[kind]) do
    options[name] = family.from or 1
  end
  if family.padded and kind == "table" then
    options.padding_height, options.padding_width = 160, 160
    options.stride_height, options.stride_width = 400, 400
  end
  for _ = 1, family.rows or 1 do
    for _, name in ipairs(family.along) do
      local first, step = options[name], family.step or 1
      for value = first, math.min(first + (family.length - 1) * step, LARGEST_FIELD), step do
        options[name] = value
        if fit(kind, options) <= 8192 then
          visit(t:convolution(options))
        end
      end
      options[name] = first
    end
    if across then
      options[across] = options[across] + 1
    end
  end
end

-- Pairs with equal sums, exclusive-ors, magnitudes or whole parts; that differ in the lowest bit;
-- and that compare otherwise as numbers than as bytes.
local TWINS = { { 1, 4 }, { 4, 1 }, { 2, 3 }, { -1, -4 }, { 5, 5 }, { 6, 6 }, { 1.5, 4 },
  { 1 + 2 ^ -23, 4 }, { 0.0, 0.0 }, { -0.0, 0.0 }, { 2 ^ -149, 0.0 }, { 0 / 0, 0.0 } }

---Rewrites an array in place, and calls `visit` for each of its contents: `places` single elements
---changed, from both ends and evenly between, and then pairs of elements `apart`.
---@param convolution pp.Convolution
---@param array pp.ConvolutionArray
---@param places integer
---@param apart? integer
---@param visit fun(convolution: pp.Convolution)
function requests.each_content(convolution, array, places, apart, visit)
  local count = convolution:count(array)
  visit(convolution)
  for place = 0, math.min(places, count) - 1 do
    local index = count - place * (count - 1) // math.max(math.min(places, count) - 1, 1)
    local before = convolution:get(array, index)
    convolution:set(array, index, before + 0.5)
    visit(convolution)
    convolution:set(array, index, before)
  end
  for _, twin in ipairs(apart and apart < count and TWINS or {}) do
    convolution:set(array, count - apart, twin[1])
    convolution:set(array, count, twin[2])
    visit(convolution)
  end
end

return requests
