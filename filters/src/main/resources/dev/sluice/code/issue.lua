#!lua
-- Makes a code the recipient's latest. Returns 1.
-- KEYS  the recipient: a hash of code and ends; of old_code and old_ends, for the one before; and
--       of failures and forgiven. Times are epoch milliseconds
-- ARGV  the code's HMAC; its ttl in milliseconds
local now = math.floor(require('redis/clock') / 1000)
local code, ends = unpack(redis.call('HMGET', KEYS[1], 'code', 'ends'))
redis.call('HSET', KEYS[1], 'code', ARGV[1], 'ends', now + ARGV[2], 'old_code', code or '', 'old_ends', ends or 0)
if redis.call('PTTL', KEYS[1]) < tonumber(ARGV[2]) then
  redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
return 1
