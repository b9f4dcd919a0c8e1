#!lua flags=no-writes
-- For each minute that was reported, returns its position in KEYS and one field's counts. See add.lua.
-- KEYS  minutes
-- ARGV  a route, or '' for the total
local rows = {}
for position, minute in ipairs(KEYS) do
  local total, wanted = unpack(redis.call('HMGET', minute, '', ARGV[1]))
  if total then
    rows[#rows + 1] = position
    rows[#rows + 1] = wanted and { cmsgpack.unpack(wanted) } or { 0, 0, 0, 0 }
  end
end
return rows
