import { attempt, chosen, get } from "./api.js";
import { showBudget } from "./budget.js";
import { Chart } from "./chart.js";
import { $, ignoreDoubleClicks, number, setNote, setText } from "./dom.js";
import { editsPanel } from "./edits.js";
import { eventsPanel, showRecall } from "./events.js";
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
let overviewLoaded = -Infinity;

// begin learns whether changes are allowed, and opens a lone conversation.
async function begin() {
  const { items, total, writable } = await get("conversations", { limit: 1 });
  document.body.classList.toggle("writable", writable);
  $("#read-only").hidden = writable;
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
  const current = JSON.stringify([chosen(), open, usage]);
  if (current !== shownUsage) {
    const [history] = await Promise.all([get("history"), panels[open].load(), ...["view", "archive", "pending"].map(count)]);
    show("#one");
    setNote($("#title"), [usage.name, usage.model].filter(Boolean).join(" · "));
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
  $("#title").hidden ||= screen !== "#one";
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
  for (const panel of Object.values(panels)) panel.reset();
  shownUsage = "";
  overviewLoaded = -Infinity;
  $("#confirm").close();
  if (!chosen()) attempt(() => overview.reset());
  refreshSoon();
});
addEventListener("changed", refreshSoon);
addEventListener("erased", () => {
  // The closed panels still hold what they last showed.
  for (const name of names) if (name !== open && name !== "settings") panels[name].reset();
});
document.addEventListener("visibilitychange", refreshSoon);

$("#back").href = "#all";
ignoreDoubleClicks(".changes, .pin, dialog");
openPanel(open);
poll();
