-- The periods in which a token bucket's refill was idle while leases were open, as {from, to},
-- oldest first. TokenLease.java explains their use.
local USUAL_PERIODS, MAX_PERIODS = 6, 32
local idle = {}

function idle.length_since(periods, since)
  local length = 0
  for _, period in ipairs(periods) do
    length = length + math.max(0, period[2] - math.max(period[1], since))
  end
  return length
end

-- Adds the newest period, and drops those that ended before any open lease was granted.
function idle.add(periods, from, to, oldest_grant, needed)
  local kept = {}
  for _, period in ipairs(periods) do
    kept[#kept + 1] = period[2] > oldest_grant and period or nil
  end
  if kept[1] and kept[#kept][2] == from then
    kept[#kept][2] = to
  elseif from < to then
    kept[#kept + 1] = { from, to }
  end
  -- Moving a period earlier can only deny a credit, so the oldest two may be merged. It denies
  -- none that matters if the others last for `needed`.
  while #kept > MAX_PERIODS or #kept > USUAL_PERIODS and idle.length_since(kept, kept[3][1]) >= needed do
    local second = table.remove(kept, 2)
    kept[1][2] = kept[1][2] + second[2] - second[1]
  end
  return kept
end

-- Removes the earliest `length` after `since`, because later time can serve more leases.
function idle.consume(periods, since, length)
  local kept = {}
  for _, period in ipairs(periods) do
    local from = math.max(period[1], since)
    local taken = math.min(length, period[2] - from)
    if taken > 0 then
      kept[#kept + 1] = period[1] < from and { period[1], from } or nil
      kept[#kept + 1] = from + taken < period[2] and { from + taken, period[2] } or nil
      length = length - taken
    else
      kept[#kept + 1] = period
    end
  end
  return kept
end

return idle
