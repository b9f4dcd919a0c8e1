-- When open leases are recalled. TokenLease.java explains the rules.
local LONG_HISTORY = 16 -- idle periods

-- Whether `test(lease, limit)` holds for a lease under one of the limits.
local function any(limits, test)
  for i = 1, #limits do
    local leases = limits[i].bucket.leases
    for j = 1, #leases do
      if test(leases[j], limits[i]) then
        return true
      end
    end
  end
  return false
end

return {
  any = any,

  is_exclusive = function(lease, limit)
    return lease.tokens > 2 * limit.part
  end,

  -- Whether leases beyond the pool keep too many idle periods from being merged; see idle-periods.lua.
  has_long_history = function(limit)
    return limit.bucket.leased > limit.pool and #limit.bucket.idle > LONG_HISTORY
  end,

  -- Whether its holder would overstate what is left by too much, once `more` tokens are taken.
  is_stale = function(lease, limit, more, now)
    local refilled_in = limit.algorithm.tokens_refilled_in
    local refilled = refilled_in and refilled_in(now - lease.granted_at, limit) or 0
    local known = math.max(0, lease.used_at_grant - refilled)
    return limit.bucket.used + more - known > limit.max_drift
  end,

  -- If `test` holds for a lease that is not recalled yet, recalls them all, and returns true.
  recall_if = function(limits, now, test)
    if not any(limits, function(lease, limit) return lease.recalled_at == 0 and test(lease, limit) end) then
      return false
    end
    for _, limit in ipairs(limits) do
      for _, lease in ipairs(limit.bucket.leases) do
        lease.recalled_at = lease.recalled_at == 0 and now or lease.recalled_at
      end
    end
    return true
  end,
}
