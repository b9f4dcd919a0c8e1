#!lua
-- One call of a gateway about one key: settles its last lease, admits requests and grants a new
-- lease, on all the limits or on none. Ledger.java does the same in memory; Call.java and
-- Answer.java describe the arguments and the result. Times are in microseconds.
-- KEYS[1]  the key's counts
-- ARGV     the signal channel; the fields of `call` below; the number of limits, and each one's
--          tag, count, period and burst; then the cost of each waiting request
local LAPSE, MOST_LEASES, LONGEST = 7000000, 64, 3153600000000000
local NOWHERE, HELD, RECALLED = 0, 1, 2

local now = require('redis/clock')
local ledger = require('ratelimit/ledger')
local algorithms = { [0] = require('ratelimit/token-bucket') }

local position = 1
local function argument()
  position = position + 1
  return tonumber(ARGV[position])
end

local function signal(word)
  redis.pcall('PUBLISH', ARGV[1], word .. ' ' .. KEYS[1]) -- a hint, which an ACL may forbid
end

local call = {
  lease_id = argument(), wanted = argument(), patience = argument(), refund = argument(),
  settled_id = argument(), unspent = argument(), spent_since = now - argument(),
}

local counts, limits = ledger.read(KEYS[1]), {}
for i = 1, argument() do
  local limit = { tag = argument(), count = argument(), period = argument(), burst = argument() }
  limit.algorithm = algorithms[limit.tag % 4]
  for _, count in ipairs(counts) do
    if count.tag == limit.tag then
      limit.state = count
    end
  end
  if not limit.state then
    limit.state = ledger.blank(limit.tag, now)
    counts[#counts + 1] = limit.state
  end
  limits[i] = limit
end

local function remove_lease(count, index)
  local lease = table.remove(count.leases, index)
  count.held = count.held - lease.tokens
  return lease
end

-- Brings each count up to now. A lease that was never settled counts as spent when it lapses.
local came_back, recalling, room = call.refund > 0, false, math.huge
for _, limit in ipairs(limits) do
  local count, algorithm = limit.state, limit.algorithm
  while count.leases[1] and count.leases[1].granted + LAPSE <= now do
    algorithm.advance(count, limit, math.max(count.at, count.leases[1].granted + LAPSE))
    remove_lease(count, 1)
  end
  algorithm.advance(count, limit, now)
  for i = #count.leases, 1, -1 do
    local lease = count.leases[i]
    recalling = recalling or lease.recalled > 0 and now - lease.recalled < call.patience
    if lease.id == call.settled_id then
      remove_lease(count, i)
      count.used = count.used - call.unspent
      algorithm.credit(count, limit, lease.tokens - call.unspent, call.spent_since)
      algorithm.advance(count, limit, now)
      came_back = came_back or lease.recalled > 0
    end
  end
  count.used = math.max(count.held, count.used - call.refund)
  room = math.min(room, limit.burst - count.used)
end

-- Admits requests in order, up to the first that does not fit.
local admitted, spent, cost, refused = 0, 0, 0, false
while position < #ARGV and not refused do
  cost = argument()
  refused = spent + cost > room
  if not refused then
    admitted, spent = admitted + 1, spent + cost
  end
end

local leased = (refused or recalling) and 0 or math.min(call.wanted, room - spent)
local within_reach = refused
for _, limit in ipairs(limits) do
  local count = limit.state
  count.used = count.used + spent
  local left = limit.burst - count.used
  local share = math.floor(left / (4 * (#count.leases + 1)))
  leased = #count.leases < MOST_LEASES
    and math.min(leased, math.max(share, limit.algorithm.batch(limit))) or 0
  within_reach = within_reach and left + count.held >= cost
end
if leased < math.max(cost, 1) then
  leased = 0
end

-- Recalls other gateways' leases if they could cover the request that was refused.
local elsewhere, announce = within_reach and HELD or NOWHERE, false
for _, limit in ipairs(limits) do
  for _, lease in ipairs(within_reach and call.patience > 0 and limit.state.leases or {}) do
    if lease.recalled == 0 then
      lease.recalled, announce = now, true
    end
    if now - lease.recalled < call.patience then
      elsewhere = RECALLED
    end
  end
end

local answer, life = { admitted, leased, elsewhere }, 0
for _, limit in ipairs(limits) do
  local count, time_until = limit.state, limit.algorithm.time_until
  if leased > 0 then
    count.idle = count.leases[1] and count.idle or {}
    count.leases[#count.leases + 1] =
      { id = call.lease_id, tokens = leased, granted = now, recalled = 0 }
    count.used = count.used + leased
  end
  local full_in = math.min(LONGEST, time_until(count, limit, limit.burst, now))
  answer[#answer + 1] = limit.burst - count.used
  answer[#answer + 1] = full_in
  life = math.max(life, full_in + (count.leases[1] and LAPSE or 0))
end

ledger.write(KEYS[1], counts, life, #counts > #limits)
if announce then
  signal('recall')
end
if came_back then
  signal('back')
end
return answer
