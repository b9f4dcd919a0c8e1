#!lua flags=allow-oom
-- Cancels a scheduled job, starts a dead one afresh, or deletes one that is not running. Returns its
-- state, attempts, last failure and sealed line after that (before it, for a deletion), or nothing
-- if there is no such job. See job.lua.
-- ARGV  3: 'cancel', 'redeliver', 'delete' or 'show'
local job = require('defer/job')

local before = job.read('state')
if ARGV[3] == 'cancel' and before == 'scheduled' then
  job.finish('cancelled')
elseif ARGV[3] == 'redeliver' and before == 'dead' then
  redis.call('PERSIST', KEYS[2])
  redis.call('ZREM', KEYS[3], ARGV[1])
  job.write('attempts', 0)
  job.schedule(0, 0)
end

local state, attempts, failure, line = job.read('state', 'attempts', 'failure', 'line')
if ARGV[3] == 'delete' and state ~= 'running' then
  redis.call('ZREM', KEYS[1], ARGV[1])
  redis.call('ZREM', KEYS[3], ARGV[1])
  redis.call('UNLINK', KEYS[2])
end
return state and { state, tonumber(attempts), failure or '', line or '' } or {}
