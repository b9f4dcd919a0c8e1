#!lua
-- One request about one key, applied to all its limits or to none: ends the caller's last lease,
-- corrects a charge, charges what was spent in an outage, bans, admits requests and grants a new
-- lease. A part whose arguments are zero is skipped. TokenLease.java explains leases; StoreRequest.java
-- and StoreResult.java describe the arguments and the result. Times are in microseconds.
-- Returns the result as packed doubles; or nothing if it has only removed a batch of expired log
-- entries, and the caller repeats it.
-- KEYS  see limit-args.lua
-- ARGV  the signal channel; the request and the costs, as packed doubles; the TTL of a first token
--       in milliseconds, or 0; then each limit
local INSUFFICIENT, HELD, RECALLED = 0, 1, 2

local now, stored = require('redis/clock'), redis.call('GET', KEYS[1])

-- The caller knows the result of a key's first token, and gets an empty one. See FirstToken.java.
if not stored and ARGV[4] ~= '0' then
  local state = ''
  for i = 5, #ARGV do
    local tag = struct.unpack('>d', ARGV[i])
    state = state .. cmsgpack.pack(tag, 1, now)
  end
  redis.call('SET', KEYS[1], state, 'PX', ARGV[4])
  return ''
end

local key_state = require('ratelimit/key-state')
local limit_args = require('ratelimit/limit-args')
local lease_id, wanted, recall_timeout, processes, may_be_exclusive, long_lived, returned_id, unspent,
  refund, max_age, min_age, ban_duration, charge_id, confirmed, total, per_limit =
  struct.unpack('>ddddddddddddddd', ARGV[2])

local buckets = key_state.decode(stored)
local limits, behind = limit_args.open(key_state, buckets, 5, now, processes, returned_id)
if behind then
  key_state.write(KEYS[1], buckets, now, 0, true)
  return {}
end

local function spend(limit, tokens)
  limit.bucket.used = limit.bucket.used + tokens
  if tokens > 0 and limit.algorithm.on_spend then
    limit.algorithm.on_spend(limit.bucket, limit, tokens, now)
  end
end

local function is_awaited(lease)
  return lease.recalled_at > 0 and now - lease.recalled_at < recall_timeout
end

-- Ends the last lease, and applies the corrections.
local owed = charge_id > 0 and require('ratelimit/receipts').record(buckets, charge_id, confirmed, total, now) or 0
local tokens_returned, recall_pending, has_leases, available = refund > 0, false, false, math.huge
for index = 1, #limits do
  local limit = limits[index]
  local bucket, algorithm = limit.bucket, limit.algorithm
  local refill_age, first_half_age, still_used = struct.unpack('>ddd', ARGV[2], per_limit + 24 * (index - 1))
  for i = #bucket.leases, 1, -1 do
    local lease = bucket.leases[i]
    recall_pending = recall_pending or is_awaited(lease)
    if lease.id == returned_id then
      key_state.remove_lease(bucket, i)
      bucket.used = bucket.used - unspent
      tokens_returned = tokens_returned or lease.recalled_at > 0
      if algorithm.credit_refill then
        algorithm.credit_refill(bucket, limit, lease.tokens, unspent, now - refill_age, now - first_half_age)
        algorithm.advance(bucket, limit, now)
      end
    end
  end
  if refund > 0 then
    algorithm.refund(bucket, limit, refund, now - max_age, now - min_age)
  else
    spend(limit, math.min(owed, still_used) - refund)
  end
  has_leases = has_leases or bucket.leased > 0
  available = math.min(available, limit.burst - bucket.used)
end

if ban_duration > 0 then
  key_state.ban(buckets, now + ban_duration)
end
local banned_for = key_state.banned_for(buckets, now)

-- Whoever takes tokens recalls an exclusive lease, and requests wait for its return.
local recalls = has_leases and require('ratelimit/recalls')
local affects_holders = has_leases and (#ARGV[3] > 0 or refund < 0 or owed > 0)
local recalled, must_wait = false, false
if affects_holders then
  recalled = recalls.recall_if(limits, now, recalls.is_exclusive)
  must_wait = recalls.any(limits, function(lease, limit)
    return is_awaited(lease) and recalls.is_exclusive(lease, limit)
  end)
end

-- Admits requests in order, up to the first that does not fit.
local admitted, spent, cost, refused = 0, 0, 0, false
while 8 * admitted < #ARGV[3] and not refused do
  cost = struct.unpack('>d', ARGV[3], 8 * admitted + 1)
  refused = must_wait or banned_for > 0 or spent + cost > available
  if not refused then
    admitted, spent = admitted + 1, spent + cost
  end
end

-- Sizes the new lease. It is never too small for another request.
local leased = (refused or recall_pending) and 0 or math.min(wanted, available - spent)
local leases_would_cover = refused and banned_for == 0
for i = 1, #limits do
  local limit = limits[i]
  spend(limit, spent)
  if leased > 0 then
    leased = math.min(leased, require('ratelimit/leases')(limit, processes, may_be_exclusive > 0))
  end
  leases_would_cover = leases_would_cover and limit.burst - limit.bucket.used + limit.bucket.leased >= cost
end
if leased < math.max(cost, 1) then
  leased = 0
end

-- Recalls other processes' leases if they could cover the request that was refused, if their holders
-- know too little of what has been taken, or if they are costly to account for.
local awaits_leases = leases_would_cover and recall_timeout > 0
if affects_holders and not recalled then
  recalled = recalls.recall_if(limits, now, function(lease, limit)
    return awaits_leases or recalls.is_stale(lease, limit, leased, now) or recalls.has_long_history(limit)
  end)
end
if recalled then
  leased = 0
end
local other_leases = leases_would_cover and HELD or INSUFFICIENT
if must_wait or awaits_leases and recalls.any(limits, is_awaited) then
  other_leases = RECALLED
end

local result, ttl = struct.pack('>dddd', admitted, leased, other_leases, banned_for), banned_for
for i = 1, #limits do
  local limit = limits[i]
  if leased > 0 then
    key_state.add_lease(limit.bucket, lease_id, leased, long_lived > 0, now)
  end
  local full_in = limit_args.time_until(limit, limit.burst, now)
  local retry_in = refused and limit_args.time_until(limit, cost, now) or 0
  result = result .. struct.pack('>ddd', limit.burst - limit.bucket.used, full_in, retry_in)
  ttl = math.max(ttl, full_in)
end

key_state.write(KEYS[1], buckets, now, ttl, #buckets > #limits)
-- Signals are hints, which an ACL may forbid.
if recalled or ban_duration > 0 then
  redis.pcall('PUBLISH', ARGV[1], 'recall ' .. KEYS[1])
end
if tokens_returned or ban_duration > 0 then
  redis.pcall('PUBLISH', ARGV[1], 'back ' .. KEYS[1])
end
return result
