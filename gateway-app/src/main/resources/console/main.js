// Signs in and out, and runs the console in between.

import { api, read } from "./lib/api.js";
import { find, update } from "./lib/dom.js";
import { forgetToken, keepToken, takeTokenFromAddress, token } from "./lib/token.js";
import { startRouter } from "./router.js";
import { watchStatus } from "./status.js";
import { closeDialogs } from "./ui/dialogs.js";

const form = find("#sign-in");
let session = new AbortController();

async function signIn() {
  try {
    await read("fleet"); // It is answered without Redis.
  } catch ({ status, message }) {
    if (status !== 401) askForToken(message);
    return;
  }
  form.reset();
  form.hidden = true;
  find("#console").hidden = false;
  session.abort();
  session = new AbortController();
  watchStatus(session.signal);
  startRouter(session.signal);
}

function askForToken(reason) {
  session.abort();
  closeDialogs();
  find("#console").hidden = true;
  form.hidden = false;
  update(find(".notice", form), reason);
  form.elements.token.focus();
  form.elements.token.select();
}

api.addEventListener("rejected", () => {
  forgetToken();
  askForToken("The gateway does not accept that token.");
});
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
