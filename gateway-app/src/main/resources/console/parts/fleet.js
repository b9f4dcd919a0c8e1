// The gateways, and the Redis masters as this gateway sees them.

import { read } from "../lib/api.js";
import { bytes, count, counted, duration, percent, sum } from "../lib/format.js";
import { Card } from "../ui/card.js";
import { NONE, badge, code, detail, empty, toned } from "../ui/cells.js";
import { Table } from "../ui/table.js";

const NEARLY_FULL = 0.8;

/** The decisions come as a row for each route, and their shares change slowly. */
const DECISIONS_MAX_AGE_MS = 10_000;

export const failureOf = (node) =>
  node.trouble ?? (node.breakerOpen ? "Its breaker is open." : null);

export function fleetCards(page) {
  const members = new Table({
    brief: 6,
    identify: ({ name }, i) => `${i} ${name}`,
    columns: MEMBER_COLUMNS,
  });
  const masters = new Table({ brief: 6, identify: (node) => node.address, columns: NODE_COLUMNS });
  const gateways = new Card({ id: "gateways", title: "Gateways" }, members.element);
  const nodes = new Card({ id: "nodes", title: "Redis masters" }, masters.element);

  let latest;

  async function readDecisions() {
    if (!latest || performance.now() - latest.at > DECISIONS_MAX_AGE_MS) {
      latest = { decisions: await read("decisions"), at: performance.now() };
    }
    return latest.decisions;
  }

  page.watch([gateways, nodes], {
    pauseMs: 1_500,
    load: () => Promise.all([read("fleet"), readDecisions()]),
    show([fleet, decisions]) {
      const rows = fleet.members.map((member) => ({ ...member, stale: fleet.stale }));
      members.show(
        rows.sort((a, b) => b.late - a.late || b.self - a.self),
        empty("No heartbeat has been read yet"),
      );
      gateways.setCaption(aliveOf(fleet));
      masters.show(
        fleet.nodes.toSorted((a, b) => !failureOf(a) - !failureOf(b)),
        fleet.store === "memory"
          ? empty("No Redis", "This gateway keeps its state in memory, and shares none.")
          : empty("No master is known yet"),
      );
      nodes.setCaption(fleet.store !== "memory" && localShareOf(decisions.routes));
    },
  });
  return [gateways.element, nodes.element];
}

function aliveOf({ stale, age, members }) {
  if (stale) {
    const since = age === null ? "yet" : `for ${duration(age)}`;
    return toned("warn", `Not current: Redis has not answered ${since}`);
  }
  const alive = members.filter(({ late }) => !late).length;
  return `${count(alive)} of ${counted(members.length, "gateway")} alive`;
}

function localShareOf(routes) {
  const [local, store, fallback] = ["local", "store", "fallback"].map((by) => sum(routes, by));
  const all = local + store + fallback;
  if (all === 0) return "As this gateway sees them";
  const failed = fallback ? ` ${percent(fallback, all)} were made while Redis was failing.` : "";
  return `${percent(local, all)} of this gateway's rate-limit decisions needed no Redis call.${failed}`;
}

function memberState({ self, late, stale }) {
  if (stale && !self) return badge("muted", "Unknown");
  return late && !self ? badge("warn", "Late") : badge("good", "Alive");
}

const MEMBER_COLUMNS = [
  {
    title: "Gateway",
    cell: ({ name, self }) => [code(name), self && [" ", badge("accent", "this gateway")]],
  },
  { title: "State", cell: memberState },
  {
    title: "Heartbeat",
    kind: "number",
    cell: ({ heartbeatAge, stale }) => (stale ? NONE : `${duration(heartbeatAge)} ago`),
  },
];

/** A master that is failing, or refuses INFO, has no current figures. */
const ifKnown = (cell) => (node) => (node.usedMemory && !failureOf(node) ? cell(node) : NONE);

function memoryOf({ usedMemory, maxMemory }) {
  if (!maxMemory) return bytes(usedMemory);
  const tone = usedMemory > NEARLY_FULL * maxMemory ? "bad" : "";
  return toned(tone, `${bytes(usedMemory)} of ${bytes(maxMemory)}`);
}

const NODE_COLUMNS = [
  { title: "Address", cell: (node) => code(node.address) },
  {
    title: "State",
    cell: (node) =>
      failureOf(node) ? [badge("bad", "Failing"), detail(failureOf(node))] : badge("good", "Up"),
  },
  { title: "Memory", kind: "number", cell: ifKnown(memoryOf) },
  { title: "Replicas", kind: "number", cell: ifKnown(({ replicas }) => count(replicas)) },
];
