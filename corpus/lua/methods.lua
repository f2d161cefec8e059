-- Method calls through classes, with inheritance and chaining.
local function class(parent)
  local new = setmetatable({}, parent)
  new.__index = new
  return new
end

local Shape = class()
function Shape:scale(factor)
  self.size = self.size * factor % 97 + 1
  return self
end
function Shape:weight() return self:area() * self.density end

local Square = class(Shape)
function Square:area() return self.size * self.size end

local Cube = class(Square)
function Cube:area() return 6 * Square.area(self) end

local shapes = {}
for i = 1, 100 do
  shapes[i] = setmetatable({ size = i, density = i % 5 + 1 }, i % 3 == 0 and Cube or Square)
end

local total = 0
for round = 1, 6000 do
  for i = 1, #shapes do total = total + shapes[i]:scale(round % 7 + 1):weight() end
end
print(total)
