-- Runs before a script that has a deadline, and ends it with no effect if it starts too late.
-- ARGV  last: the deadline in epoch microseconds. It is removed, so the script does not see it
local script_started_micros = require('redis/clock') -- Script.java has the script use it as its clock
if script_started_micros > tonumber(table.remove(ARGV)) then
  return redis.error_reply('LATE the script started after its deadline')
end
