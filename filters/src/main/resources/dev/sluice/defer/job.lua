-- One job, for the scripts that change it. Times are epoch milliseconds.
-- KEYS  the shard's index: names by due time. The job: a hash of state, attempts, due,
--       owner, failure, request and line (its method and path, for operators; older jobs have none).
--       The shard's dead letters: names by when they died
-- ARGV  the job's name; the signal channel; then the script's own
--
--   scheduled -> running -> delivered, dead, or scheduled again
--   scheduled -> cancelled          dead -> scheduled
--
-- `due` is when a scheduled job may start, and when a running one's lease ends.
local DAY = 86400000
local index, key, dead, name = KEYS[1], KEYS[2], KEYS[3], ARGV[1]
local job = { now = math.floor(require('redis/clock') / 1000) }

function job.read(...)
  return unpack(redis.call('HMGET', key, ...))
end

function job.write(...)
  redis.call('HSET', key, ...)
end

function job.set_due(state, due)
  job.write('state', state, 'due', due)
  redis.call('ZADD', index, due, name)
end

-- `now` was rounded down, so a delay gets a millisecond more: nothing is ever early.
function job.schedule(delay, date)
  job.set_due('scheduled', math.max(job.now + delay + math.min(delay, 1), date))
  redis.call('HDEL', key, 'owner')
  if redis.call('ZRANK', index, name) == 0 then
    redis.pcall('PUBLISH', ARGV[2], 'due ' .. index)
  end
end

-- A dead letter keeps its request for 14 days. Of any other job, the state is kept for one.
function job.finish(state)
  job.write('state', state)
  redis.call('ZREM', index, name)
  if state == 'dead' then
    redis.call('HDEL', key, 'owner', 'due')
    redis.call('PEXPIRE', key, 14 * DAY)
    redis.call('ZADD', dead, job.now, name)
    local trim = require('redis/trim')
    trim(dead, job.now - 14 * DAY)
    redis.call('PEXPIRE', dead, 14 * DAY)
  else
    redis.call('HDEL', key, 'owner', 'due', 'request', 'line')
    redis.call('PEXPIRE', key, DAY)
  end
end

return job
