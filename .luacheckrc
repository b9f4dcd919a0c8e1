-- Redis runs scripts on Lua 5.1, with these globals of its own.
std = "lua51"
read_globals = { "redis", "KEYS", "ARGV", "cmsgpack", "cjson", "struct", "bit" }
