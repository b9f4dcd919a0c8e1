#!lua flags=no-writes
-- Reads the change log. Returns its head, the time in microseconds, whether any consumer exists,
-- whether the log still reaches back to the reader's position, the reader's new position, and, if
-- it does not reach back, a list of the ids that were disabled last.
-- Then come an id and its present record (nil if deleted) for each change.
-- KEYS  the records; the change log; the disabled
-- ARGV  the sequence number of the last change that the reader has; how many changes at most;
--       how many disabled ids at most
local log = require('consumer/log')
local head, after = log.head(KEYS[2]), tonumber(ARGV[1])
local continuous = after == head or redis.call('ZCOUNT', KEYS[2], ARGV[1], ARGV[1]) > 0
local disabled = continuous and {} or redis.call('ZRANGE', KEYS[3], -ARGV[3], -1)
local reply = { head, require('redis/clock'), redis.call('EXISTS', KEYS[1]), continuous and 1 or 0, head, disabled }
if continuous then
  local members = redis.call('ZRANGE', KEYS[2], '(' .. ARGV[1], '+inf', 'BYSCORE', 'LIMIT', 0, ARGV[2])
  for _, member in ipairs(members) do
    local sequence, id = log.parse(member)
    reply[5] = sequence
    table.insert(reply, id)
    table.insert(reply, redis.call('HGET', KEYS[1], id))
  end
end
return reply
