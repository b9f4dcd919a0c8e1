// The top bar: which gateway serves the page, and whether its figures are current.

import { read } from "./lib/api.js";
import { find, update } from "./lib/dom.js";
import { counted } from "./lib/format.js";
import { Poller } from "./lib/poller.js";
import { failureOf } from "./parts/fleet.js";
import { code } from "./ui/cells.js";

export function watchStatus(signal) {
  let failing = false;
  const task = {
    pauseMs: 1_000,
    load: () => read("fleet"),
    show(fleet) {
      failing = false;
      update(find("#served-by"), "Served by ", code(fleet.self));
      show(...statusOf(fleet));
    },
    late() {
      if (!failing)
        show("warn", "Late", "This gateway is not answering. The figures below are not current.");
    },
    fail({ status, message }) {
      failing = true;
      show("bad", status ? "Failing" : "No connection", `${message} The console keeps trying.`);
    },
  };
  return new Poller(task, signal);
}

/** @returns {[tone: string, label: string, explanation?: string]} */
function statusOf({ store, nodes, members, stale }) {
  const failing = nodes.filter(failureOf).length;
  const late = members.filter((member) => member.late);
  if (store !== "memory" && failing === nodes.length) {
    const text = "This gateway cannot use Redis. Limits follow their on-store-failure rule.";
    return ["bad", "Redis is down", text];
  }
  if (failing) {
    const text =
      "A Redis master is failing. Limits whose keys lie on it follow their on-store-failure rule.";
    return ["bad", "Redis is partly down", text];
  }
  if (stale) return ["warn", "Late", "Redis has not answered this gateway's heartbeat."];
  if (late.length) {
    const names = late.map(({ name }) => name).join(", ");
    const text = `No heartbeat from ${names}. The latest figures may lack that traffic.`;
    return ["warn", `${counted(late.length, "gateway")} late`, text];
  }
  return ["good", "Live"];
}

function show(tone, label, explanation) {
  find("#status").className = `badge ${tone}`;
  find("#trouble").className = `notice ${tone}`;
  update(find("#status"), label);
  update(find("#trouble"), explanation);
}
