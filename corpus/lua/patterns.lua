-- Pattern matching: parses, counts and rewrites a web server's log.
local paths = { "/index.html", "/api/v1/users?id=17&sort=name", "/img/logo%20big.png", "/login" }
local lines = {}
for i = 1, 1000 do
  lines[i] = string.format('10.0.%d.%d - [%02d/Mar/2024] "GET %s HTTP/1.1" %d %d',
    i % 7, i % 251, i % 28 + 1, paths[i % #paths + 1], i % 9 == 0 and 404 or 200, i * 37 % 5000)
end
local log = table.concat(lines, "\n")

local function unescape(hex) return string.char(tonumber(hex, 16)) end

local bytes, words, queries, rewritten = 0, 0, 0, 0
for _ = 1, 16 do
  for line in log:gmatch("[^\n]+") do
    local path, status, size = line:match('^[%d.]+ %- %b[] "%u+ (%S+) [^"]*" (%d+) (%d+)$')
    if status == "200" then bytes = bytes + tonumber(size) end
    if path:find("?", 1, true) then queries = queries + 1 end
    rewritten = rewritten + #path:gsub("%%(%x%x)", unescape)
  end
  for _ in log:gmatch("%a+") do words = words + 1 end
  rewritten = rewritten + #log:gsub("(%d+)/(%a+)/(%d+)", "%3-%2-%1")
end
print(bytes, words, queries, rewritten)
