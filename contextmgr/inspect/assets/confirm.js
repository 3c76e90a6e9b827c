import { $ } from "./dom.js";

// confirmed asks a question that Escape, or a slip of Enter, answers with no.
export function confirmed(question, explanation, verb) {
  const dialog = $("#confirm");
  $("h2", dialog).textContent = question;
  $("p", dialog).textContent = explanation;
  $("[value=yes]", dialog).textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

for (const answer of $("#confirm").querySelectorAll("button")) answer.addEventListener("click", () => $("#confirm").close(answer.value));
