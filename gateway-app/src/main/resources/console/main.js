// Signs in and out, and runs the panels in between.

import { api, read } from "./api.js";
import { consumers } from "./consumers.js";
import { find, update } from "./dom.js";
import { fleet } from "./fleet.js";
import { jobs, locks, overrides } from "./lists.js";
import { forgetToken, keepToken, takeTokenFromAddress, token } from "./token.js";
import { traffic } from "./traffic.js";

const panels = [fleet, traffic, consumers, overrides, locks, jobs];
const form = find("#sign-in");

async function signIn() {
  try {
    await read("decisions");
  } catch ({ status, message }) {
    if (status !== 401) askForToken(message);
    return;
  }
  form.reset();
  form.hidden = true;
  find("#console").hidden = false;
  panels.forEach((panel) => panel.start());
}

function askForToken(reason = "") {
  panels.forEach((panel) => panel.stop());
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  find("#console").hidden = true;
  form.hidden = false;
  update(find(".failure", form), reason);
  form.elements.token.focus();
  form.elements.token.select();
}

api.addEventListener("rejected", () => {
  forgetToken();
  askForToken("The gateway does not accept that token.");
});
api.addEventListener("changed", () => [overrides, locks, jobs].forEach((list) => list.refresh()));
addEventListener("hashchange", () => takeTokenFromAddress() && signIn());
form.addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(form.elements.token.value.trim());
  signIn();
});
find("#sign-out").addEventListener("click", () => {
  forgetToken();
  location.reload();
});

takeTokenFromAddress();
if (token()) signIn();
else askForToken();
