#!lua flags=allow-oom
-- Frees a lock regardless of its owner. Returns 1 if it was held, 0 if not, and -1 if it stays held
-- because its grant has another fencing token.
-- KEYS  the lock; its shard
-- ARGV  the signal channel; the fencing token of the grant to end, or 0 for any
if ARGV[2] ~= '0' then
  local ends_ms, _, token = cmsgpack.unpack(redis.call('HGET', KEYS[2], KEYS[1]) or '')
  if not ends_ms or ends_ms <= require('redis/clock') / 1000 then
    return 0
  elseif token ~= tonumber(ARGV[2]) then
    return -1
  end
end
redis.call('HDEL', KEYS[2], KEYS[1])
redis.pcall('PUBLISH', ARGV[1], 'free ' .. KEYS[1])
return redis.call('DEL', KEYS[1])
