#!lua flags=allow-oom
-- Starts an owner's lease afresh. Returns 1, or 0 if the lease is not its own any more.
-- KEYS  the semaphore; to record a token as well, its shard
-- ARGV  the owner; the lease in milliseconds; the token
local permits = require('lock/permits')
local now = math.floor(require('redis/clock') / 1000)

if (tonumber(redis.call('ZSCORE', KEYS[1], ARGV[1])) or 0) <= now then
  return 0
end
permits.grant(KEYS[1], ARGV[1], now, tonumber(ARGV[2]))
if KEYS[2] then
  permits.raise(KEYS[2], tonumber(ARGV[3]), 0)
end
return 1
