#!lua flags=no-writes
-- Returns a shard's latest dead letters: each one's name, and when it died.
-- KEYS  the shard's dead letters
-- ARGV  how many
return redis.call('ZRANGE', KEYS[1], 0, ARGV[1] - 1, 'REV', 'WITHSCORES')
