import { attempt, chosen, get } from "./api.js";
import { showBudget } from "./budget.js";
import { Chart } from "./chart.js";
import { $, ignoreDoubleClicks, number, origin, setNote, setText } from "./dom.js";
import { editsPanel } from "./edits.js";
import { eventsPanel, showMisses, showRecall } from "./events.js";
import { Overview } from "./overview.js";
import { archivePanel, pendingPanel, viewPanel } from "./panels.js";
import { SettingsPanel } from "./settings.js";

const pollInterval = 1000;
const overviewInterval = 5000;

const overview = new Overview();
const chart = new Chart();
const panels = {
  view: viewPanel(), events: eventsPanel(), edits: editsPanel(), archive: archivePanel(), pending: pendingPanel(),
  settings: new SettingsPanel(),
};
const names = Object.keys(panels);

let open = "view";
let begun = false;
let shownUsage = "";
let erasures;
let overviewLoaded = -Infinity;

// begin learns whether changes are allowed, and opens a lone conversation.
async function begin() {
  const { items, total, writable, observing = false } = await get("conversations", { limit: 1 });
  document.body.classList.toggle("writable", writable);
  document.body.classList.toggle("observing", observing);
  for (const node of document.querySelectorAll("[data-observing]")) {
    node.dataset.managed ??= node.textContent;
    setText(node, observing ? node.dataset.observing : node.dataset.managed);
  }
  $("#read-only").hidden = writable || observing;
  if (!location.hash && total === 1) history.replaceState(null, "", `#${items[0].query}`);
  document.body.classList.toggle("single", total === 1 && items[0].key === "");
  begun = total > 0;
}

async function refresh() {
  if (!begun) await begin();
  $("#back").hidden = !chosen();
  if (chosen()) return refreshConversation();
  if (!begun) return show("#nothing", "No conversations yet. The first will appear here.");
  if (performance.now() - overviewLoaded < overviewInterval) return;
  if (await overview.load()) overviewLoaded = performance.now();
  else wanted = true;
  show("#all");
}

// refreshConversation asks for the usage, which is cheap, and for the rest only if it changed.
async function refreshConversation() {
  const [usage] = await Promise.all([get("usage"), showRecall()]);
  if (usage.erasures > erasures) {
    // It may have been made in another tab. Closed panels still hold what they last showed.
    clearPanels(names.filter((name) => name !== open && name !== "settings"));
    attempt(() => overview.forget());
  }
  erasures = usage.erasures;
  const current = JSON.stringify([chosen(), open, usage]);
  if (current !== shownUsage) {
    const [history] = await Promise.all([get("history"), panels[open].load(), showMisses(usage), ...["view", "archive", "pending"].map(count)]);
    show("#one");
    setNote($("#title"), usage.name || usage.request);
    setNote($("#origin"), [usage.model, origin(usage)].filter(Boolean).join(" · "));
    showBudget(usage);
    chart.show(history, Math.max(0, usage.budget));
    shownUsage = current;
  } else if (open === "events" || open === "pending") {
    // Some events, such as a failed summary, change nothing.
    await panels[open].load();
  }
}

async function count(name) {
  const { total } = await get(name, { limit: 0 });
  setText($(`#tab-${name} .count`), total ? number(total) : "");
}

function show(screen, whyNothing = "") {
  setText($("#nothing"), whyNothing);
  for (const other of ["#nothing", "#all", "#one"]) $(other).hidden = other !== screen;
  if (screen !== "#one") for (const part of ["#title", "#origin", "#recall .why"]) setNote($(part), "");
}

function clearPanels(which) {
  for (const search of document.querySelectorAll("#one [type=search]")) search.value = "";
  for (const name of which) panels[name].reset();
}

function showConnection(problem) {
  setText($("#connection"), problem ? `Retrying: ${problem}` : "Live");
  $("#connection").className = problem ? "down" : "live";
}

let wake = () => {};
let wanted = false;

function refreshSoon() {
  wanted = true;
  wake();
}

async function poll() {
  for (;;) {
    wanted = false;
    try {
      if (!document.hidden) await refresh();
      showConnection("");
    } catch (error) {
      shownUsage = "";
      begun = false;
      if (error.status === 404) show("#nothing", "There is no such conversation. It may have been deleted.");
      showConnection(error.status === 404 ? "" : error.status ? error.message : "no answer from the server");
    }
    if (wanted) continue;
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, pollInterval);
    });
  }
}

function openPanel(name) {
  open = name;
  for (const other of names) {
    $(`#${other}`).hidden = other !== name;
    Object.assign($(`#tab-${other}`), { ariaSelected: other === name, tabIndex: other === name ? 0 : -1 });
  }
  if ($(`#${name}`).getBoundingClientRect().top < 0) $(`#${name}`).scrollIntoView();
  refreshSoon();
}

for (const name of names) $(`#tab-${name}`).addEventListener("click", () => openPanel(name));
$(".tabs").addEventListener("keydown", (event) => {
  const at = names.indexOf(open);
  const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % names.length, Home: 0, End: -1 }[event.key];
  if (to === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  openPanel(names.at(to));
  $(`#tab-${open}`).focus();
});

addEventListener("hashchange", () => {
  clearPanels(names);
  erasures = undefined;
  shownUsage = "";
  overviewLoaded = -Infinity;
  $("#confirm").close();
  if (chosen()) overview.leave();
  else attempt(() => overview.reset());
  for (const scroller of [window, $("#page")]) scroller.scrollTo(0, 0);
  refreshSoon();
});
addEventListener("changed", refreshSoon);
document.addEventListener("visibilitychange", refreshSoon);

history.scrollRestoration = "manual";
$("#back").href = "#all";
ignoreDoubleClicks(".changes, .pin, dialog");
openPanel(open);
poll();
