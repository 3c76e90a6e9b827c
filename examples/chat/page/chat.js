import { $, el, ignoreDoubleClicks } from "./inspector/assets/dom.js";

const unreachable = "The chat server cannot be reached.";
const [scroller, entries, streaming, input] = [$("#scroller"), $("#entries"), $("#streaming"), $("textarea")];

// turn is the AbortController of the reply that is on its way, if any.
let turn = null;
let turnEnded = Promise.resolve();
let turnsBegun = 0;
let problem = "";

async function call(method, options) {
  const response = await fetch("api/chat", { method, ...options });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

// A fetch that the network cuts short fails with a TypeError.
const explain = (error) => (error instanceof TypeError ? unreachable : `The chat server failed: ${error.message}`);

// following keeps the newest text in sight, unless the person has scrolled up.
function following(change) {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
  change();
  if (atEnd) scroller.scrollTop = scroller.scrollHeight;
}

function show(transcript) {
  $("#model").hidden = false;
  $("#model").textContent = transcript.scripted ? "Scripted model" : transcript.model;
  $("#model").classList.toggle("scripted", transcript.scripted);
  $("#scripted").hidden = !transcript.scripted;
  $("#welcome").hidden = transcript.entries.length > 0;
  showEntries(transcript.entries);
  showPrompts(transcript);
  $("#retry").hidden = !transcript.unfinished;
  showProblem();
}

function showEntries(all) {
  all.forEach((entry, i) => {
    const content = JSON.stringify([entry.id, entry.text, entry.calls, entry.recalls]);
    const there = entries.children[i];
    if (!there) entries.append(drawEntry(entry, content));
    else if (there.drawnFrom !== content) there.replaceWith(drawEntry(entry, content));
    entries.children[i].classList.toggle("hidden", entry.hidden);
    entries.children[i].classList.toggle("clipped", entry.clipped);
  });
  while (entries.children.length > all.length) entries.lastChild.remove();
}

// readable puts the JSON that ends a quoted line into words. The inspector has the exact text.
function readable(answer) {
  const words = (value) => {
    if (value === null || typeof value !== "object") return String(value);
    if (Array.isArray(value)) return `(a list of ${value.length})`;
    return Object.entries(value).map(([name, field]) => `${name.replaceAll("_", " ")} ${words(field)}`).join(", ");
  };
  return answer.replace(/\{.*\}$/gm, (json) => {
    try {
      return words(JSON.parse(json));
    } catch {
      return json;
    }
  });
}

function drawEntry({ role, text, calls, recalls }, drawnFrom) {
  const node = el("li", role,
    text && Object.assign(el("p", "said", text), { dir: "auto" }),
    calls.length > 0 && el("p", "calls", calls.join("\n")),
    ...recalls.map(({ query, answer }) => el("div", "recall", el("p", "query", `Recalled “${query}”`), el("p", "answer", readable(answer)))),
    el("p", "shortened", "Clipped: the model gets only part of this"),
    el("p", "forgotten", "No longer sent to the model"));
  return Object.assign(node, { drawnFrom });
}

function showPrompts({ prompts, entries }) {
  if (!$("#prompts").hasChildNodes()) {
    for (const prompt of prompts) {
      const button = el("button", "", prompt);
      button.addEventListener("click", () => send(prompt));
      $("#prompts").append(el("li", "", button));
    }
  }
  const next = prompts.indexOf(entries.findLast((entry) => prompts.includes(entry.text))?.text) + 1;
  const buttons = [...document.querySelectorAll("#prompts button")];
  const used = buttons.indexOf(document.activeElement);
  const movesOn = used >= 0 && used === next - 1 && !buttons[next]?.classList.contains("next");
  buttons.forEach((button, i) => button.classList.toggle("next", i === next));
  // A narrow screen hides the prompt that has just been sent, which would drop the focus.
  if (movesOn) (buttons[next] ?? scroller).focus();
}

function showProblem() {
  const text = turn ? "" : problem || ($("#retry").hidden ? "" : "This message has no reply yet.");
  $("#problem").hidden = !text;
  if ($("#problem p").textContent !== text) $("#problem p").textContent = text;
}

function setTurn(controller) {
  turn = controller;
  scroller.ariaBusy = Boolean(turn);
  $("#send").textContent = turn ? "Stop" : "Send";
  if (turn) streaming.textContent = problem = "";
  // After an error, what had arrived stays on show.
  streaming.hidden = !turn && !streaming.textContent;
  showProblem();
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read; !(read = await reader.read()).done; ) {
    const parts = (rest + read.value).split("\n");
    rest = parts.pop();
    yield* parts;
  }
}

// send asks for a reply. With no text, the server takes up the unfinished turn.
function send(text) {
  if (!turn) turnEnded = takeTurn(text);
}

async function takeTurn(text) {
  turnsBegun++;
  setTurn(new AbortController());
  scroller.scrollTop = scroller.scrollHeight;
  try {
    for await (const line of lines(await call("POST", { body: JSON.stringify({ text }), signal: turn.signal }))) {
      const update = JSON.parse(line);
      if (update.error) problem = update.error;
      if (update.text) following(() => streaming.append(update.text));
      if (!update.transcript) continue;
      // The box is emptied only once the message is safely stored.
      if (text && input.value.startsWith(text)) input.value = input.value.slice(text.length);
      text = "";
      following(() => {
        streaming.textContent = "";
        show(update.transcript);
      });
    }
  } catch (error) {
    problem = error.name === "AbortError" ? "Stopped." : explain(error);
  }
  following(() => setTurn(null));
}

// Between turns the inspector, or another tab, may change the conversation.
async function poll() {
  const before = turnsBegun;
  if (!turn && !document.hidden) {
    // The inspector beside the chat says when the server is away.
    const transcript = await call("GET").then((response) => response.json()).catch(() => null);
    if (transcript && before === turnsBegun) {
      if (problem === unreachable) problem = "";
      following(() => show(transcript));
    }
  }
  setTimeout(poll, 1000);
}

$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (turn) turn.abort();
  else if (input.value.trim()) send(input.value);
});
input.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (!turn) $("form").requestSubmit();
});
$("#retry").addEventListener("click", () => {
  input.focus();
  send("");
});
$("#clear").addEventListener("click", async () => {
  if (!(turn || entries.hasChildNodes()) || !confirm("Erase this conversation and start again?")) return;
  turn?.abort();
  await turnEnded;
  turnsBegun++;
  streaming.textContent = problem = "";
  try {
    show(await (await call("DELETE")).json());
  } catch (error) {
    problem = explain(error);
    showProblem();
  }
});

// Send turns into Stop under the pointer.
ignoreDoubleClicks("button");
poll();
