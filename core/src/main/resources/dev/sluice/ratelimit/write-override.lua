#!lua flags=allow-oom
-- Sets or removes an override. Returns 1 and the previous version, or {0} if there was none to remove.
-- It only ever extends the hash's TTL; prune-overrides.lua shortens it. The signal has the previous
-- version, the new one and the id, and a hash tag that keeps it in the slot of the key.
-- KEYS  the overrides: a hash of 'version', and for each key's id three MessagePack values: the
--       millisecond at which it expires (0: never), its subject and its limits
-- ARGV  the signal channel; the new version; the key's id. To set one: the subject; the limits;
--       its TTL in milliseconds (0: none)
local previous = redis.call('HGET', KEYS[1], 'version') or 'none'
if ARGV[4] then
  local is_first = redis.call('EXISTS', KEYS[1]) == 0
  local expires_at = ARGV[6] == '0' and 0 or math.floor(require('redis/clock') / 1000) + ARGV[6]
  redis.call('HSET', KEYS[1], ARGV[3], cmsgpack.pack(expires_at, ARGV[4], ARGV[5]))
  if expires_at == 0 then
    redis.call('PERSIST', KEYS[1])
  else
    redis.call('PEXPIREAT', KEYS[1], expires_at, is_first and 'NX' or 'GT')
  end
elseif redis.call('HDEL', KEYS[1], ARGV[3]) == 0 then
  return { 0 }
end
redis.call('HSET', KEYS[1], 'version', ARGV[2])
local signal = { 'written', KEYS[1], previous, ARGV[2], ARGV[3], '{' .. KEYS[1] .. '}' }
redis.pcall('PUBLISH', ARGV[1], table.concat(signal, ' '))
return { 1, previous }
