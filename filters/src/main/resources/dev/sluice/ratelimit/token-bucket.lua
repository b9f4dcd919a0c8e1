-- The token bucket. TokenBucket.java explains it, and does the same arithmetic.
local bucket = {}

local function time_for(tokens, limit)
  return math.ceil(tokens * limit.period / limit.count)
end

local function tokens_in(time, limit)
  return math.floor(time * limit.count / limit.period)
end

-- Keeps the longest stretch in which leases held the refill up, since the oldest was granted.
local function note_idle(count, from, to)
  count.idle_from = math.max(count.idle_from, count.leases[1].granted)
  if from == count.idle_to then
    count.idle_to = to
  elseif to - from >= count.idle_to - count.idle_from then
    count.idle_from, count.idle_to = from, to
  end
end

function bucket.advance(count, limit, now)
  local from = math.min(count.at, now)
  local spent, earned = count.used - count.held, tokens_in(now - from, limit)
  if earned < spent then
    count.used, count.at = count.used - earned, math.min(now, from + time_for(earned, limit))
  else
    if count.leases[1] then
      note_idle(count, math.min(now, from + time_for(spent, limit)), now)
    end
    count.used, count.at = count.held, now
  end
end

function bucket.credit(count, limit, spent, since)
  local from = math.max(count.idle_from, since)
  local earned = math.min(spent, tokens_in(count.idle_to - from, limit))
  if earned > 0 then
    count.used, count.idle_from = count.used - earned, from + time_for(earned, limit)
  end
end

function bucket.batch(limit)
  return math.min(tokens_in(50000, limit), math.floor(limit.burst / 4))
end

function bucket.time_until(count, limit, tokens, now)
  return math.max(0, count.at + time_for(count.used + tokens - limit.burst, limit) - now)
end

return bucket
