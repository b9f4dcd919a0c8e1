#!lua flags=allow-oom
-- Records that an instance is alive. Returns how many are; then, to one that has a name, each entry
-- of the roster and the milliseconds since its last heartbeat.
-- KEYS  instances, scored by the millisecond from which each counts as gone; the roster, of
--       id .. name scored by the millisecond of the last heartbeat
-- ARGV  the instance's id; for how many milliseconds it is alive (0: it is leaving); its name or ''
local MINUTE, MAX_LISTED = 60000, 500
local now = math.floor(require('redis/clock') / 1000)

redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
redis.call('PEXPIRE', KEYS[1], MINUTE)
local reply = { redis.call('ZCARD', KEYS[1]) }

if ARGV[3] ~= '' then
  redis.call('ZADD', KEYS[2], ARGV[2] == '0' and 0 or now, ARGV[1] .. ARGV[3])
  redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', now - MINUTE)
  redis.call('PEXPIRE', KEYS[2], MINUTE)
  local roster = redis.call('ZRANGE', KEYS[2], 0, MAX_LISTED - 1, 'WITHSCORES')
  for i = 1, #roster, 2 do
    reply[i + 1], reply[i + 2] = roster[i], now - roster[i + 1]
  end
end
return reply
