-- Closures: made, composed and called, with shared upvalues and as iterators.
local function counter()
  local count = 0
  return function(step) count = count + step end, function() return count end
end

local function compose(f, g) return function(x) return f(g(x)) end end
local function adder(n) return function(x) return x + n end end

local function range(last)
  local i = 0
  return function()
    i = i + 1
    if i <= last then return i end
  end
end

local total = 0
for i = 1, 50000 do
  local add, get = counter()
  local shift = compose(adder(i), adder(3))
  for n in range(5) do add(shift(n)) end
  total = total + get()
end
print(total)
