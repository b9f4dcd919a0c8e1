-- The token bucket, as in TokenBucket.java, with leases. Leased tokens are not refilled until their
-- lease is returned; TokenLease.java explains why, and what is credited then.
local MIN_LEASE_REFILL = 50000 -- microseconds of refill that a lease may always take
local token_bucket = {}

local function idle_periods()
  return require('ratelimit/algorithm/idle-periods')
end

local function time_to_refill(tokens, limit)
  return math.ceil(tokens * limit.period / limit.count)
end

local function tokens_refilled_in(time, limit)
  return math.floor(time * limit.count / limit.period)
end

token_bucket.tokens_refilled_in = tokens_refilled_in

function token_bucket.advance(bucket, limit, now)
  local from = math.min(bucket.timestamp, now)
  local spent, refilled = bucket.used - bucket.leased, tokens_refilled_in(now - from, limit)
  if refilled < spent then
    bucket.used = bucket.used - refilled
    bucket.timestamp = math.min(now, from + time_to_refill(refilled, limit))
  else
    if bucket.leases[1] then
      local idle_from = math.min(now, from + time_to_refill(spent, limit))
      local beyond_pool = time_to_refill(bucket.leased - limit.pool, limit)
      bucket.idle = idle_periods().add(bucket.idle, idle_from, now, bucket.leases[1].granted_at, beyond_pool)
    end
    bucket.used, bucket.timestamp = bucket.leased, now
  end
end

-- Refills spent tokens from the idle time since `refill_start`.
local function credit(idle, bucket, limit, spent, refill_start)
  local length = math.min(time_to_refill(spent, limit), idle.length_since(bucket.idle, refill_start))
  local refilled = math.min(spent, tokens_refilled_in(length, limit))
  bucket.idle = idle.consume(bucket.idle, refill_start, length)
  bucket.used = bucket.used - refilled
  bucket.timestamp = bucket.timestamp - math.max(0, length - time_to_refill(refilled, limit))
end

-- Refills what was spent of a returned lease, half by half.
function token_bucket.credit_refill(bucket, limit, tokens, unspent, refill_start, first_half_start)
  local idle, spent, half = idle_periods(), tokens - unspent, math.ceil(tokens / 2)
  credit(idle, bucket, limit, math.min(spent, half), first_half_start)
  if spent > half then
    credit(idle, bucket, limit, spent - half, refill_start + time_to_refill(half, limit))
  end
end

function token_bucket.refund(bucket, _, tokens)
  bucket.used = math.max(bucket.leased, bucket.used - tokens)
end

function token_bucket.max_lease(limit, share)
  return math.max(share, math.min(tokens_refilled_in(MIN_LEASE_REFILL, limit), math.floor(limit.burst / 4)))
end

function token_bucket.time_until(bucket, limit, tokens, now)
  return bucket.timestamp + time_to_refill(bucket.used + tokens - limit.burst, limit) - now
end

return token_bucket
