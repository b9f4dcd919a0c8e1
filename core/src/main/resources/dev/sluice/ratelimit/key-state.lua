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

local function new_bucket(tag, used, timestamp)
  return { tag = tag, used = used, timestamp = timestamp, leases = {}, leased = 0 }
end

-- Returns the buckets in their stored order. `stored` is the reply to GET.
local function decode(stored)
  local buckets = {}
  local values, i = stored and { cmsgpack.unpack(stored) }, 1
  while values and values[i] do
    local bucket = new_bucket(values[i], values[i + 1], values[i + 2])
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
  for i = 1, #buckets do
    if buckets[i].tag == tag then
      return buckets[i]
    end
  end
end

local function find_or_add(buckets, tag, now)
  local bucket = find(buckets, tag)
  if not bucket then
    bucket = new_bucket(tag, 0, now)
    buckets[#buckets + 1] = bucket
  end
  return bucket
end

local function ban(buckets, ends_at)
  find_or_add(buckets, BAN, ends_at).timestamp = ends_at
end

local function banned_for(buckets, now)
  local bucket = find(buckets, BAN)
  return bucket and math.max(0, bucket.timestamp - now) or 0
end

local function add_lease(bucket, id, tokens, long_lived, now)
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
local function remove_lease(bucket, index)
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
  for i = 1, #bucket.leases do
    local lease = bucket.leases[i]
    local stored_at = lease.expires_at - SHORT_EXPIRY
    extra[4 * i - 2] = stored_at > lease.granted_at and -lease.id or lease.id
    extra[4 * i - 1], extra[4 * i] = lease.tokens, stored_at
    extra[4 * i + 1] = lease.recalled_at > 0 and lease.recalled_at or 0 - lease.used_at_grant
  end
  return cmsgpack.pack(bucket.tag, bucket.used, bucket.timestamp, extra)
end

-- Stores the buckets until `ttl` after their last lease expires. The counts of limits that the caller
-- does not have may need longer.
local function write(key, buckets, now, ttl, has_others)
  local packed, leased_until = '', now
  for index = 1, #buckets do
    local bucket = buckets[index]
    if bucket.tag >= 0 or bucket.timestamp > now then
      packed = packed .. pack(bucket)
      has_others = has_others or bucket.former
      for i = 1, #bucket.leases do
        leased_until = math.max(leased_until, bucket.leases[i].expires_at)
      end
    end
  end
  if leased_until > now + SHORT_EXPIRY then
    packed = packed .. cmsgpack.pack(KEEP_TTL, 0, leased_until)
  end
  local millis = math.ceil((leased_until - now + ttl) / 1000) + 1000
  if has_others then
    millis = math.max(millis, redis.call('PTTL', key))
  end
  redis.call('SET', key, packed, 'PX', millis)
end

return {
  decode = decode,
  write = write,
  find_or_add = find_or_add,
  ban = ban,
  banned_for = banned_for,
  add_lease = add_lease,
  remove_lease = remove_lease,
}
