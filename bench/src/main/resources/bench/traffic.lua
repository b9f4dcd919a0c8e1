-- A wrk script that sends each request as one of USERS users, and counts the answers by status.
--
--   wrk -t1 -s traffic.lua URL -- PREFIX USERS SKEW KIND
--
-- The user of rank r is drawn with weight 1 / r^SKEW: 0 spreads requests evenly, 1 is Zipf's law.
-- KIND is a Traffic.Kind: a POST has an Idempotency-Key, and is always from the first user.
-- The last line printed is for Tally.parse.

-- luacheck: globals setup init request response done statuses
-- luacheck: read globals wrk

local SEED = 1
local ORDER = '{"item": "ticket", "count": 1}'

local requests = {}
local cumulative_weights = {}
local worker

statuses = {} -- global, as done() runs in another Lua state and can fetch only globals

function setup(thread)
  assert(not worker, "run with one thread")
  worker = thread
end

local function post(user, key)
  return wrk.format("POST", nil, { ["X-User"] = user, ["Idempotency-Key"] = key }, ORDER)
end

local function draw_get()
  local low, high = 1, #requests
  local draw = math.random() * cumulative_weights[high]
  while low < high do
    local middle = math.floor((low + high) / 2)
    if cumulative_weights[middle] <= draw then
      low = middle + 1
    else
      high = middle
    end
  end
  return requests[low]
end

local next_request = draw_get

function init(args)
  local prefix, users, skew = args[1], tonumber(args[2]), tonumber(args[3])
  local kind = args[4]
  if kind == "POST_WITH_SAME_KEY" then
    local same = post(prefix .. 1, "same")
    next_request = function() return same end
  elseif kind == "POST_WITH_NEW_KEY" then
    local run, sent = os.time(), 0 -- no two runs start in the same second
    next_request = function()
      sent = sent + 1
      return post(prefix .. 1, run .. "-" .. sent)
    end
  end
  local total = 0
  for rank = 1, users do
    total = total + rank ^ -skew
    cumulative_weights[rank] = total
    requests[rank] = wrk.format(nil, nil, { ["X-User"] = prefix .. rank })
  end
  math.randomseed(SEED)
end

function request()
  return next_request()
end

function response(status)
  statuses[status] = (statuses[status] or 0) + 1
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format("tally span_us=%d p99_us=%d socket_errors=%d",
    summary.duration, latency:percentile(99), errors.connect + errors.read + errors.write + errors.timeout))
  for status, count in pairs(worker:get("statuses")) do
    io.write(string.format(" %d=%d", status, count))
  end
  io.write("\n")
end
