-- The periods in which a token bucket's refill was idle while leases were open, as {from, to},
-- oldest first. TokenLease.java explains their use.
local function length_since(periods, since)
  local length = 0
  for i = 1, #periods do
    length = length + math.max(0, periods[i][2] - math.max(periods[i][1], since))
  end
  return length
end

return {
  -- Adds the newest period, and drops those that ended before any open lease was granted.
  add = function(periods, from, to, oldest_grant, needed)
    local USUAL_PERIODS, MAX_PERIODS = 6, 32
    for i = #periods, 1, -1 do
      if periods[i][2] <= oldest_grant then
        table.remove(periods, i)
      end
    end
    if periods[1] and periods[#periods][2] == from then
      periods[#periods][2] = to
    elseif from < to then
      periods[#periods + 1] = { from, to }
    end
    -- Moving a period earlier can only deny a credit, so the oldest two may be merged. It denies
    -- none that matters if the others last for `needed`.
    while #periods > MAX_PERIODS or #periods > USUAL_PERIODS and length_since(periods, periods[3][1]) >= needed do
      local second = table.remove(periods, 2)
      periods[1][2] = periods[1][2] + second[2] - second[1]
    end
  end,

  -- Removes up to `wanted` after `since`, and returns how much that was. It takes the earliest,
  -- because later time can serve more leases.
  consume = function(periods, since, wanted)
    local consumed, i = 0, 1
    while periods[i] and consumed < wanted do
      local period = periods[i]
      local from = math.max(period[1], since)
      local taken = math.min(wanted - consumed, period[2] - from)
      if taken > 0 then
        if period[1] < from then
          table.insert(periods, i, { period[1], from })
          i = i + 1
        end
        period[1], consumed = from + taken, consumed + taken
      end
      if taken > 0 and period[1] == period[2] then
        table.remove(periods, i)
      else
        i = i + 1
      end
    end
    return consumed
  end,
}
