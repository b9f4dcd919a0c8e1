-- The token bucket, as in TokenBucket.java, with leases. Leased tokens are not refilled until their
-- lease is returned; TokenLease.java explains why, and what is credited then.
local function time_to_refill(tokens, limit)
  return math.ceil(tokens * limit.period / limit.count)
end

local function tokens_refilled_in(time, limit)
  return math.floor(time * limit.count / limit.period)
end

return {
  tokens_refilled_in = tokens_refilled_in,

  advance = function(bucket, limit, now)
    local from = math.min(bucket.timestamp, now)
    local spent, refilled = bucket.used - bucket.leased, tokens_refilled_in(now - from, limit)
    if refilled < spent then
      bucket.used = bucket.used - refilled
      bucket.timestamp = math.min(now, from + time_to_refill(refilled, limit))
    else
      if bucket.leases[1] then
        local idle = require('ratelimit/algorithm/idle-periods')
        local idle_from = math.min(now, from + time_to_refill(spent, limit))
        local beyond_pool = time_to_refill(bucket.leased - limit.pool, limit)
        idle.add(bucket.idle, idle_from, now, bucket.leases[1].granted_at, beyond_pool)
      end
      bucket.used, bucket.timestamp = bucket.leased, now
    end
  end,

  -- Refills what was spent of a returned lease, half by half, each from the idle time since its start.
  credit_refill = function(bucket, limit, tokens, unspent, refill_start, first_half_start)
    local idle = require('ratelimit/algorithm/idle-periods')
    local function credit(spent, start)
      local length = idle.consume(bucket.idle, start, time_to_refill(spent, limit))
      local refilled = math.min(spent, tokens_refilled_in(length, limit))
      bucket.used = bucket.used - refilled
      bucket.timestamp = bucket.timestamp - math.max(0, length - time_to_refill(refilled, limit))
    end

    local spent, half = tokens - unspent, math.ceil(tokens / 2)
    credit(math.min(spent, half), first_half_start)
    if spent > half then
      credit(spent - half, refill_start + time_to_refill(half, limit))
    end
  end,

  refund = function(bucket, _, tokens)
    bucket.used = math.max(bucket.leased, bucket.used - tokens)
  end,

  max_lease = function(limit, share)
    local always_allowed = tokens_refilled_in(50000, limit) -- 50 ms of refill
    return math.max(share, math.min(always_allowed, math.floor(limit.burst / 4)))
  end,

  time_until = function(bucket, limit, tokens, now)
    return bucket.timestamp + time_to_refill(bucket.used + tokens - limit.burst, limit) - now
  end,
}
