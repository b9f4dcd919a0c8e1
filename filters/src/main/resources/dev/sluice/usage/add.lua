#!lua
-- Adds a batch to the boards of several periods. BoardStore.java explains the ranking. Returns 1.
-- KEYS  for each period: the board, subjects by score; and its notes, a hash of each subject's
--       refusals under 'r' .. subject, and of the score that it inherited under 'i' .. subject
-- ARGV  the places on a board; each period's life in seconds; then subject, requests, refused ...
local places, periods = tonumber(ARGV[1]), #KEYS / 2

for period = 1, periods do
  local board, notes = KEYS[2 * period - 1], KEYS[2 * period]
  local size = redis.call('ZCARD', board)
  for i = periods + 2, #ARGV, 3 do
    local subject, requests, refused = ARGV[i], ARGV[i + 1], ARGV[i + 2]
    if not redis.call('ZADD', board, 'XX', 'INCR', requests, subject) then
      local inherited = 0
      if size < places then
        size = size + 1
      else
        local last = redis.call('ZPOPMIN', board)
        inherited = last[2]
        redis.call('HDEL', notes, 'r' .. last[1], 'i' .. last[1])
        redis.call('HSET', notes, 'i' .. subject, inherited)
      end
      redis.call('ZADD', board, inherited + requests, subject)
    end
    if refused ~= '0' then
      redis.call('HINCRBY', notes, 'r' .. subject, refused)
    end
  end
  redis.call('EXPIRE', board, ARGV[period + 1])
  redis.call('EXPIRE', notes, ARGV[period + 1])
end
return 1
