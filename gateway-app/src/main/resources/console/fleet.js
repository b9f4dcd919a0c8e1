// Gateways and Redis masters, and from them the status of the whole page.

import { read } from "./api.js";
import { toned } from "./cells.js";
import { find, html } from "./dom.js";
import { bytes, count } from "./format.js";
import { Poller } from "./poller.js";
import { showStatus, showTile } from "./status.js";
import { Table } from "./table.js";

const NEARLY_FULL = 0.8;
let memoryStore = false;

export const usesMemoryStore = () => memoryStore;

const troubleOf = (node) => node.trouble ?? (node.breakerOpen ? "Its breaker is open." : null);

function stateOf(node) {
  const trouble = troubleOf(node);
  if (!trouble) return toned("state good", "Up");
  const state = toned("state bad", node.breakerOpen ? "Breaker open" : "Failing");
  return [state, html("small", {}, trouble)];
}

/** A master that is silent, or refuses INFO, has no current figures. */
const ifKnown = (cell) => (node) => (node.usedMemory && !node.breakerOpen ? cell(node) : "–");

function memoryOf({ usedMemory, maxMemory }) {
  if (!maxMemory) return bytes(usedMemory);
  const tone = usedMemory > NEARLY_FULL * maxMemory ? "bad" : "";
  return toned(tone, `${bytes(usedMemory)} of ${bytes(maxMemory)}`);
}

const table = new Table(find("#nodes"), {
  identify: ({ address }) => address,
  columns: [
    { title: "Address", style: "address", cell: ({ address }) => address },
    { title: "State", style: "prose", cell: stateOf },
    { title: "Memory", style: "number", cell: ifKnown(memoryOf) },
    {
      title: "Replicas",
      style: "number minor",
      cell: ifKnown(({ replicas }) => count(replicas)),
    },
  ],
});

export const fleet = new Poller({
  pause: 2_000,
  load: () => read("fleet"),
  show({ store, gateways, nodes }) {
    memoryStore = store === "memory";
    const failing = nodes.filter(troubleOf);
    table.show(
      [...new Set([...failing, ...nodes])],
      memoryStore
        ? "This gateway keeps its state in memory, and shares none."
        : "No master is known yet.",
    );
    if (memoryStore) {
      showTile("gateways", count(gateways), "the memory store has no fleet");
      showStatus("good", "Live");
    } else if (failing.length < nodes.length) {
      const masters = `${nodes.length - failing.length} of ${nodes.length} Redis masters up`;
      showTile("gateways", count(gateways), masters);
      if (failing.length)
        showOutage(
          "Redis is partly down",
          "A Redis master is failing. Limits whose keys lie on it follow",
        );
      else showStatus("good", "Live");
    } else {
      showTile("gateways", count(gateways), "when Redis last answered");
      showOutage(
        "Redis is down",
        "This gateway cannot use Redis, so the fleet's figures are unknown. Limits follow",
      );
    }
  },
  fail(error) {
    table.fail(error);
    showTile("gateways", "–", "unknown");
    showStatus(
      "bad",
      error.status ? "Failing" : "No connection",
      `${error.message} The console keeps trying.`,
    );
  },
});

function showOutage(label, beginning) {
  showStatus("bad", label, `${beginning} their on-store-failure rule.`);
}
