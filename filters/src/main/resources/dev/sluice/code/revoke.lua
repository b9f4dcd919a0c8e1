#!lua flags=allow-oom
-- Puts the code before back in the place of one that was not sent. See issue.lua.
-- KEYS  the recipient
-- ARGV  the code's HMAC
local code, old_code, old_ends = unpack(redis.call('HMGET', KEYS[1], 'code', 'old_code', 'old_ends'))
if code == ARGV[1] then
  redis.call('HSET', KEYS[1], 'code', old_code, 'ends', old_ends, 'old_code', '', 'old_ends', 0)
elseif old_code == ARGV[1] then
  redis.call('HSET', KEYS[1], 'old_code', '', 'old_ends', 0)
end
return 1
