#!lua flags=no-writes
-- Returns the subject, requests and refusals of the highest scores. See add.lua.
-- KEYS  a board; its notes
-- ARGV  how many
local ranked, rows = redis.call('ZRANGE', KEYS[1], 0, ARGV[1] - 1, 'REV', 'WITHSCORES'), {}
for i = 1, #ranked, 2 do
  local refused, inherited = unpack(redis.call('HMGET', KEYS[2], 'r' .. ranked[i], 'i' .. ranked[i]))
  local n = #rows
  rows[n + 1], rows[n + 2], rows[n + 3] = ranked[i], ranked[i + 1] - (inherited or 0), tonumber(refused or 0)
end
return rows
