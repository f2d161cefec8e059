-- Debian's modules in C register their functions with the interpreter, call back into it, raise
-- errors through it, and take its allocator.
package.cpath = "/usr/lib/x86_64-linux-gnu/lua/5.4/?.so"
local lpeg, lfs = require "lpeg", require "lfs"

local number = lpeg.R "09" ^ 1 / tonumber
local sum = lpeg.P { lpeg.Cf(lpeg.V(2) * ("+" * lpeg.V(2)) ^ 0, function(a, b) return a + b end),
  number + "(" * lpeg.V(1) * ")" }
assert(sum:match(("(1+"):rep(50) .. "2" .. (")"):rep(50)) == 52)
assert(select(2, pcall(lpeg.match, lpeg.Cmt(1, function() error("thrown", 0) end), "x")) == "thrown")

local names = coroutine.wrap(function()
  for name in lfs.dir "/" do coroutine.yield(name) end
end)
local found = {}
for name in names do found[name] = true end
assert(found.usr and not pcall(lfs.dir, "/no such folder"))
collectgarbage()
