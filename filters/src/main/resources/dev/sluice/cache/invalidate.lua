#!lua flags=allow-oom
-- Ends a page's epoch, and so all its entries and fills, and tells every gateway.
-- KEYS  the page
-- ARGV  the signal channel
redis.pcall('PUBLISH', ARGV[1], 'invalid ' .. KEYS[1])
return redis.call('DEL', KEYS[1])
