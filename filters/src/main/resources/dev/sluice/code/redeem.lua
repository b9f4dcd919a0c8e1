#!lua flags=allow-oom
-- Checks a code. Returns 1 if it was right, and is now used up; 0 if not, which is counted; or
-- minus the milliseconds for which the recipient is locked out. See issue.lua.
-- KEYS  the recipient
-- ARGV  the code's HMAC; the failures allowed; for how many milliseconds they are remembered;
--       'true' if there is room to count those of a recipient who has no code to guess
local now = math.floor(require('redis/clock') / 1000)
local code, ends, failures, forgiven = unpack(redis.call('HMGET', KEYS[1], 'code', 'ends', 'failures', 'forgiven'))
failures = forgiven and now < tonumber(forgiven) and tonumber(failures) or 0
if failures >= tonumber(ARGV[2]) then
  return now - forgiven
end
if code == ARGV[1] and now < tonumber(ends) then
  return redis.call('DEL', KEYS[1])
end
if code or ARGV[4] == 'true' then
  redis.call('HSET', KEYS[1], 'failures', failures + 1, 'forgiven', now + ARGV[3])
  redis.call('PEXPIREAT', KEYS[1], math.max(now + ARGV[3], tonumber(ends) or 0))
end
return 0
