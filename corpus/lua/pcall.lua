-- Protected calls, of which one in eight raises an error.
local function checked(n)
  if n % 16 == 0 then error({ code = n % 100 }) end
  if n % 16 == 8 then error("rejected", 0) end
  return n % 1000
end

local function describe(problem) return type(problem) == "table" and problem.code or #problem end

local total, failures = 0, 0
for i = 1, 450000 do
  local ok, result = pcall(checked, i)
  if ok then total = total + result else failures = failures + 1 end
  total = total + select(2, xpcall(checked, describe, i + 3))
end
print(total, failures)
