#!lua flags=allow-oom
-- Renews or ends a running attempt. Returns 1, or 0 if the record is not its own any more.
-- KEYS  the record
-- ARGV  the owner; the lease and the ttl in milliseconds; the new state; the result, if it is 'done'
if redis.call('HGET', KEYS[1], 'owner') ~= ARGV[1] then
  return 0
end

if ARGV[4] == 'free' then
  redis.call('DEL', KEYS[1])
elseif ARGV[4] == 'running' then
  redis.call('HSET', KEYS[1], 'deadline', math.floor(require('redis/clock') / 1000) + ARGV[2])
  redis.call('PEXPIRE', KEYS[1], ARGV[2] + ARGV[3])
else
  redis.call('HDEL', KEYS[1], 'owner', 'deadline')
  redis.call('HSET', KEYS[1], 'state', ARGV[4], 'result', ARGV[5])
  redis.call('PEXPIRE', KEYS[1], ARGV[3])
end
return 1
