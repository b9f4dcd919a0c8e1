#!lua flags=allow-oom
-- Creates, changes or deletes a consumer, if its record is still the one that the caller read.
-- Returns 1; or, with no effect, 0 if the record has changed and -1 if a new key has another owner.
-- It runs in a full Redis too, so that a key can always be revoked.
-- KEYS  the records: a hash of JSON by id, whose layout Consumer.java has
--       the keys' owners: a hash of ids by the key's SHA-256 in hex
--       the index: a sorted set of ids, all with the score 0
--       the change log; see log.lua
--       the disabled: a sorted set of ids, scored by the time of their last change
-- ARGV  the signal channel; the id; the record before; the record after ('' for none); 1 if it
--       is disabled, or else 0; how many keys are added; the hashes of those, and then of the keys
--       that are removed
local records, owners, index, log, disabled = unpack(KEYS)
local channel, id, before, after, is_disabled = unpack(ARGV, 1, 5)
local first_added, first_removed = 7, 7 + ARGV[6]

if (redis.call('HGET', records, id) or '') ~= before then
  return 0
end
for i = first_added, first_removed - 1 do
  if redis.call('HGET', owners, ARGV[i]) then
    return -1
  end
end

for i = first_added, first_removed - 1 do
  redis.call('HSET', owners, ARGV[i], id)
end
for i = first_removed, #ARGV do
  redis.call('HDEL', owners, ARGV[i])
end
if after == '' then
  redis.call('HDEL', records, id)
  redis.call('ZREM', index, id)
else
  redis.call('HSET', records, id, after)
  redis.call('ZADD', index, 0, id)
end
local now = require('redis/clock')
if is_disabled == '1' then
  redis.call('ZADD', disabled, now, id)
else
  redis.call('ZREM', disabled, id)
end
require('consumer/log').append(log, id, now)
redis.pcall('PUBLISH', channel, 'changed ' .. log)
return 1
