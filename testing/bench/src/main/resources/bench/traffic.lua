-- A wrk script that sends each request as one of USERS users, and counts the answers by status.
--
--   wrk -t1 -s traffic.lua URL -- PREFIX USERS KIND BODY SKEW SEED
--
-- The user of rank r is drawn with weight 1 / r^SKEW: 0 spreads requests evenly, 1 is Zipf's law.
-- KIND is a Traffic.Kind, and BODY is what a POST carries.
-- The last line printed is for Tally.parse.

-- luacheck: globals setup init request response done statuses wrk

local next_request
local worker

statuses = {} -- global, as done() runs in another Lua state and can fetch only globals

function setup(thread)
  assert(not worker, "run with one thread")
  worker = thread
end

-- Returns a function that draws a rank.
local function ranks(users, skew)
  if skew == 0 then
    return function() return math.random(users) end
  end
  local cumulative_weights, total = {}, 0
  for rank = 1, users do
    total = total + rank ^ -skew
    cumulative_weights[rank] = total
  end
  return function()
    local low, high, draw = 1, users, math.random() * total
    while low < high do
      local middle = math.floor((low + high) / 2)
      if cumulative_weights[middle] <= draw then
        low = middle + 1
      else
        high = middle
      end
    end
    return low
  end
end

-- Returns a function that makes wrk's request, with the next suffix in place of its NUL character.
local function varying(next_suffix)
  local head, tail = wrk.format():match("(.*)%z(.*)")
  return function() return head .. next_suffix() .. tail end
end

local function prompt(bytes)
  local sentence = "Summarise the following notes on the quarterly review, briefly. "
  return '{"model":"m","stream":true,"stream_options":{"include_usage":true},"max_tokens":500,'
    .. '"messages":[{"role":"user","content":"' .. string.rep(sentence, bytes / #sentence) .. '"}]}'
end

function init(args)
  local prefix, users, kind = args[1], tonumber(args[2]), args[3]
  local next_suffix = ranks(users, tonumber(args[5]))
  math.randomseed(tonumber(args[6]))
  if kind:match("^POST") then
    wrk.method, wrk.body = "POST", kind == "POST_8_KB" and string.rep("x", 8192) or args[4]
  end
  if kind == "POST_PROMPT" then
    wrk.path, wrk.body = wrk.path .. "/v1/chat/completions", prompt(4096)
    wrk.headers["Content-Type"] = "application/json"
  end
  wrk.headers["Idempotency-Key"] = kind == "POST_WITH_SAME_KEY" and "same" or nil
  wrk.headers["X-User"] = prefix .. 1
  if kind == "POST_WITH_NEW_KEY" then
    local sent = 0
    wrk.headers["Idempotency-Key"] = args[6] .. "-\0"
    next_suffix = function()
      sent = sent + 1
      return sent
    end
  elseif kind == "GET_NUMBERED_PATH" then
    wrk.path = wrk.path .. "\0"
  else
    wrk.headers[kind == "GET_WITH_API_KEY" and "X-Api-Key" or "X-User"] = prefix .. "\0"
  end
  next_request = varying(next_suffix)
end

function request()
  return next_request()
end

function response(status)
  statuses[status] = (statuses[status] or 0) + 1
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format("tally span_us=%d p50_us=%d p99_us=%d socket_errors=%d",
    summary.duration, latency:percentile(50), latency:percentile(99),
    errors.connect + errors.read + errors.write + errors.timeout))
  for status, count in pairs(worker:get("statuses")) do
    io.write(string.format(" %d=%d", status, count))
  end
  io.write("\n")
end
