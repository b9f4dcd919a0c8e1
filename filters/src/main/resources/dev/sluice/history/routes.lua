#!lua flags=no-writes
-- Returns each route and its counts, summed over some minutes. See add.lua.
-- KEYS  minutes
local sums, rows = {}, {}
for _, minute in ipairs(KEYS) do
  local fields = redis.call('HGETALL', minute)
  for i = 1, #fields, 2 do
    local route, counts = fields[i], { cmsgpack.unpack(fields[i + 1]) }
    if sums[route] then
      for n = 1, 4 do
        sums[route][n] = sums[route][n] + counts[n]
      end
    elseif route ~= '' then
      sums[route] = counts
      rows[#rows + 1] = route
      rows[#rows + 1] = counts
    end
  end
end
return rows
