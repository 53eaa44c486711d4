// Keeps the session's state, and redraws what each frame changed.
// The page never calls focus(), alert() or window.open(): the task window must keep the keyboard.

import { drawSessionChart, drawTimeCourse } from "./charts.js";
import { follow, sendCommand } from "./link.js";
import * as panels from "./panels.js";
import { modelColour } from "./paint.js";
import { displayOf } from "./responses.js";
import { drawScene } from "./scene.js";

const { $ } = panels;
const query = new URLSearchParams(location.search);
const bare = query.has("bare");
const state = {};
const cards = new Map();
let chosen = query.get("model");
let densities = false;

function render(news) {
  Object.assign(state, news);
  const changed = (...parts) => parts.some((part) => part in news);
  if (changed("task")) state.display = displayOf(state.task?.response);
  const last = state.results.at(-1);
  state.result = state.live.events.includes("end") && last?.trial === state.live.trial ? last : null;
  const models = listModels();
  const newCards = makeCards(models, changed("task"));
  const shown =
    models.find(({ name }) => name === chosen) ??
    models.find(({ thought }) => thought) ??
    models.find(({ belief }) => belief && state.display.hasMarks);
  const thoughts = Object.values(state.thoughts);
  if (thoughts.length) densities = thoughts.some((thought) => thought.density_x.length);
  if (news.scene?.picture) {
    const [x0, y0, x1, y1] = news.scene.picture.bounds;
    document.body.classList.toggle("tall", x1 - x0 < 1.2 * (y1 - y0));
  }

  const redraw = (...parts) => newCards || changed("scene", "results", ...parts);
  if (redraw("live", "thoughts", "models")) {
    const others = models.filter((model) => model !== shown);
    drawScene($("scene-canvas"), state, shown, { large: true, others, densities });
  }
  if (changed("session", "task", "scene", "phase", "rights")) panels.showHeader(state);
  if (bare) return;
  panels.showTrial(state, shown);
  if (changed("task")) panels.showCaptions(state);
  if (changed("session", "task", "held")) panels.showKeys(state);
  for (const model of models) {
    const card = cards.get(model.name);
    panels.showModel(card, model, state, shown);
    if (redraw("thoughts", "time_course") || (changed("models") && state.display.hasMarks)) {
      drawScene(card.querySelector("canvas"), state, model, { densities });
    }
  }
  if (redraw("time_course")) drawTimeCourse($("trial-canvas"), state, models);
  if (redraw()) drawSessionChart($("session-canvas"), state, models);
  if (changed("figures")) panels.showFigures(state);
  if (changed("log")) panels.showLog(state);
  if (changed("alarms")) panels.showAlarms(state.alarms);
}

// The session's models in order of name, each with its colour and with what it has sent in this trial.
function listModels() {
  const [predictions, thoughts] = [state.models, state.thoughts].map((part) => new Map(Object.entries(part)));
  const names = Object.keys({ ...state.figures.latency_ms, ...state.models }).sort();
  return names.map((name, index) => ({ name, colour: modelColour(index), thought: thoughts.get(name), ...predictions.get(name) }));
}

// Keeps one card for each model, and says whether it made them anew.
function makeCards(models, newTask) {
  if (!newTask && models.length === cards.size && models.every(({ name }) => cards.has(name))) return false;
  cards.clear();
  $("models").replaceChildren();
  for (const model of models) cards.set(model.name, panels.addModelCard(model, state.display, () => choose(model.name)));
  return true;
}

function choose(name) {
  chosen = name;
  redrawAll();
}

function redrawAll() {
  const { task, ...rest } = state; // With the task, the cards would be made anew.
  if (state.live) render(rest);
}

async function command(name) {
  try {
    await sendCommand(name);
  } catch (error) {
    const text = `“${name}” was not sent: ${error.message}`;
    panels.showAlarms([{ level: "alarm", text, id: `${Date.now()}` }, ...(state.alarms ?? [])]);
  }
}

document.body.classList.toggle("bare", bare);
for (const button of document.querySelectorAll("[data-command]")) {
  button.onclick = () => {
    button.blur(); // Or the participant's next space bar would press it again.
    command(button.dataset.command);
  };
}
$("abort").onclick = () => $("confirm").showModal();
$("scene-canvas").ondblclick = () => bare && document.documentElement.requestFullscreen();
addEventListener("resize", redrawAll);

follow(render, (up) => {
  if (up === document.body.classList.contains("live")) return;
  document.body.classList.toggle("live", up);
  const over = ["finished", "aborted"].includes(state.phase);
  $("link").textContent = over ? "The session has ended." : "The session is not answering. Reconnecting…";
});
