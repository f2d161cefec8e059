-- table.sort: C calls back into Lua for each comparison, on numbers and on records.
local state = 42
local function random(limit)
  state = (state * 1103515245 + 12345) % 2147483648
  return state // 256 % limit
end

local numbers, people = {}, {}
for i = 1, 50000 do numbers[i] = random(1000000) end
for i = 1, 15000 do people[i] = { id = i, age = random(90), name = "n" .. random(5000) } end

table.sort(numbers, function(a, b) return a > b end)
table.sort(people, function(a, b)
  if a.age ~= b.age then return a.age < b.age end
  if a.name ~= b.name then return a.name < b.name end
  return a.id < b.id
end)

local digest = 0
for i, person in ipairs(people) do digest = (digest * 31 + person.id + numbers[i]) % 1000000007 end
print(numbers[1], numbers[#numbers], digest)
