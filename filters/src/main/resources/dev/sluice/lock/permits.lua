-- A semaphore is a sorted set of owners, scored by the millisecond at which each one's lease ends.
-- The member WANTED, scored below them all, says that somebody waits for a signal.
local MINUTE = 60000000
local permits = { WANTED = '?' }

-- Sets an owner's lease. The key lives as long as its longest.
function permits.grant(key, owner, now, lease, is_new)
  redis.call('ZADD', key, now + lease, owner)
  if is_new or redis.call('PTTL', key) < lease then
    redis.call('PEXPIRE', key, lease)
  end
end

-- Records a fencing token, unless a greater one has been given. Returns the greater. The record
-- only has to outlast a clock that is set back; after a day, the time alone is enough.
function permits.raise(shard, token, step)
  local last = tonumber(redis.call('HGET', shard, 'token')) or 0
  token = math.max(token, last + step)
  redis.call('HSET', shard, 'token', token)
  if math.floor(token / MINUTE) ~= math.floor(last / MINUTE) then
    redis.call('PEXPIRE', shard, 86400000)
  end
  return token
end

return permits
