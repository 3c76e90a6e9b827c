import { $, netTokens, number, plural, setNote, setText, would } from "./dom.js";
import { aboutMoney, moneySaved } from "./money.js";

const segments = ["system", "tools", "summary", "messages"];

export function showBudget(usage) {
  const { used, trigger } = usage;
  const budget = Math.max(0, usage.budget);
  const about = usage.estimated ? "≈" : "";
  setText($("#budget-used"), about + number(used));
  $("#budget-used").title = usage.estimated ? "An estimate" : "";
  setText($("#budget-of"), `of ${plural(budget, "token")}`);

  const share = $("#budget-share");
  const percent = budget > 0 ? `${Math.round((100 * used) / budget)}%` : "";
  setText(share, used > budget ? `${number(used - budget)} over, until the next request` : percent);
  share.className = used >= trigger ? "high" : "";

  const bar = $("#bar");
  const scale = Math.max(budget, used, 1);
  bar.ariaValueMax = scale;
  bar.ariaValueNow = used;
  bar.ariaValueText = `${number(used)} of ${plural(budget, "token")}`;
  for (const name of segments) $(`.${name}`, bar).style.width = `${(100 * usage[name]) / scale}%`;
  $("#trigger").style.left = `${(100 * trigger) / scale}%`;
  for (const name of [...segments, "trigger"]) setText($(`#split .${name} dd`), number(usage[name]));
  showSavings(usage);
  const deferred = usage.deferred_tools ?? [];
  setNote($("#untouched"), usage.untouched ? would("Untouched so far: each request has fitted, so every message has gone as your program wrote it.",
    "Each request has fitted so far, so Winnow would have left them all untouched.") : "");
  setNote($("#deferred"), deferred.length === 0 ? "" : `To make room, ${plural(deferred.length, "tool")} `
    + `${would(deferred.length === 1 ? "is" : "are", "would have been")} sent only by name, until the model asks for more: ${deferred.join(", ")}.`);
}

function showSavings(usage) {
  setText($("#saved-now"), plural(usage.saved, "token"));
  setText($("#saved-ever"), netTokens(usage.tokens_saved));
  setText($("#saved-money"), moneySaved(usage));
  setNote($("#about-money"), aboutMoney(usage));
}
