-- Allocation and garbage collection: short-lived trees beside a long-lived one.
local function tree(depth)
  if depth == 0 then return {} end
  return { tree(depth - 1), tree(depth - 1) }
end

local function count(node)
  if not node[1] then return 1 end
  return 1 + count(node[1]) + count(node[2])
end

local old = tree(13)
local nodes = 0
for depth = 4, 12, 4 do
  for _ = 1, 1 << (16 - depth) do nodes = nodes + count(tree(depth)) end
end
print(nodes, count(old))
