// Makes a page's live regions match a newer copy of the page, without getting in the way of whoever is using it.
//
// - A node that is in both copies stays, so it keeps its focus, what was typed into it, and whether it is open.
// - An element that has gone stays while it is in use. It is marked, and its buttons are disabled.
// - Nothing changes while text is selected or the pointer is down, or if it would move the control under the pointer.
// - A button that has just appeared or moved takes no click for a moment, since that was aimed at something else.

const CONTROLS = "main :is(button, input, textarea, select, summary, a)";
const SETTLING_MS = 800;

const shownCopies = new Map(); // By its id, each region as the server last gave it.
const opened = new WeakSet(); // The <details> that the visitor has opened.
const settlingTimers = new WeakMap();
let pointer = null;
let isPressed = false;

for (const region of liveRegions()) shownCopies.set(region.id, region.cloneNode(true));

// Returns "done"; "partly", if something that has gone is still in use; or "paused", if nothing could be changed.
export function updateRegions(page) {
  const regions = liveRegions().filter((region) => page.getElementById(region.id));
  const freshCopy = (region) => page.getElementById(region.id);
  const isOutOfDate = (region) => !freshCopy(region).isEqualNode(shownCopies.get(region.id));
  const changed = regions.filter((region) => isOutOfDate(region) || region.querySelector(".is-gone"));
  if (changed.length === 0) return "done";
  if (isPressed || changed.some(holdsSelection)) return changed.some(isOutOfDate) ? "paused" : "partly";

  const aimedAt = controlUnderPointer();
  const buttons = new Map([...document.querySelectorAll("main button")].map((button) => [button, placeOf(button)]));
  const aimedPlace = aimedAt && placeOf(aimedAt);
  const scrolled = scrollY;
  const anchor = aimedAt ?? document.activeElement?.closest(`[data-live] :is(${CONTROLS})`);
  const anchorTop = anchor?.getBoundingClientRect().top;

  for (const region of changed) morph(region, freshCopy(region), aimedAt);
  if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - anchorTop);
  if (aimedAt && hasMoved(aimedAt, aimedPlace)) {
    // The browser has not drawn anything yet, so nobody sees this being undone.
    for (const region of changed) morph(region, shownCopies.get(region.id), aimedAt);
    scrollTo(scrollX, scrolled);
    return "paused";
  }

  for (const region of changed) shownCopies.set(region.id, freshCopy(region));
  for (const button of document.querySelectorAll("[data-live] button")) {
    if (!buttons.has(button) || hasMoved(button, buttons.get(button))) letSettle(button);
  }
  return document.querySelector(".is-gone") ? "partly" : "done";
}

function liveRegions() {
  return [...document.querySelectorAll("[data-live][id]")];
}

// What the visitor is doing

function holdsSelection(region) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(region, true);
}

function controlUnderPointer() {
  return pointer && document.elementFromPoint(pointer.x, pointer.y)?.closest(CONTROLS);
}

function isInUse(node, aimedAt) {
  if (!(node instanceof Element)) return false;
  if (node.contains(aimedAt) || node.contains(document.activeElement)) return true;
  const isEdited = (field) => field.matches("textarea, input") && field.value !== field.defaultValue;
  return [node, ...node.querySelectorAll("textarea, input, details")].some((part) => opened.has(part) || isEdited(part));
}

for (const type of ["pointerover", "pointermove", "pointerdown", "pointerup", "pointercancel"]) {
  document.addEventListener(type, (event) => {
    pointer = event.pointerType === "touch" ? null : { x: event.clientX, y: event.clientY };
    isPressed = event.buttons === 1;
  });
}
document.documentElement.addEventListener("pointerleave", () => {
  pointer = null;
  isPressed = false;
});
document.addEventListener("click", (event) => {
  if (event.target.closest("[aria-disabled=true]")) return event.preventDefault();
  const details = event.target.closest("summary")?.parentElement;
  if (details?.open) opened.delete(details);
  else if (details) opened.add(details);
});

// Buttons that move

function placeOf(element) {
  return element.getBoundingClientRect();
}

function hasMoved(element, before) {
  const now = placeOf(element);
  return Math.abs(now.top - before.top) > 1 || Math.abs(now.left - before.left) > 1;
}

function letSettle(button) {
  button.ariaDisabled = "true";
  clearTimeout(settlingTimers.get(button));
  settlingTimers.set(button, setTimeout(() => (button.ariaDisabled = null), SETTLING_MS));
}

// Making one element match another

function morph(node, fresh, aimedAt) {
  if (!(node instanceof Element)) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  copyAttributes(node, fresh);
  if (!node.matches("textarea, select")) morphChildren(node, fresh, aimedAt);
}

function copyAttributes(element, fresh) {
  for (const name of new Set([...element.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "aria-disabled" || value === element.getAttribute(name)) continue;
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}

function morphChildren(parent, fresh, aimedAt) {
  const unmatched = [...parent.childNodes];
  let previous = null;
  for (const freshChild of fresh.childNodes) {
    const index = indexOfMatch(unmatched, freshChild);
    if (index === -1) {
      const added = document.importNode(freshChild, true);
      parent.insertBefore(added, previous ? previous.nextSibling : parent.firstChild);
      previous = added;
      continue;
    }
    // No node is ever moved, since that would take its focus away.
    const passed = unmatched.splice(0, index + 1);
    previous = passed.pop();
    for (const child of passed) retire(child, aimedAt);
    morph(previous, freshChild, aimedAt);
  }
  for (const child of unmatched) retire(child, aimedAt);
}

// Only an element with an identity is sought beyond another that has one. Text is sought no further than the first.
function indexOfMatch(nodes, fresh) {
  const identity = identityOf(fresh);
  if (identity) return nodes.findIndex((node) => node.nodeName === fresh.nodeName && identityOf(node) === identity);
  if (!(fresh instanceof Element)) return nodes[0]?.nodeName === fresh.nodeName ? 0 : -1;
  const isAlike = (node) => node.nodeName === fresh.nodeName && classesOf(node) === classesOf(fresh);
  const index = nodes.findIndex((node) => identityOf(node) || isAlike(node));
  return index === -1 || identityOf(nodes[index]) ? -1 : index;
}

// A form is known by what it would send unseen, so that words typed for one request never go to another.
function identityOf(node) {
  if (!(node instanceof Element)) return null;
  if (node.nodeName !== "FORM") return node.getAttribute("id");
  const hidden = [...node.querySelectorAll("input[type=hidden]:not([name=csrf])")].map((input) => input.value);
  return JSON.stringify([node.getAttribute("action"), ...hidden]);
}

function classesOf(element) {
  return [...element.classList].filter((name) => name !== "is-gone").join(" ");
}

function retire(node, aimedAt) {
  if (!isInUse(node, aimedAt)) return node.remove();
  node.classList.add("is-gone");
  for (const button of node.querySelectorAll("button")) button.disabled = true;
}
