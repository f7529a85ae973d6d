// Keeps a page up to date. It asks the server for the store's pulse, and fetches the page again if that has changed.
// regions.js then puts what is new into the page.

import { updateRegions } from "./regions.js";

const VISIBLE_MS = 1000;
const HIDDEN_MS = 15_000; // A hidden tab keeps only the count in its title up to date.
const RETRY_MS = 3000;
const TIMEOUT_MS = 20_000;
const STALE_MS = 60_000; // Some things change with time alone, as when an approval lapses.

const notice = document.getElementById("live-notice");
const badge = document.getElementById("waiting-count");
const plainTitle = document.title.slice(Number(badge.dataset.count) ? document.title.indexOf(" ") + 1 : 0);
const hasRegions = document.querySelector("[data-live]") !== null;

let marker = notice.dataset.marker;
let fetchedAt = Date.now();
let unshown = null; // The latest copy of the page, until all of it is shown.
let timer = null; // It is null while a round is under way, and after the last.

class Refused extends Error {
  constructor(status) {
    super(`The server answered ${status}.`);
    this.status = status;
  }
}

async function get(address, type) {
  const response = await fetch(address, { headers: { Accept: type }, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Refused(response.status);
  return response;
}

// The notice holds a line for each state. With no state, none is shown.
function say(state) {
  for (const line of notice.children) line.hidden = line.dataset.state !== state;
}

function showCount(waiting) {
  const count = waiting.toLocaleString("en");
  badge.textContent = count;
  badge.dataset.count = waiting;
  document.title = waiting ? `(${count}) ${plainTitle}` : plainTitle;
}

async function refresh() {
  const pulse = await (await get("/live", "application/json")).json();
  showCount(pulse.waiting);
  const isOutOfDate = pulse.marker !== marker || Date.now() - fetchedAt > STALE_MS;
  if (hasRegions && isOutOfDate && !document.hidden) {
    const html = await (await get(location.href, "text/html")).text();
    unshown = new DOMParser().parseFromString(html, "text/html");
    marker = pulse.marker;
    fetchedAt = Date.now();
  }
  const result = unshown && updateRegions(unshown);
  if (result === "done") unshown = null;
  say(result === "paused" ? "paused" : null);
}

async function round() {
  timer = null;
  const started = performance.now();
  let delay;
  try {
    await refresh();
    // A page that is slow to make is asked for less often, so that it never takes most of the server's time.
    const took = performance.now() - started;
    delay = Math.max(VISIBLE_MS - took, 2 * took);
  } catch (error) {
    if (error.status === 401) return say("signed-out");
    say(error.status < 500 ? "refused" : "unreachable");
    delay = RETRY_MS;
  }
  schedule(delay);
}

function schedule(delay) {
  timer = setTimeout(round, document.hidden ? HIDDEN_MS : delay);
}

// Loading the page again would lose a reason that is being typed. Its form, sent with no session, records nothing and
// carries the reason through signing in.
notice.querySelector("[data-state=signed-out] a").addEventListener("click", (event) => {
  const typed = [...document.querySelectorAll("textarea[name=reason]")].find((field) => field.value.trim());
  if (!typed) return;
  event.preventDefault();
  typed.form.submit();
});

document.addEventListener("visibilitychange", () => {
  if (document.hidden || timer === null) return;
  clearTimeout(timer);
  round();
});
schedule(VISIBLE_MS);
