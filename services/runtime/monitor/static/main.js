// Keeps the session's state, and redraws what each frame changed.
// The page never calls focus(), alert() or window.open(): the task window must keep the keyboard.

import { drawSessionChart, drawTimeCourse } from "./charts.js";
import { follow, isRefused, sendCommand } from "./link.js";
import * as panels from "./panels.js";
import { modelColour } from "./paint.js";
import { showReading } from "./reading.js";
import { showReplay, steerReplay } from "./replay.js";
import { displayOf } from "./responses.js";
import { drawScene } from "./scene.js";
import { showTraits } from "./traits.js";

const { $ } = panels;
const query = new URLSearchParams(location.search);
const bare = query.has("bare");
const state = {};
const cards = new Map();
let chosen = query.get("model");
let densities = false;
let lost = null; // While the link is down: the words that say so.
let unsent = [];

function render(news) {
  Object.assign(state, news);
  const changed = (...parts) => parts.some((part) => part in news);
  if (changed("task")) state.display = displayOf(state.task?.response);
  if (bare && changed("rights")) history.replaceState(null, "", state.rights.viewer_path + location.search);
  state.past = state.replay ? state.results.filter(({ end_t }) => end_t <= state.live.t + 1e-3) : state.results;
  const last = state.past.at(-1);
  state.result = state.live.events.includes("end") && last?.trial === state.live.trial ? last : null;
  const models = listModels();
  const newCards = makeCards(models, changed("task"));
  const shown =
    models.find(({ name }) => name === chosen) ??
    models.find(({ thought }) => thought?.gaze_map.length) ??
    models.find(({ thought }) => thought) ??
    models.find(({ belief }) => belief && state.display.hasMarks);
  const thoughts = Object.values(state.thoughts);
  if (thoughts.length) densities = thoughts.some((thought) => thought.density_x.length);
  if (news.scene?.picture) {
    const [x0, y0, x1, y1] = news.scene.picture.bounds;
    document.body.classList.toggle("tall", x1 - x0 < 1.2 * (y1 - y0) * (1 + state.display.stripShare));
  }

  const redraw = (...parts) => newCards || changed("scene", "results", ...parts);
  if (redraw("live", "thoughts", "models", "hook", "hook_marks")) {
    const others = models.filter((model) => model !== shown);
    drawScene($("scene-canvas"), state, shown, { large: true, others, densities });
  }
  if (changed("session", "task", "scene", "phase", "rights")) panels.showHeader(state);
  showNotices(shown);
  if (changed("models")) showReading(models.find(({ gaze }) => gaze));
  if (bare) return;
  panels.showControls(state, lost);
  showReplay(state, news);
  panels.showTrial(state, shown);
  if (changed("scene", "hook", "question")) panels.showDesign(state);
  if (changed("task")) panels.showCaptions(state);
  if (changed("session", "task", "held")) panels.showKeys(state);
  for (const model of models) {
    const card = cards.get(model.name);
    panels.showModel(card, model, state, shown);
    if (newCards || changed("traits")) showTraits(card, new Map(Object.entries(state.traits)).get(model.name));
    if (redraw("thoughts", "time_course") || (changed("models") && state.display.hasMarks)) {
      drawScene(card.querySelector("canvas"), state, model, { densities });
    }
  }
  if (redraw("time_course")) drawTimeCourse($("trial-canvas"), state, models);
  if (redraw("replay")) drawSessionChart($("session-canvas"), state, models);
  if (changed("figures")) panels.showFigures(state);
  if (changed("log")) panels.showLog(state);
}

// The bare view has no room for faults that leave its picture true.
function showNotices(shown) {
  const { session, stale, alarms, replay } = state;
  const ending = replay ? "" : session.ending;
  const frozen = Boolean(lost || ending || (!replay && stale.trial_t !== null));
  document.body.classList.toggle("frozen", frozen);
  $("scene").classList.toggle("stale", Number.isFinite(shown?.stale_t));
  panels.showLink(ending || lost, ending && !session.failed);
  const present = lost && !ending ? [] : alarms;
  panels.showAlarms(bare ? present.filter(({ since_t }) => since_t !== null) : [...unsent, ...present], state.live.t);
}

// With no link, the page itself must mark all that it shows as old.
async function loseLink() {
  if (!state.live) return;
  const say = (words) => {
    lost = words;
    render({ figures: {}, held: [], live: { ...state.live, trail: [] } });
  };
  if (!lost) say(`The monitor has not answered since ${panels.minutes(state.live.t)} (${state.heard.toLocaleTimeString()}). Reconnecting…`);
  if ((await isRefused()) && lost) {
    state.session.ending = "";
    say("This link is of an earlier session. Open the one that the new session printed.");
  }
}

// The session's models in order of name, each with its colour and with what it has sent in this trial.
function listModels() {
  const [predictions, thoughts] = [state.models, state.thoughts].map((part) => new Map(Object.entries(part)));
  const stale = new Map(Object.entries(state.stale.models_t));
  return state.session.models.map((name, index) => ({
    name,
    colour: modelColour(index),
    thought: thoughts.get(name),
    stale_t: stale.get(name),
    ...predictions.get(name),
  }));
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
  const { task, trials, ...rest } = state; // With these, the cards and the list would be made anew.
  if (state.live) render(rest);
}

async function send(command) {
  try {
    await sendCommand(command);
  } catch (error) {
    unsent = [{ level: "alarm", text: `The command was not sent: ${error.message}`, since_t: null, id: `${Date.now()}` }];
    redrawAll();
  }
}

document.body.classList.toggle("bare", bare);
for (const button of document.querySelectorAll("[data-command]")) {
  button.onclick = ({ detail: clicks }) => {
    button.blur(); // Or the participant's next space bar would press it again.
    const { command } = button.dataset;
    if (clicks < 2) send({ command, trial: command === "redo" ? (state.operator?.redo_trial ?? 0) : 0 });
  };
}
steerReplay(send, state);
$("abort").onclick = () => $("confirm").showModal();
$("scene-canvas").ondblclick = () => bare && document.documentElement.requestFullscreen();
new ResizeObserver(() => requestAnimationFrame(redrawAll)).observe(document.querySelector("main"));

follow((news) => {
  if (lost) delete state.replay; // The next server may be a session's.
  [lost, state.heard] = [null, new Date()];
  render(news);
}, loseLink);
