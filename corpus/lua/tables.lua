-- The table library, and iteration over arrays and hash tables.
local total = 0
for round = 1, 2500 do
  local list, set = {}, {}
  for i = 1, 100 do table.insert(list, i * round % 101) end
  for i = 1, 5 do table.insert(list, i * 10, table.remove(list)) end
  for i, value in ipairs(list) do set[value * 1000] = i end
  for key, value in pairs(set) do total = total + key + value end
  local copy = table.move(list, 1, 20, 1, {})
  total = total + #table.concat(copy, ",") + math.max(table.unpack(copy))
  while #list > 50 do total = total + table.remove(list) end
end
print(total)
