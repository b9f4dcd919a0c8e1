-- The size of a new lease, and when open ones are recalled. TokenLease.java explains the rules.
local MAX_LEASES = 64
local DRIFT_DIVISOR = 25 -- a holder may overstate what is left by 4% of the burst
local LONG_HISTORY = 16 -- idle periods
local leases = {}

-- One process's part of the pool.
local function part(limit, processes)
  return math.ceil(limit.pool / processes)
end

function leases.max_size(limit, processes, may_be_exclusive)
  local bucket, max_lease = limit.bucket, limit.algorithm.max_lease
  local holders = #bucket.leases + 1
  if not max_lease or holders > MAX_LEASES then
    return 0
  end
  local size = max_lease(limit, math.floor((limit.burst - bucket.used) / (4 * holders)))
  if may_be_exclusive and holders == 1 then
    return size
  end
  local own, drift = part(limit, processes), math.floor(limit.burst / DRIFT_DIVISOR)
  local from_pool = math.min(own, limit.pool - math.min(bucket.leased, (holders - 1) * own))
  local from_headroom = holders <= processes and math.min(2 * own, drift - bucket.used) or 0
  return math.min(size, math.max(from_pool, from_headroom), drift - bucket.leased)
end

function leases.is_exclusive(lease, limit, processes)
  return lease.tokens > 2 * part(limit, processes)
end

-- Whether leases beyond the pool keep too many idle periods from being merged; see idle-periods.lua.
function leases.has_long_history(limit)
  return limit.bucket.leased > limit.pool and #limit.bucket.idle > LONG_HISTORY
end

-- Whether its holder would overstate what is left by too much, once `more` tokens are taken.
function leases.is_stale(lease, limit, more, now)
  local refilled_in = limit.algorithm.tokens_refilled_in
  local refilled = refilled_in and refilled_in(now - lease.granted_at, limit) or 0
  local known = math.max(0, lease.used_at_grant - refilled)
  return limit.bucket.used + more - known > limit.burst / DRIFT_DIVISOR
end

-- Whether `test(lease, limit)` holds for a lease under one of the limits.
function leases.any(limits, test)
  for _, limit in ipairs(limits) do
    for _, lease in ipairs(limit.bucket.leases) do
      if test(lease, limit) then
        return true
      end
    end
  end
  return false
end

-- If `test` holds for a lease that is not recalled yet, recalls them all, and returns true.
function leases.recall_if(limits, now, test)
  if not leases.any(limits, function(lease, limit) return lease.recalled_at == 0 and test(lease, limit) end) then
    return false
  end
  for _, limit in ipairs(limits) do
    for _, lease in ipairs(limit.bucket.leases) do
      lease.recalled_at = lease.recalled_at == 0 and now or lease.recalled_at
    end
  end
  return true
end

return leases
