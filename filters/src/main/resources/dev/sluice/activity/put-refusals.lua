#!lua
-- Keeps each refusal unless a later one has its id, and drops the oldest of a full pool. Returns 1.
-- KEYS  a pool's ids, scored by the millisecond of their refusal; its refusals, a hash by id
-- ARGV  the pool's capacity; its retention in milliseconds; then id, millisecond, JSON ...
for i = 3, #ARGV, 3 do
  if redis.call('ZADD', KEYS[1], 'GT', 'CH', ARGV[i + 1], ARGV[i]) == 1 then
    redis.call('HSET', KEYS[2], ARGV[i], ARGV[i + 2])
  end
end

for _ = ARGV[1] + 1, redis.call('ZCARD', KEYS[1]) do
  redis.call('HDEL', KEYS[2], redis.call('ZPOPMIN', KEYS[1])[1])
end
redis.call('PEXPIRE', KEYS[1], ARGV[2])
redis.call('PEXPIRE', KEYS[2], ARGV[2])
return 1
