#!lua
-- Stores a new job. Returns 1, or 0 if its shard is full. See job.lua.
-- ARGV  3 on: the delay; the earliest date; the maximum number of jobs in the shard; the sealed request
--       and line
local job = require('defer/job')
if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[5]) then
  return 0
end
job.write('attempts', 0, 'request', ARGV[6], 'line', ARGV[7])
job.schedule(tonumber(ARGV[3]), tonumber(ARGV[4]))
return 1
