-- Lua-to-Lua calls: binary, nested, mutual and tail recursion.
local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

local function tak(x, y, z)
  if y >= x then return z end
  return tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y))
end

local is_odd
local function is_even(n) return n == 0 or is_odd(n - 1) end
function is_odd(n) return n ~= 0 and is_even(n - 1) end

local evens = 0
for n = 1, 1200 do
  if is_even(n) then evens = evens + 1 end
end
print(fib(28), tak(22, 14, 7), evens)
