-- Sorts, joins, matches and measures some text.
--
--   lua text.lua EXTRA ALL    percent more work in utflen and utf8_decode, and in all
local extra, all = 1 + arg[1] / 100, 1 + arg[2] / 100
local text = ("naïve café, Größe 42; "):rep(100000)
local ends = utf8.offset(text, 0, math.floor(1100000 * extra * all)) - 1

local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end

local result = 0
for _ = 1, 40 do
  result = result + utf8.len(text, 1, ends)
  local words, counts = {}, {}
  for at = 1, 2500 * all do words[at] = "w" .. at * 7919 % 1009 end
  table.sort(words)
  for word in table.concat(words, " "):gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
  for _ = 1, 100 * all + 0.5 do result = result + fibonacci(14) end
end
print(result)
