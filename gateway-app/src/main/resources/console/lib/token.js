// Keeps the admin token, for this tab alone.

const ITEM = "sluice.token";

export const token = () => sessionStorage.getItem(ITEM);

export const keepToken = (value) => sessionStorage.setItem(ITEM, value);

export const forgetToken = () => sessionStorage.removeItem(ITEM);

/** Moves a "#token=" out of the address bar, and says whether there was one. */
export function takeTokenFromAddress() {
  const [, written] = location.hash.match(/^#token=(.+)/) ?? [];
  if (!written) return false;
  history.replaceState(null, "", location.pathname);
  // A plus sign is part of a Base64 token, not a space.
  keepToken(new URLSearchParams(`t=${written.replace(/[+&]/g, encodeURIComponent)}`).get("t"));
  return true;
}
