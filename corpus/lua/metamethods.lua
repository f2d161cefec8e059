-- Metamethods: overloaded operators, a proxy table and a callable object.
local Vector = {}
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return vector((a.x + b.x) % 1000, (a.y + b.y) % 1000) end
function Vector.__mul(a, b) return a.x * b.x + a.y * b.y end
function Vector.__eq(a, b) return a.x == b.x and a.y == b.y end
function Vector.__lt(a, b) return a.x < b.x end
function Vector.__len(a) return a.x + a.y end

local store = {}
local proxy = setmetatable({}, {
  __index = function(_, key) return store[key] or 0 end,
  __newindex = function(_, key, value) store[key] = value end,
})
local double = setmetatable({}, { __call = function(_, n) return 2 * n end })

local position, step, total = vector(0, 0), vector(3, 7), 0
for i = 1, 160000 do
  position = position + step
  if position == step or position < step then total = total + 1 end
  proxy[i % 64] = proxy[i % 64] + double(#position)
  total = total + position * step
end
print(total, proxy[0], proxy[63])
