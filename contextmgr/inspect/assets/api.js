import { toast } from "./dom.js";

const root = new URL("../api/", import.meta.url);

// The address holds the chosen conversation as "#key=…", so it can be shared.
// Anything else asks for the list.
export const chosen = () => (location.hash.startsWith("#key=") ? location.hash.slice(1) : "");

async function request(route, parameters, options) {
  const query = [chosen(), new URLSearchParams(parameters).toString()].filter(Boolean).join("&");
  const response = await fetch(new URL(`${route}?${query}`, root), { ...options, signal: AbortSignal.timeout(60_000) });
  if (response.ok) return response.status === 204 ? null : response.json();
  const body = await response.json().catch(() => ({}));
  throw Object.assign(new Error(body.error ?? `the server answered ${response.status}`), { status: response.status });
}

export const get = (route, parameters = {}) => request(route, parameters);

// attempt runs something a person asked for, and tells them if it fails.
export async function attempt(work, report = (cause) => toast(`That did not work: ${cause}`, true)) {
  try {
    await work();
    return true;
  } catch (error) {
    report(error.status ? error.message : "no answer from the server");
    return false;
  }
}

// confirmation is a text, or a function that finds out what the change did.
export async function change(route, body, confirmation, report) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const done = await attempt(() => request(route, {}, options), report);
  if (done) toast(typeof confirmation === "function" ? await confirmation().catch(() => "Done.") : confirmation);
  dispatchEvent(new Event("changed"));
  return done;
}
