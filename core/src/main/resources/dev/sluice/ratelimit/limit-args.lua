-- The limits that a script is given, each with its algorithm and its bucket. Times are in
-- microseconds.
-- KEYS  the key's state; then the log of each sliding window
-- ARGV  from some index on, each limit as packed doubles: tag, count, period, burst, and for a
--       calendar window the starts of four windows around the caller's time

-- An algorithm has advance, refund and time_until. It may have on_spend; tokens_refilled_in if it
-- refills; and max_lease and credit_refill if it grants leases. Only those in use are built.
local function algorithm_of(code)
  if code == 0 then
    return require('ratelimit/algorithm/token-bucket')
  elseif code == 1 then
    return require('ratelimit/algorithm/fixed-window')
  elseif code == 2 then
    return require('ratelimit/algorithm/sliding-window')
  end
  return require('ratelimit/algorithm/leaky-bucket')
end

return {
  -- Brings each bucket up to now. A lease counts as spent when it expires, unless this call returns it.
  -- Returns the limits, and whether a log is behind: it has more expired entries than one call reads.
  open = function(key_state, buckets, first, now, processes, returned_id, read_only)
    local all, logs, behind, algorithm, last_code = {}, 1, false, nil, nil
    for i = first, #ARGV do
      local tag, count, period, burst = struct.unpack('>dddd', ARGV[i])
      local code, bucket = tag % 4, key_state.find_or_add(buckets, tag, now)
      algorithm, last_code = code == last_code and algorithm or algorithm_of(code), code
      local pool = math.floor(burst / 50)
      local limit = {
        count = count,
        period = period,
        burst = burst,
        pool = pool, -- a client may be refused 2% of the burst early
        part = math.ceil(pool / processes), -- of the pool, for one process
        max_drift = burst / 25, -- a lease's holder may overstate what is left by 4% of the burst
        algorithm = algorithm,
        bucket = bucket,
      }
      if code == 2 then
        logs = logs + 1
        limit.log, limit.read_only = KEYS[logs], read_only
      elseif #ARGV[i] > 32 then
        limit.window_starts = string.sub(ARGV[i], 33)
      end
      if bucket.burst and bucket.burst ~= burst then
        require('ratelimit/algorithm/change-burst')(bucket, limit)
      end
      bucket.burst = algorithm.tokens_refilled_in and burst
      local index = 1
      while bucket.leases[index] do
        local lease = bucket.leases[index]
        if lease.id == returned_id or lease.expires_at > now then
          index = index + 1
        else
          if lease.expires_at > bucket.timestamp then -- going back in time would refill twice
            algorithm.advance(bucket, limit, lease.expires_at)
          end
          key_state.remove_lease(bucket, index)
        end
      end
      behind = algorithm.advance(bucket, limit, now) or behind
      all[#all + 1] = limit
    end
    return all, behind
  end,

  -- The time until so many tokens are available, if none are taken meanwhile.
  time_until = function(limit, tokens, now)
    local MAX_WAIT = 3153600000000000
    if limit.bucket.used + tokens <= limit.burst then
      return 0
    end
    return math.min(MAX_WAIT, math.max(0, limit.algorithm.time_until(limit.bucket, limit, tokens, now)))
  end,
}
