// The form that opens a key, given the name of a filter and the key's real value.

import { go } from "../lib/address.js";
import { path, read } from "../lib/api.js";
import { html, update } from "../lib/dom.js";
import { Card } from "../ui/card.js";
import { field, form, input, optionsOf, submitButton } from "../ui/controls.js";
import { readCatalog } from "./catalog.js";

const WHOLE_ROUTE = "*";

export function lookupCard(page) {
  const names = html("select", { name: "name", required: true, onchange: chooseName });
  const parts = html("div", { class: "parts" });
  const failure = html("p", { class: "notice bad", role: "alert" });
  const card = new Card(
    {
      id: "lookup",
      title: "Look up a key",
      caption: "See what it has left, and why it was refused",
    },
    form(
      { class: "inline", role: "search" },
      lookUp,
      field("Name", names),
      parts,
      submitButton("Look up"),
    ),
    failure,
  );
  let catalog;

  page.watch([card], {
    pauseMs: 30_000,
    load: readCatalog,
    show(answer) {
      catalog = answer;
      const chosen = names.value || page.parameters.name;
      update(names, optionsOf(catalog.names.map((name) => [name, name])));
      if (catalog.names.includes(chosen)) names.value = chosen;
      if (catalog.names.length === 0) update(failure, "No route has a filter that counts by key.");
      showParts();
    },
  });

  function chooseName() {
    page.set({ name: names.value });
    update(failure);
    showParts();
  }

  function showParts() {
    update(
      parts,
      partLabels(catalog.keySourcesOf(names.value)).map((label) => field(label, input("key"))),
    );
  }

  /** A value that the gateway shows only as a digest may be a secret, so the address gets its id. */
  async function lookUp(fields) {
    const name = fields.get("name");
    const typed = fields
      .getAll("key")
      .map((part) => part.trim())
      .filter(Boolean);
    if (typed.length === 0 && !catalog.keySourcesOf(name).includes("route")) {
      update(failure, "Enter the key's value.");
      return;
    }
    try {
      const values = typed.length ? typed : [WHOLE_ROUTE];
      const { id, key } = await read(path`activity/${name}`, { key: values });
      const isShown = values.length === 1 && values[0] === key;
      if (card.element.isConnected) go("key", isShown ? { name, key } : { name, id });
    } catch ({ message }) {
      update(failure, message);
    }
  }

  return card.element;
}

/** A label for each part of a key: "user+path:id" has two, and "route" has none. */
function partLabels(sources) {
  if (sources.length === 0) return ["Key"];
  const keys = sources.filter((source) => source !== "route").map((source) => source.split("+"));
  const length = Math.max(0, ...keys.map((parts) => parts.length));
  const sourcesAt = (i) => [...new Set(keys.flatMap((parts) => parts[i] ?? []))];
  return Array.from({ length }, (_, i) => `Key (${sourcesAt(i).join(" or ")})`);
}
