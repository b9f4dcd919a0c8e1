#!lua flags=no-writes
-- Reads rows of one shard of one month, in order. add-batch.lua has the layout.
--
-- KEYS     the hash of rows, and its index
-- ARGV     the field after which to start, and the most rows to read
-- Returns  {0, fields, their values}; after a 0, no replica is waited for

local fields = redis.call('ZRANGE', KEYS[2], '(' .. ARGV[1], '+', 'BYLEX', 'LIMIT', 0, ARGV[2])
return { 0, fields, #fields > 0 and redis.call('HMGET', KEYS[1], unpack(fields)) or {} }
