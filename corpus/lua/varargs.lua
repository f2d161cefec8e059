-- Variable arguments and multiple results: forwarded, selected, packed and unpacked.
local function sum(...)
  local total = 0
  for i = 1, select("#", ...) do total = total + (select(i, ...)) end
  return total
end

local function rotate(first, ...)
  local rest = table.pack(...)
  rest[rest.n + 1] = first
  return table.unpack(rest, 1, rest.n + 1)
end

local function apply(f, ...) return f(...) end

local total = 0
for i = 1, 90000 do
  total = total + apply(sum, apply(rotate, i, 2, 3, 4, 5)) + apply(math.min, i, 500, 1000)
end
print(total)
