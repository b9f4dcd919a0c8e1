#!lua
-- Adds a gateway's report to a minute, unless it has been added before. Returns 1 if it was new.
-- KEYS  the minute: a hash from each route, and from '' for the total, to four MessagePack numbers
--       (requests, refused, errors, tokens); the gateway's last sequence number
-- ARGV  the report's sequence number; the retention in seconds; the most routes in a minute;
--       then field, requests, refused, errors, tokens ..., the total first
if tonumber(ARGV[1]) <= (tonumber(redis.call('GET', KEYS[2])) or 0) then
  return 0
end
redis.call('SET', KEYS[2], ARGV[1], 'EX', ARGV[2])

local stored, room, updated = {}, ARGV[3] + 1, {}
local fields = redis.call('HGETALL', KEYS[1])
for i = 1, #fields, 2 do
  stored[fields[i]], room = fields[i + 1], room - 1
end

for i = 4, #ARGV, 5 do
  local before = stored[ARGV[i]]
  if before or room > 0 then
    room = before and room or room - 1
    local counts = before and { cmsgpack.unpack(before) } or { 0, 0, 0, 0 }
    for n = 1, 4 do
      counts[n] = counts[n] + ARGV[i + n]
    end
    updated[#updated + 1] = ARGV[i]
    updated[#updated + 1] = cmsgpack.pack(unpack(counts))
  end
end
redis.call('HSET', KEYS[1], unpack(updated))
redis.call('EXPIRE', KEYS[1], ARGV[2])
return 1
