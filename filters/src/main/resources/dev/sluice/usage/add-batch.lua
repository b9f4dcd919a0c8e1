#!lua
-- Adds a batch of usage to one shard of one month, unless it has been added before. The first line
-- makes a full Redis refuse the whole script, so a batch is never added in part.
--
-- KEYS[1]  hash. The field USER\0NAME holds ";DAY,REQUESTS,COST,REFUSED" for each day with usage.
--          A field without \0 is a process's id, and holds the sequence number of its last batch.
--          So that number is replicated, moved and expired together with the counts.
-- KEYS[2]  sorted set of the USER\0NAME fields, all with score 0, to read them in order
-- ARGV     process id, sequence number, expiry in epoch milliseconds; then for each change its
--          field and ";DAY,REQUESTS,COST,REFUSED"
-- Returns  {1}, so that a replica must confirm it

local rows, index = KEYS[1], KEYS[2]
local process, sequence, expiresAt = ARGV[1], ARGV[2], ARGV[3]
local FIRST_CHANGE = 4
local EXACT_DIGITS = 15
local LARGEST = '9223372036854775807'
local SCRATCH = 'sum'

-- Adds two decimal strings. Beyond the digits that a double holds, Redis does the arithmetic.
local function sum(a, b)
  if b == '0' then
    return a
  elseif #a <= EXACT_DIGITS and #b <= EXACT_DIGITS then
    return string.format('%.0f', a + b)
  end
  redis.call('HSET', rows, SCRATCH, a)
  local overflowed = type(redis.pcall('HINCRBY', rows, SCRATCH, b)) == 'table'
  local result = redis.call('HGET', rows, SCRATCH)
  redis.call('HDEL', rows, SCRATCH)
  return overflowed and LARGEST or result
end

local function plus(days, change)
  local day, requests, cost, refused = change:match('^(;%d+,)(.-),(.-),(.*)')
  local _, dayEnd = days:find(day, 1, true)
  if not dayEnd then
    return days .. change
  end
  local oldRequests, oldCost, oldRefused, rest = days:match('^(.-),(.-),([^;]*)(.*)', dayEnd + 1)
  return days:sub(1, dayEnd)
    .. sum(oldRequests, requests) .. ',' .. sum(oldCost, cost) .. ',' .. sum(oldRefused, refused)
    .. rest
end

local last = redis.call('HGET', rows, process)
if last and tonumber(last) >= tonumber(sequence) then
  -- WAIT covers only this connection's writes, and the first attempt may have used another.
  redis.call('HSET', rows, process, last)
  return { 1 }
end

local fields = {}
for i = FIRST_CHANGE, #ARGV, 2 do
  fields[#fields + 1] = ARGV[i]
end
local stored = redis.call('HMGET', rows, unpack(fields))

-- A batch may change several days of one row. HSET keeps the last value that it is given.
local latest, writes, newRows = {}, { process, sequence }, {}
for i, field in ipairs(fields) do
  local days = latest[field] or stored[i]
  if not days then
    newRows[#newRows + 1] = '0'
    newRows[#newRows + 1] = field
  end
  latest[field] = plus(days or '', ARGV[FIRST_CHANGE + 2 * i - 1])
  writes[#writes + 1] = field
  writes[#writes + 1] = latest[field]
end

if #newRows > 0 then
  redis.call('ZADD', index, unpack(newRows))
  redis.call('PEXPIREAT', index, expiresAt)
end
redis.call('HSET', rows, unpack(writes))
redis.call('PEXPIREAT', rows, expiresAt)
return { 1 }
