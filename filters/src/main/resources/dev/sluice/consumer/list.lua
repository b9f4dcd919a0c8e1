#!lua flags=no-writes
-- Reads a page. Returns the time in microseconds, and then an id and a record for each consumer.
-- KEYS  the records; the index of ids
-- ARGV  the least id; how many at most
local reply = { require('redis/clock') }
for _, id in ipairs(redis.call('ZRANGE', KEYS[2], '[' .. ARGV[1], '+', 'BYLEX', 'LIMIT', 0, ARGV[2])) do
  table.insert(reply, id)
  table.insert(reply, redis.call('HGET', KEYS[1], id))
end
return reply
