-- The largest lease that a limit grants. TokenLease.java explains the rules.
return function(limit, processes, may_be_exclusive)
  local MAX_LEASES = 64
  local bucket, max_lease = limit.bucket, limit.algorithm.max_lease
  local holders = #bucket.leases + 1
  if not max_lease or holders > MAX_LEASES then
    return 0
  end
  local size = max_lease(limit, math.floor((limit.burst - bucket.used) / (4 * holders)))
  if may_be_exclusive and holders == 1 then
    return size
  end
  local part, drift = limit.part, math.floor(limit.max_drift)
  local from_pool = math.min(part, limit.pool - math.min(bucket.leased, (holders - 1) * part))
  local from_headroom = holders <= processes and math.min(2 * part, drift - bucket.used) or 0
  return math.min(size, math.max(from_pool, from_headroom), drift - bucket.leased)
end
