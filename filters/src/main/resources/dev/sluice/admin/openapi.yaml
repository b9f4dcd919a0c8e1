openapi: 3.1.0
info:
  title: Sluice admin API
  version: "1"
  description: |
    Served on the management port alone. Any gateway answers for all that share its Redis.
    Durations are whole seconds unless their name says otherwise, and instants are in UTC. Later releases may add members to answers.
    An unknown, empty or repeated parameter, or an unknown member of a body, gets 400.
servers:
  - url: http://127.0.0.1:8081/actuator/sluice
security:
  - token: []

paths:
  /consumers:
    get:
      operationId: listConsumers
      summary: A page of consumers, ordered by id
      parameters:
        - $ref: "#/components/parameters/after"
        - { name: prefix, in: query, description: The start of the ids, schema: { type: string } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 200, default: 100 } }
      responses:
        "200":
          description: The page
          content: { application/json: { schema: { $ref: "#/components/schemas/ConsumerPage" } } }
        default: { $ref: "#/components/responses/Problem" }
  /consumers/{consumer}:
    parameters:
      - $ref: "#/components/parameters/consumer"
    get:
      operationId: getConsumer
      summary: One consumer, with its keys' ids
      responses:
        "200": { $ref: "#/components/responses/Consumer" }
        default: { $ref: "#/components/responses/Problem" }
    post:
      operationId: saveConsumer
      summary: Creates or changes a consumer
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/ConsumerChange" } } }
      responses:
        "200": { $ref: "#/components/responses/Consumer" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteConsumer
      summary: Deletes a consumer and its keys
      responses:
        "204": { description: Deleted }
        default: { $ref: "#/components/responses/Problem" }
  /consumers/{consumer}/keys:
    post:
      operationId: createKey
      summary: Gives a consumer an API key
      description: 409 if the hash has another owner, or the consumer has 100 keys.
      parameters:
        - $ref: "#/components/parameters/consumer"
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/KeyOrder" } } }
      responses:
        "200":
          description: The key, which is shown this once
          content: { application/json: { schema: { $ref: "#/components/schemas/NewKey" } } }
        default: { $ref: "#/components/responses/Problem" }
  /consumers/{consumer}/keys/{keyId}:
    delete:
      operationId: revokeKey
      summary: Revokes an API key
      parameters:
        - $ref: "#/components/parameters/consumer"
        - { name: keyId, in: path, required: true, schema: { type: string } }
      responses:
        "204": { description: Revoked }
        default: { $ref: "#/components/responses/Problem" }
  /usage:
    get:
      operationId: getUsage
      summary: What verified users have used, ordered by user and name
      parameters:
        - name: period
          in: query
          description: A month or a day; this month by default
          schema: { type: string, examples: ["2027-01", "2027-01-02"] }
        - { name: user, in: query, description: Only this user's rows, schema: { type: string } }
        - $ref: "#/components/parameters/after"
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 1000 } }
        - { name: by, in: query, description: Adds each day's figures, schema: { enum: [day] } }
      responses:
        "200":
          description: A page; or, as CSV, every row, which takes neither `after` nor `limit`
          content:
            application/json: { schema: { $ref: "#/components/schemas/UsagePage" } }
            text/csv: { schema: { type: string, pattern: "^user,name,(day,)?requests,cost,refused" } }
        default: { $ref: "#/components/responses/Problem" }

  /top:
    get:
      operationId: getLeaderboard
      summary: The 100 keys with the most requests
      parameters:
        - $ref: "#/components/parameters/period"
      responses:
        "200":
          description: Most requests first
          content: { application/json: { schema: { $ref: "#/components/schemas/Leaderboard" } } }
        default: { $ref: "#/components/responses/Problem" }
  /refusals:
    get:
      operationId: listRefused
      summary: The 100 keys that were refused most, by any filter
      parameters:
        - $ref: "#/components/parameters/period"
      responses:
        "200":
          description: Most refusals first
          content: { application/json: { schema: { $ref: "#/components/schemas/RefusedKeys" } } }
        default: { $ref: "#/components/responses/Problem" }
  /activity:
    get:
      operationId: getUserActivity
      summary: A verified user's last refusal on any route
      parameters:
        - { name: user, in: query, required: true, schema: { type: string } }
      responses:
        "200":
          description: The refusal, if there is one
          content: { application/json: { schema: { $ref: "#/components/schemas/UserActivity" } } }
        default: { $ref: "#/components/responses/Problem" }
  /activity/{name}:
    get:
      operationId: getKeyActivity
      summary: A key's last refusal by any filter of this name
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: What is recorded of the key
          content: { application/json: { schema: { $ref: "#/components/schemas/KeyActivity" } } }
        default: { $ref: "#/components/responses/Problem" }
  /limits/{name}:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/id"
    get:
      operationId: getLimits
      summary: Reads a key's counts without spending, after recalling its leases
      parameters:
        - { name: plan, in: query, description: The plan to read them for, schema: { type: string } }
      responses:
        "200":
          description: The counts
          content: { application/json: { schema: { $ref: "#/components/schemas/KeyLimits" } } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: resetLimits
      summary: Resets a key's counts, and lifts its ban
      responses:
        "204": { description: Reset }
        default: { $ref: "#/components/responses/Problem" }
  /overrides:
    get:
      operationId: listOverrides
      summary: Every override
      responses:
        "200":
          description: Ordered by name and key
          content: { application/json: { schema: { $ref: "#/components/schemas/Overrides" } } }
        default: { $ref: "#/components/responses/Problem" }
  /overrides/{name}:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/id"
    get:
      operationId: getOverride
      summary: A key's own limits
      responses:
        "200": { $ref: "#/components/responses/Override" }
        default: { $ref: "#/components/responses/Problem" }
    post:
      operationId: setOverride
      summary: Gives a key limits of its own
      description: 409 if there are 10,000 overrides.
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/OverrideOrder" } } }
      responses:
        "200": { $ref: "#/components/responses/Override" }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: removeOverride
      summary: Removes a key's own limits
      responses:
        "204": { description: Removed }
        default: { $ref: "#/components/responses/Problem" }

  /locks:
    get:
      operationId: listLocks
      summary: The held locks, the 1,000 oldest at most
      responses:
        "200":
          description: Oldest first
          content: { application/json: { schema: { $ref: "#/components/schemas/Locks" } } }
        default: { $ref: "#/components/responses/Problem" }
  /locks/{name}:
    delete:
      operationId: releaseLock
      summary: Forces a release; the holder is aborted at its next renewal
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/id"
        - name: token
          in: query
          description: The fencing token of the grant to end. 409 if another grant holds the lock
          schema: { type: integer, format: int64, minimum: 1 }
      responses:
        "204": { description: Released }
        default: { $ref: "#/components/responses/Problem" }
  /idempotency/{name}:
    delete:
      operationId: freeIdempotencyKey
      summary: Frees an Idempotency-Key, so that its request can run again
      parameters:
        - $ref: "#/components/parameters/name"
        - { name: key, in: query, required: true, schema: { type: string } }
        - { name: scope, in: query, description: The user or scope that the key belongs to, schema: { type: string } }
      responses:
        "204": { description: Freed }
        default: { $ref: "#/components/responses/Problem" }
  /jobs:
    get:
      operationId: listJobs
      summary: The 100 next waiting jobs, or the 100 latest dead letters
      parameters:
        - { name: state, in: query, schema: { enum: [waiting, scheduled, dead], default: dead } }
        - $ref: "#/components/parameters/route"
      responses:
        "200":
          description: The jobs
          content: { application/json: { schema: { $ref: "#/components/schemas/Jobs" } } }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteJobs
      summary: Deletes a route's waiting jobs or dead letters, up to 800,000 at a time
      parameters:
        - { name: state, in: query, required: true, schema: { enum: [waiting, scheduled, dead] } }
        - { name: route, in: query, required: true, schema: { type: string } }
      responses:
        "200":
          description: How many were deleted
          content: { application/json: { schema: { $ref: "#/components/schemas/Deleted" } } }
        default: { $ref: "#/components/responses/Problem" }
  /jobs/{job}:
    parameters:
      - { name: job, in: path, required: true, description: The job's id, schema: { type: string } }
    post:
      operationId: redeliverJob
      summary: Delivers a dead letter again, with all its attempts
      description: 409 if the job is not dead, or its route no longer defers.
      responses:
        "204": { description: Scheduled }
        default: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteJob
      summary: Deletes a waiting job, or discards a dead letter
      description: 409 if the job is running.
      responses:
        "204": { description: Deleted }
        default: { $ref: "#/components/responses/Problem" }
  /cache/{name}:
    delete:
      operationId: purgeCache
      summary: Purges a cache. It scans Redis, so takes longer the more keys there are
      parameters:
        - $ref: "#/components/parameters/name"
      responses:
        "204": { description: Purged }
        default: { $ref: "#/components/responses/Problem" }

  /routes:
    get:
      operationId: listRoutes
      summary: This gateway's routes, and the names that they use
      responses:
        "200":
          description: The routes, in the order in which they are tried
          content: { application/json: { schema: { $ref: "#/components/schemas/Routes" } } }
        default: { $ref: "#/components/responses/Problem" }
  /history:
    get:
      operationId: getHistory
      summary: The traffic of all gateways, by the minute
      parameters:
        - $ref: "#/components/parameters/minutes"
        - $ref: "#/components/parameters/route"
      responses:
        "200":
          description: Oldest first, up to the running minute
          content: { application/json: { schema: { $ref: "#/components/schemas/History" } } }
        default: { $ref: "#/components/responses/Problem" }
  /history/routes:
    get:
      operationId: getRouteTotals
      summary: Each route's traffic over the last minutes
      parameters:
        - $ref: "#/components/parameters/minutes"
      responses:
        "200":
          description: Busiest first
          content: { application/json: { schema: { $ref: "#/components/schemas/RouteTotals" } } }
        default: { $ref: "#/components/responses/Problem" }
  /fleet:
    get:
      operationId: getFleet
      summary: The gateways and Redis masters, as this gateway sees them
      responses:
        "200":
          description: It is answered during an outage too
          content: { application/json: { schema: { $ref: "#/components/schemas/Fleet" } } }
        default: { $ref: "#/components/responses/Problem" }
  /decisions:
    get:
      operationId: getDecisions
      summary: This gateway's rate-limit decisions since it started
      description: A request has one decision for each RateLimit that it meets.
      responses:
        "200":
          description: By route
          content: { application/json: { schema: { $ref: "#/components/schemas/Decisions" } } }
        default: { $ref: "#/components/responses/Problem" }
  /openapi.yaml:
    get:
      operationId: getOpenApi
      summary: This document
      responses:
        "200":
          description: OpenAPI 3.1
          content: { application/yaml: { schema: { type: string, pattern: "^openapi:" } } }
        default: { $ref: "#/components/responses/Problem" }

components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: The setting `sluice.admin.token` }

  parameters:
    consumer: { name: consumer, in: path, required: true, description: The consumer's id, schema: { type: string, maxLength: 256 } }
    name: { name: name, in: path, required: true, description: "A filter's `name`, which defaults to its route's id", schema: { type: string } }
    key:
      name: key
      in: query
      description: The key's real value, once for each part of its source
      schema: { type: array, items: { type: string } }
    id: { name: id, in: query, description: "The `id` from a row, in place of `key`", schema: { type: string } }
    after: { name: after, in: query, description: The `next` of the page before, schema: { type: string } }
    route: { name: route, in: query, description: Only the route with this id, schema: { type: string } }
    minutes: { name: minutes, in: query, schema: { type: integer, minimum: 1, maximum: 1440, default: 60 } }
    period:
      name: period
      in: query
      description: This `hour`, `day` or `week`, or an earlier one
      schema: { type: string, default: hour, examples: [day, 2026-12-31T09, "2026-12-31", 2026-W53] }

  responses:
    Problem:
      description: |
        400 names the cause. 401: no valid token. 404: no such thing. 409: it is in the wrong state.
        503: the store is unavailable, and nothing has changed.
        504, of the type `urn:sluice:outcome-unknown`: a write was not confirmed, and may hold.
      content: { application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } } }
    Consumer:
      description: The consumer
      content: { application/json: { schema: { $ref: "#/components/schemas/Consumer" } } }
    Override:
      description: The override
      content: { application/json: { schema: { $ref: "#/components/schemas/Override" } } }

  schemas:
    Problem:
      description: RFC 9457
      type: object
      required: [type, title, status, detail]
      properties:
        type: { type: string }
        title: { type: string }
        status: { type: integer, format: int64 }
        detail: { type: string }
    Consumer:
      type: object
      required: [id, plan, claims, disabled, keys]
      properties:
        id: { type: string }
        plan: { type: [string, "null"] }
        claims: { type: object, additionalProperties: true }
        disabled: { type: boolean }
        keys: { type: array, items: { $ref: "#/components/schemas/ConsumerKey" }, description: "Those that have not expired" }
    ConsumerKey:
      type: object
      required: [id, createdAt, expiresAt]
      properties:
        id: { type: string }
        createdAt: { type: string, format: date-time }
        expiresAt: { type: [string, "null"], format: date-time }
    ConsumerPage:
      type: object
      required: [consumers, next]
      properties:
        consumers: { type: array, items: { $ref: "#/components/schemas/Consumer" } }
        next: { type: [string, "null"] }
    ConsumerChange:
      description: A member that is left out stays, and null clears it
      type: object
      properties:
        plan: { type: [string, "null"], description: "Up to 128 characters" }
        claims: { type: [object, "null"], additionalProperties: true, description: "Replaced whole. Up to 4,096 bytes, without sub and plan" }
        disabled: { type: boolean }
    KeyOrder:
      type: object
      properties:
        ttl: { type: string, description: "Such as 30d" }
        sha256: { type: string, description: "The hash of an existing key, as 64 hex digits" }
    NewKey:
      type: object
      required: [id, createdAt, expiresAt]
      properties:
        id: { type: string }
        key: { type: string, description: "Absent if sha256 was given" }
        createdAt: { type: string, format: date-time }
        expiresAt: { type: [string, "null"], format: date-time }
    UsagePage:
      type: object
      required: [period, usage, next]
      properties:
        period: { type: string }
        usage: { type: array, items: { $ref: "#/components/schemas/Usage" } }
        next: { type: [string, "null"] }
    Usage:
      type: object
      required: [user, name, requests, cost, refused]
      properties:
        user: { type: string }
        name: { type: string }
        requests: { type: integer, format: int64, description: "Admitted, after refunds" }
        cost: { type: integer, format: int64, description: "After refunds and settlement" }
        refused: { type: integer, format: int64 }
        days: { type: array, items: { $ref: "#/components/schemas/DayUsage" }, description: "Only with by=day" }
    DayUsage:
      type: object
      required: [day, requests, cost, refused]
      properties:
        day: { type: string, format: date }
        requests: { type: integer, format: int64 }
        cost: { type: integer, format: int64 }
        refused: { type: integer, format: int64 }
    Leaderboard:
      type: object
      required: [period, consumers]
      properties:
        period: { type: string }
        consumers: { type: array, items: { $ref: "#/components/schemas/LeaderboardRow" } }
    LeaderboardRow:
      type: object
      required: [name, key, id, requests, refused]
      properties:
        name: { type: string }
        key: { type: string, description: "The key, or # and its digest if it may be a credential" }
        id: { type: string }
        requests: { type: integer, format: int64, description: "Refused ones included" }
        refused: { type: integer, format: int64 }
    RefusedKeys:
      type: object
      required: [period, refusals]
      properties:
        period: { type: string }
        refusals: { type: array, items: { $ref: "#/components/schemas/RefusedKey" } }
    RefusedKey:
      type: object
      required: [name, key, id, refused, lastRefusal]
      properties:
        name: { type: string }
        key: { type: string }
        id: { type: string }
        refused: { type: integer, format: int64 }
        lastRefusal: { oneOf: [{ $ref: "#/components/schemas/Refusal" }, { type: "null" }] }
    Refusal:
      description: The name, key and id are those of the filter that refused
      type: object
      required: [time, route, filter, name, key, id, user, status, rule, plan, cost, shadow]
      properties:
        time: { type: string, format: date-time }
        route: { type: string }
        filter: { type: string }
        name: { type: string }
        key: { type: string }
        id: { type: string }
        user: { type: [string, "null"], description: "The request's verified user" }
        status: { type: integer, format: int64 }
        rule: { type: string, description: "A limit, the word ban, or what the client was told" }
        plan: { type: [string, "null"], description: "Null for the default limits" }
        cost: { type: [integer, "null"], format: int64 }
        shadow: { type: boolean, description: "Whether the request passed all the same" }
    UserActivity:
      type: object
      required: [user, lastRefusal]
      properties:
        user: { type: string }
        lastRefusal: { oneOf: [{ $ref: "#/components/schemas/Refusal" }, { type: "null" }] }
    KeyActivity:
      type: object
      required: [name, key, id, seen, lastRefusal, lastShadowRefusal]
      properties:
        name: { type: string }
        key: { type: string }
        id: { type: string }
        seen: { type: boolean, description: "Whether it has a refusal, or is on a leaderboard of the last five weeks" }
        lastRefusal: { oneOf: [{ $ref: "#/components/schemas/Refusal" }, { type: "null" }] }
        lastShadowRefusal: { oneOf: [{ $ref: "#/components/schemas/Refusal" }, { type: "null" }] }
    KeyLimits:
      type: object
      required: [name, key, id, seen, lastRefusal, lastShadowRefusal, plan, planFrom, shadow, remaining, bannedFor, overridden, limits]
      properties:
        name: { type: string }
        key: { type: string }
        id: { type: string }
        seen: { type: [boolean, "null"], description: "Whether it has activity or a used count. Null if its activity could not be read" }
        lastRefusal: { oneOf: [{ $ref: "#/components/schemas/Refusal" }, { type: "null" }] }
        lastShadowRefusal: { oneOf: [{ $ref: "#/components/schemas/Refusal" }, { type: "null" }] }
        plan: { type: [string, "null"] }
        planFrom: { enum: [parameter, consumer, refusal, null], description: "Null if the plan is not known" }
        shadow: { type: boolean, description: "Whether every filter of the name is in shadow" }
        remaining: { type: integer, format: int64, description: "The least among the limits that apply" }
        bannedFor: { type: integer, format: int64 }
        overridden: { type: boolean }
        limits: { type: array, items: { $ref: "#/components/schemas/LimitCount" } }
    LimitCount:
      type: object
      required: [limit, source, plan, applies, shadow, label, unit, remaining, leased, fullIn]
      properties:
        limit: { type: string }
        source: { type: string, description: "The key source" }
        plan: { type: [string, "null"] }
        applies: { type: boolean }
        shadow: { type: boolean }
        label: { type: [string, "null"] }
        unit: { enum: [requests, cost, tokens] }
        remaining: { type: integer, format: int64 }
        leased: { type: integer, format: int64, description: "Tokens that lie on gateways, and count as used" }
        fullIn: { type: integer, format: int64 }
    Overrides:
      type: object
      required: [overrides]
      properties:
        overrides: { type: array, items: { $ref: "#/components/schemas/Override" } }
    Override:
      type: object
      required: [name, key, id, limits, expiresIn]
      properties:
        name: { type: string }
        key: { type: string }
        id: { type: string }
        limits: { type: string }
        expiresIn: { type: [integer, "null"], format: int64 }
    OverrideOrder:
      type: object
      required: [limits]
      properties:
        limits: { type: [string, array], items: { type: string }, examples: [500/min] }
        ttl: { type: [string, "null"], description: "Such as 1h. Without one, it lasts until it is removed" }
    Locks:
      type: object
      required: [locks]
      properties:
        locks: { type: array, items: { $ref: "#/components/schemas/Lock" } }
    Lock:
      type: object
      required: [name, key, id, token, heldFor, expiresIn]
      properties:
        name: { type: string }
        key: { type: string }
        id: { type: string }
        token: { type: integer, format: int64, description: "The fencing token" }
        heldFor: { type: integer, format: int64 }
        expiresIn: { type: integer, format: int64 }
    Jobs:
      type: object
      required: [jobs]
      properties:
        jobs: { type: array, items: { $ref: "#/components/schemas/Job" } }
    Job:
      type: object
      required: [id, route, method, path, state, attempts, failure, dueAt, diedAt]
      properties:
        id: { type: string }
        route: { type: string }
        method: { type: [string, "null"], description: "Null for a job that an earlier release stored" }
        path: { type: [string, "null"], description: "Without the query, and cut at 200 characters" }
        state: { enum: [scheduled, running, delivered, dead, cancelled] }
        attempts: { type: integer, format: int64 }
        failure: { type: string, description: "Why the last attempt failed" }
        dueAt: { type: [string, "null"], format: date-time, description: "For a running job, the end of its lease" }
        diedAt: { type: [string, "null"], format: date-time }
    Deleted:
      type: object
      required: [deleted]
      properties:
        deleted: { type: integer, format: int64 }
    Routes:
      type: object
      required: [routes, names]
      properties:
        routes: { type: array, items: { $ref: "#/components/schemas/Route" } }
        names: { type: array, items: { $ref: "#/components/schemas/FilterName" } }
    Route:
      description: A route that is written in Java shows no predicates, and only Sluice's filters
      type: object
      required: [id, upstream, predicates, filters]
      properties:
        id: { type: string }
        upstream: { type: [string, "null"], description: "Scheme, host and port. Null if nothing is forwarded" }
        predicates: { type: array, items: { type: string }, description: "Without the arguments that may be secret" }
        filters: { type: array, items: { $ref: "#/components/schemas/Filter" } }
    Filter:
      type: object
      required: [filter, name, key, max, rateLimit, conditional]
      properties:
        filter: { type: string, description: "Its kind, such as RateLimit" }
        name: { type: [string, "null"] }
        key: { type: [string, "null"], description: "The key source" }
        max: { type: [integer, "null"], format: int64, description: "A ConcurrencyLimit's slots" }
        rateLimit: { oneOf: [{ $ref: "#/components/schemas/RateLimit" }, { type: "null" }] }
        conditional: { type: boolean, description: "Whether it has `when`, and so acts on some requests only" }
    RateLimit:
      type: object
      required: [limits, plans, shadow, label, cost, unit, waitMillis]
      properties:
        limits: { type: array, items: { type: string } }
        plans: { type: object, additionalProperties: { type: array, items: { type: string } } }
        shadow: { type: boolean }
        label: { type: [string, "null"] }
        cost: { type: string, description: "A number, a key source or llm-tokens" }
        unit: { enum: [requests, cost, tokens] }
        waitMillis: { type: integer, format: int64, description: "How long a request may wait for its tokens" }
    FilterName:
      type: object
      required: [name, filters]
      properties:
        name: { type: string }
        filters: { type: array, items: { type: string }, description: "The kinds of filter that use it" }
    History:
      type: object
      required: [now, route, minutes]
      properties:
        now: { type: string, format: date-time }
        route: { type: [string, "null"] }
        minutes: { type: array, items: { $ref: "#/components/schemas/Minute" } }
    Minute:
      description: The counts are null if no gateway reported the minute
      type: object
      required: [start, requests, refused, errors, tokens]
      properties:
        start: { type: string, format: date-time }
        requests: { type: [integer, "null"], format: int64 }
        refused: { type: [integer, "null"], format: int64, description: "By one of Sluice's filters, with a status below 500" }
        errors: { type: [integer, "null"], format: int64, description: "Answered with 5xx" }
        tokens: { type: [integer, "null"], format: int64, description: "LLM tokens" }
    RouteTotals:
      type: object
      required: [routes]
      properties:
        routes: { type: array, items: { $ref: "#/components/schemas/RouteTotal" } }
    RouteTotal:
      type: object
      required: [route, requests, refused, errors, tokens]
      properties:
        route: { type: string, description: "A hyphen for requests that no route took" }
        requests: { type: integer, format: int64 }
        refused: { type: integer, format: int64 }
        errors: { type: integer, format: int64 }
        tokens: { type: integer, format: int64 }
    Fleet:
      type: object
      required: [store, gateways, self, stale, age, members, nodes]
      properties:
        store: { enum: [redis, memory] }
        gateways: { type: integer, format: int64, description: "The instances that are alive, Java API users included" }
        self: { type: string, description: "The gateway that answers" }
        stale: { type: boolean, description: "Whether gateways and members are out of date" }
        age: { type: [integer, "null"], format: int64, description: "Since Redis last answered a heartbeat" }
        members: { type: array, items: { $ref: "#/components/schemas/Member" } }
        nodes: { type: array, items: { $ref: "#/components/schemas/Node" }, description: "The memory store has none" }
    Member:
      type: object
      required: [name, self, heartbeatAge, late]
      properties:
        name: { type: string, description: "Host and port" }
        self: { type: boolean }
        heartbeatAge: { type: integer, format: int64 }
        late: { type: boolean }
    Node:
      type: object
      required: [address, trouble, breakerOpen, usedMemory, maxMemory, replicas]
      properties:
        address: { type: string }
        trouble: { type: [string, "null"], description: "Its last error, until it recovers" }
        breakerOpen: { type: boolean }
        usedMemory: { type: integer, format: int64, description: "In bytes" }
        maxMemory: { type: integer, format: int64, description: "0 where there is none" }
        replicas: { type: integer, format: int64 }
    Decisions:
      type: object
      required: [routes]
      properties:
        routes: { type: array, items: { $ref: "#/components/schemas/RouteDecisions" } }
    RouteDecisions:
      description: By outcome, and the same by who decided
      type: object
      required: [route, admitted, refused, local, store, fallback]
      properties:
        route: { type: string }
        admitted: { type: integer, format: int64 }
        refused: { type: integer, format: int64 }
        local: { type: integer, format: int64 }
        store: { type: integer, format: int64 }
        fallback: { type: integer, format: int64 }
