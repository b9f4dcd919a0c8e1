// The page's summary: the state of the connection, and the tiles.

import { find, update } from "./dom.js";

export function showStatus(tone, label, trouble = "") {
  find("#status").className = `state ${tone}`;
  update(find("#status"), label);
  update(find("#trouble"), trouble);
}

export function showTile(id, figure, remark, alarming = false) {
  const tile = find(`#${id}`);
  tile.classList.toggle("alarming", alarming);
  update(find(".figure", tile), figure);
  update(find(".muted", tile), remark);
}
