-- The string library without patterns: formatting, slicing, case and concatenation.
local digest, length = 0, 0
for i = 1, 70000 do
  local line = string.format("%s-%05d:%x", "item", i, i * 7)
  local shout = line:upper() .. "/" .. line:sub(6, 10):reverse()
  local padded = ("."):rep(i % 8) .. shout:lower() .. string.char(65 + i % 26)
  length = length + padded:len() + #tostring(i)
  digest = (digest * 31 + padded:byte(-1) + tonumber(line:sub(6, 10))) % 1000000007
end
print(length, digest)
