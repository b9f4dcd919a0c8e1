-- The change log: a sorted set with a member 'SEQUENCE ID' for each write, scored by its sequence
-- number. That is Redis's time in microseconds, or one more than the last if that is higher, so a
-- write that a failover has lost does not pass its number on to another.
local MAX_ENTRIES = 10000

local log = {}

-- The last sequence number, or 0.
function log.head(key)
  return tonumber(redis.call('ZRANGE', key, -1, -1, 'WITHSCORES')[2]) or 0
end

function log.append(key, id, now)
  local sequence = math.max(now, log.head(key) + 1)
  redis.call('ZADD', key, sequence, string.format('%.0f ', sequence) .. id)
  if redis.call('ZCARD', key) > MAX_ENTRIES then
    redis.call('ZPOPMIN', key)
  end
end

-- A member's sequence number and id.
function log.parse(member)
  local space = string.find(member, ' ', 1, true)
  return tonumber(string.sub(member, 1, space - 1)), string.sub(member, space + 1)
end

return log
