// The columns for rows of `limits/NAME`: each limit, and what a key has left of it.

import { amount, duration } from "../lib/format.js";
import { NONE, badge, bar, detail, toned } from "../ui/cells.js";

const burstOf = (limit) => Number(limit.match(/burst (\d+)/)?.[1] ?? parseInt(limit, 10));

/** A leaky bucket holds its queue and the request that leaves. */
const capacityOf = (limit) => burstOf(limit) + (limit.endsWith("leaky-bucket") ? 1 : 0);

/** Such as "60000 tokens/min". */
export const limitText = (limit, unit) =>
  unit === "tokens" ? limit.replace("/", " tokens/") : limit;

export const COUNT_COLUMNS = [
  {
    title: "Limit",
    cell: ({ limit, unit, label, source, plan, shadow }) => [
      limitText(limit, unit),
      shadow && [" ", badge("muted", "shadow")],
      detail(label && `${label}, `, `by ${source}`, plan && `, on the plan ${plan}`),
    ],
  },
  {
    title: "Share left",
    kind: "share",
    cell: ({ remaining, limit }) => bar({ admitted: remaining / capacityOf(limit) }),
  },
  {
    title: "Left",
    kind: "number",
    cell: ({ remaining, leased, unit, shadow }) => [
      toned(remaining > 0 || shadow ? "" : "bad", amount(remaining, unit)),
      leased > 0 && detail(`${amount(leased, unit)} leased to gateways`),
    ],
  },
  { title: "Full in", kind: "number", cell: ({ fullIn }) => (fullIn ? duration(fullIn) : NONE) },
];
