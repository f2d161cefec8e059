-- Coroutines: a pipeline of generators, and a scheduler of short tasks.
local function numbers(last)
  return coroutine.wrap(function()
    for i = 1, last do coroutine.yield(i) end
  end)
end

local function squares_of_odd(source)
  return coroutine.wrap(function()
    for n in source do
      if n % 2 == 1 then coroutine.yield(n * n % 1000) end
    end
  end)
end

local total = 0
for n in squares_of_odd(numbers(300000)) do total = total + n end

local function task(id)
  for step = 1, 10 do total = total + coroutine.yield(id + step) end
end

for _ = 1, 200 do
  local tasks = {}
  for id = 1, 100 do tasks[id] = coroutine.create(task) end
  while coroutine.status(tasks[1]) ~= "dead" do
    for id = 1, #tasks do assert(coroutine.resume(tasks[id], id)) end
  end
end
print(total)
