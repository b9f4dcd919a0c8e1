-- The stored form of one key's buckets: a string of MessagePack values. Each bucket is its tag
-- (algorithm and period; negative for a receipt), `used` (leased tokens included) and `timestamp`.
-- A table may follow:
--   1     while it has leases, its idle periods
--   2...  for each lease: its id, tokens and time of grant; and the time of its recall or, until
--         then, minus what was used at its grant
--   b, f  its last burst, and its state under former, higher bursts; see change-burst.lua
-- A long lease has minus its id, and its time of grant is stored 25 s late. While one is open, the
-- last bucket is a receipt of nothing. So a script that knows only short leases, as in a rolling
-- upgrade, neither ends it early nor shortens the key's life. Times are in microseconds.
local BAN = 0 -- the tag of a bucket whose timestamp is the end of a ban
local KEEP_TTL = -2 ^ 48 -- the tag of the receipt of nothing
local SHORT_EXPIRY = 7000000 -- a short lease's lifetime, and 2 s for its return to arrive
local LONG_EXTENSION = 25000000
local key_state = {}

local function new_bucket(tag, timestamp)
  return { tag = tag, used = 0, timestamp = timestamp, leases = {}, leased = 0 }
end

-- Returns the buckets in their stored order.
function key_state.read(key)
  local buckets, stored = {}, redis.call('GET', key)
  local values = stored and { cmsgpack.unpack(stored) } or {}
  local i = 1
  while values[i] do
    local bucket = new_bucket(values[i], values[i + 2])
    bucket.used = values[i + 1]
    i = i + 3
    local extra = values[i]
    if type(extra) == 'table' then
      bucket.idle, bucket.burst, bucket.former = extra[1], extra.b, extra.f
      for j = 2, #extra, 4 do
        bucket.leases[#bucket.leases + 1] = {
          id = math.abs(extra[j]),
          tokens = extra[j + 1],
          granted_at = extra[j + 2] - (extra[j] < 0 and LONG_EXTENSION or 0),
          expires_at = extra[j + 2] + SHORT_EXPIRY,
          recalled_at = math.max(0, extra[j + 3]),
          used_at_grant = math.max(0, -extra[j + 3]),
        }
        bucket.leased = bucket.leased + extra[j + 1]
      end
      i = i + 1
    end
    buckets[#buckets + 1] = bucket.tag ~= KEEP_TTL and bucket or nil
  end
  return buckets
end

local function find(buckets, tag)
  for _, bucket in ipairs(buckets) do
    if bucket.tag == tag then
      return bucket
    end
  end
end

function key_state.find_or_add(buckets, tag, now)
  local bucket = find(buckets, tag)
  if not bucket then
    bucket = new_bucket(tag, now)
    buckets[#buckets + 1] = bucket
  end
  return bucket
end

function key_state.ban(buckets, ends_at)
  key_state.find_or_add(buckets, BAN, ends_at).timestamp = ends_at
end

function key_state.banned_for(buckets, now)
  local ban = find(buckets, BAN)
  return ban and math.max(0, ban.timestamp - now) or 0
end

function key_state.add_lease(bucket, id, tokens, long_lived, now)
  bucket.idle = bucket.leases[1] and bucket.idle or {}
  bucket.leases[#bucket.leases + 1] = {
    id = id,
    tokens = tokens,
    granted_at = now,
    expires_at = now + SHORT_EXPIRY + (long_lived and LONG_EXTENSION or 0),
    recalled_at = 0,
    used_at_grant = bucket.used,
  }
  bucket.used, bucket.leased = bucket.used + tokens, bucket.leased + tokens
end

-- The lease's tokens count as spent from here on. It may have ended with its window already.
function key_state.remove_lease(bucket, index)
  local lease = table.remove(bucket.leases, index)
  bucket.leased = bucket.leased - (lease and lease.tokens or 0)
end

-- A single token fits under any burst, so a key that was seen once is stored without its burst.
local function pack(bucket)
  local burst = (bucket.used > 1 or bucket.former) and bucket.burst
  if not burst and not bucket.leases[1] then
    return cmsgpack.pack(bucket.tag, bucket.used, bucket.timestamp)
  end
  local extra = { bucket.leases[1] and bucket.idle, b = burst or nil, f = bucket.former }
  for i, lease in ipairs(bucket.leases) do
    local stored_at = lease.expires_at - SHORT_EXPIRY
    extra[4 * i - 2] = stored_at > lease.granted_at and -lease.id or lease.id
    extra[4 * i - 1], extra[4 * i] = lease.tokens, stored_at
    extra[4 * i + 1] = lease.recalled_at > 0 and lease.recalled_at or 0 - lease.used_at_grant
  end
  return cmsgpack.pack(bucket.tag, bucket.used, bucket.timestamp, extra)
end

-- Stores the buckets until `ttl` after their last lease expires. The counts of limits that the caller
-- does not have may need longer.
function key_state.write(key, buckets, now, ttl, has_others)
  local packed, leased_until = {}, now
  for _, bucket in ipairs(buckets) do
    if bucket.tag >= 0 or bucket.timestamp > now then
      packed[#packed + 1] = pack(bucket)
      has_others = has_others or bucket.former
      for i = 1, #bucket.leases do
        leased_until = math.max(leased_until, bucket.leases[i].expires_at)
      end
    end
  end
  if leased_until > now + SHORT_EXPIRY then
    packed[#packed + 1] = cmsgpack.pack(KEEP_TTL, 0, leased_until)
  end
  local millis = math.ceil((leased_until - now + ttl) / 1000) + 1000
  if has_others then
    millis = math.max(millis, redis.call('PTTL', key))
  end
  redis.call('SET', key, table.concat(packed), 'PX', millis)
end

return key_state
