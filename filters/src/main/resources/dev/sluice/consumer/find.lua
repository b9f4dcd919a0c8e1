#!lua flags=no-writes
-- Reads one consumer. Returns the log's head, the time in microseconds, the id and the record.
-- The record is nil if there is no such consumer.
-- KEYS  the records; the keys' owners; the change log
-- ARGV  'id' and an id, or 'key' and a key's hash
local id = ARGV[2]
if ARGV[1] == 'key' then
  id = redis.call('HGET', KEYS[2], ARGV[2])
end
local record = id and redis.call('HGET', KEYS[1], id)
return { require('consumer/log').head(KEYS[3]), require('redis/clock'), id, record }
