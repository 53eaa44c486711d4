// Keeps the session's state, and redraws what each frame changed.
// The page never calls focus(), alert() or window.open(): the task window must keep the keyboard.

import { drawCourse, drawHistory } from "./charts.js";
import { follow, sendCommand } from "./link.js";
import * as panels from "./panels.js";
import { drawStage } from "./stage.js";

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
  const joined = meetModels();
  const models = [...cards.keys()];
  const shown = cards.has(chosen) ? chosen : models.find((name) => state.thoughts[name]);
  const thoughts = Object.values(state.thoughts);
  if (thoughts.length) densities = thoughts.some((thought) => thought.density_x.length);
  if (news.scene?.picture) {
    const [x0, y0, x1, y1] = news.scene.picture.bounds;
    document.body.classList.toggle("tall", x1 - x0 < 1.2 * (y1 - y0));
  }

  if (changed("scene", "live", "thoughts")) {
    drawStage($("stage"), state, state.thoughts[shown], { gaze: true, densities });
  }
  if (changed("session", "scene", "phase", "rights")) panels.showHeader(state);
  if (bare) return;
  panels.showTrial(state, shown);
  if (changed("session", "scene", "held")) panels.showKeys(state);
  for (const [name, card] of cards) {
    if (joined || changed("scene")) panels.addBars(card, state.scene);
    panels.showModel(card, name, state, shown);
    if (joined || changed("scene", "thoughts", "course")) {
      drawStage(card.querySelector("canvas"), state, state.thoughts[name], { densities });
    }
  }
  if (joined || changed("scene", "course", "results")) drawCourse($("course-chart"), state, models);
  if (joined || changed("scene", "results")) drawHistory($("history-chart"), state, models);
  if (changed("figures")) panels.showFigures(state);
  if (changed("log")) panels.showLog(state);
  if (changed("alarms")) panels.showAlarms(state.alarms);
}

// Keeps one card for each of the session's models, in order of name. Says whether they changed.
function meetModels() {
  const names = Object.keys({ ...state.figures.latency_ms, ...state.live.models }).sort();
  if (names.length === cards.size && names.every((name) => cards.has(name))) return false;
  cards.clear();
  $("models").replaceChildren();
  names.forEach((name, index) => cards.set(name, panels.addModelCard(name, index, () => choose(name))));
  return true;
}

function choose(name) {
  chosen = name;
  render(state);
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
$("stage").ondblclick = () => bare && document.documentElement.requestFullscreen();
addEventListener("resize", () => state.live && render(state));

follow(render, (up) => {
  if (up === document.body.classList.contains("live")) return;
  document.body.classList.toggle("live", up);
  const over = ["finished", "aborted"].includes(state.phase);
  $("link").textContent = over ? "The session has ended." : "The session is not answering. Reconnecting…";
});
