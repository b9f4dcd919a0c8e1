#!lua flags=allow-oom
-- Reads one key's state and changes nothing, but recalls its leases. Returns the time left of its
-- ban, and for each limit the tokens available, those in leases, and the time until it is full.
-- Returns nothing if a log is behind, which acquire.lua must put right first.
-- KEYS  see limit-args.lua
-- ARGV  the signal channel; then each limit
local now = require('redis/clock')
local key_state = require('ratelimit/key-state')
local limit_args = require('ratelimit/limit-args')

local buckets = key_state.decode(redis.call('GET', KEYS[1]))
local limits, behind = limit_args.open(key_state, buckets, 2, now, 1, 0, true)
if behind then
  return {}
end

local result, has_leases = { key_state.banned_for(buckets, now) }, false
for i, limit in ipairs(limits) do
  result[3 * i - 1], result[3 * i] = limit.burst - limit.bucket.used, limit.bucket.leased
  result[3 * i + 1] = limit_args.time_until(limit, limit.burst, now)
  has_leases = has_leases or limit.bucket.leased > 0
end
if has_leases then
  redis.pcall('PUBLISH', ARGV[1], 'recall ' .. KEYS[1])
end
return result
