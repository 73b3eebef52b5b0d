// Keeps a page up to date: fetches it again, and changes only what differs. Pages work without this.

const PAUSE_MS = 2000;
const REST_FACTOR = 15; // A page that is slow to make is asked for less often.
const PATIENCE_MS = 15000;

// What makes an element the same one from one rendering to the next. A focused link or button is thus
// either kept as it is or removed: it never comes to mean another period.
const keyOf = (node) =>
  node instanceof Element
    ? (node.getAttribute("id") ?? node.getAttribute("data-key") ?? node.getAttribute("href"))
    : null;
const same = (node, fresh) => node.nodeName === fresh.nodeName && keyOf(node) === keyOf(fresh);

function patch(node, fresh) {
  if (node.nodeName === "FORM" || node.isEqualNode(fresh)) return; // A form may be half filled in.
  if (!(node instanceof Element)) {
    // Output grows at its end, and appending keeps what is selected in it.
    if (fresh.data.startsWith(node.data)) node.appendData(fresh.data.slice(node.data.length));
    else node.data = fresh.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  // A node that stays is never moved, since moving it would take its focus away.
  const old = [...node.childNodes];
  for (const wanted of [...fresh.childNodes]) {
    const within = keyOf(wanted) === null ? old.slice(0, 1) : old;
    const index = within.findIndex((each) => same(each, wanted));
    if (index < 0) {
      node.insertBefore(wanted, old[0] ?? null);
    } else {
      for (const passed of old.splice(0, index)) passed.remove();
      patch(old.shift(), wanted);
    }
  }
  for (const left of old) left.remove();
}

async function refresh(main) {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (response.redirected) return location.reload(); // The session has ended.
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("[data-live]");
  if (!fresh) throw new Error(response.statusText);
  patch(main, fresh);
  document.title = page.title;
}

async function keepLive(main) {
  const stale = document.getElementById("stale");
  let restMs = 0;
  for (;;) {
    await new Promise((wake) => setTimeout(wake, Math.max(PAUSE_MS, restMs)));
    if (document.hidden) continue;
    const began = performance.now();
    stale.hidden = await refresh(main).then(() => true, () => false);
    restMs = Math.min((performance.now() - began) * REST_FACTOR, PATIENCE_MS);
  }
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}
document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));

// The notice of an action belongs to this one view, and not to a reload or a copied address.
const address = new URL(location.href);
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

const main = document.querySelector("[data-live]");
if (main) keepLive(main);
