// Shows the view that the address names.

import { addressOf, currentAddress } from "./lib/address.js";
import { find, html } from "./lib/dom.js";
import { Page } from "./lib/page.js";
import { closeDialogs } from "./ui/dialogs.js";
import { customerView } from "./views/customer.js";
import { customersView } from "./views/customers.js";
import { keyView } from "./views/key.js";
import { keysView } from "./views/keys.js";
import { operationsView } from "./views/operations.js";
import { overviewView } from "./views/overview.js";
import { routeView } from "./views/route.js";
import { routesView } from "./views/routes.js";
import { usageView } from "./views/usage.js";

/**
 * Each view makes its content from a Page. `section` is its entry in the navigation, which
 * is shown in its place if the address lacks the parameter that it `needs`.
 */
const VIEWS = new Map([
  ["overview", { title: "Overview", section: "overview", render: overviewView }],
  ["keys", { title: "Keys", section: "keys", render: keysView }],
  ["key", { title: "Key", section: "keys", render: keyView, needs: "name" }],
  ["customers", { title: "Customers", section: "customers", render: customersView }],
  ["customer", { title: "Customer", section: "customers", render: customerView, needs: "id" }],
  ["usage", { title: "Usage", section: "usage", render: usageView }],
  ["routes", { title: "Routes", section: "routes", render: routesView }],
  ["route", { title: "Route", section: "routes", render: routeView, needs: "id" }],
  ["operations", { title: "Operations", section: "operations", render: operationsView }],
]);

let page;

/** Follows the address until the signal aborts. */
export function startRouter(signal) {
  const navigate = () => {
    show();
    scrollTo(0, 0);
    find("#view h1").focus({ preventScroll: true });
  };
  addEventListener("hashchange", navigate, { signal });
  signal.addEventListener("abort", () => page.close());
  show();
}

function show() {
  const { view, parameters } = currentAddress();
  const asked = VIEWS.get(view);
  if (!asked || (asked.needs && !parameters[asked.needs])) {
    history.replaceState(null, "", addressOf(asked?.section ?? "overview"));
  }
  const { title, section, render } = VIEWS.get(currentAddress().view);
  page?.close();
  page = new Page();
  closeDialogs();
  document.title = `${title} · Sluice`;
  for (const entry of document.querySelectorAll("nav a")) {
    entry.ariaCurrent = entry.hash === addressOf(section) ? "page" : null;
  }
  find("#view").replaceWith(html("div", { id: "view" }, render(page)));
}
