// The words and numbers on the page. All go in as text, never as markup.

import { rgba } from "./paint.js";

const DASH = "–";
const USUAL_COMMANDS = ["pause", "resume", "recalibrate", "redo", "abort"];
const STOPS = new Map([["timed_out", "timed out"], ["ended_by_hook", "ended by the hook"]]);
const dismissed = new Set();

export const $ = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function coloured(node, colour) {
  node.style.setProperty("--colour", colour);
  return node;
}

// Leaving equal text alone spares the browser a layout in most frames.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const number = (value, digits = 0) => (Number.isFinite(value) ? value.toFixed(digits) : DASH);
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const minutes = (s) => new Date(1000 * Math.max(0, s)).toISOString().slice(11, 19).replace(/^(00:)?0?/, "");

const since = (t, words) => (Number.isFinite(t) ? `${words} since ${minutes(t)}` : "");

export function showHeader({ session, task, scene, phase, rights }) {
  const of = session.trials && scene?.position ? ` of ${session.trials}` : "";
  setText($("participant"), session.participant || DASH);
  const label = scene?.practice ? "Practice" : scene?.label.replace(/^trial (\d+)/, `$1${of}`);
  setText($("trial"), label ?? DASH);
  setText($("phase"), phase ?? DASH);
  $("progress").style.width = of ? `${Math.min(100, (100 * scene.position) / session.trials)}%` : "0";
  $("marks").replaceChildren(...session.marks.map((mark) => element("span", "", mark)));
  $("bare").href = `${rights.viewer_path}?bare`;

  setText($("scene-name"), scene?.name ?? (session.screen_px ? "Gaze on the screen" : "Waiting for a scene"));
  const about = [task?.title, scene?.condition, scene?.swapped && "colours swapped"];
  if (scene?.problem) about.push(`cannot be drawn: ${scene.problem}`);
  else if (scene && !scene.picture) about.push("being drawn…");
  else if (scene && !scene.placement) about.push("no placement, so no gaze is drawn");
  setText($("scene-about"), about.filter(Boolean).join(" · "));
}

// The trial's block and labels, what its hook says and logs, and a question that is up.
export function showDesign({ scene, hook, question }) {
  const brief = (value) => (typeof value === "number" ? +value.toPrecision(4) : (value ?? DASH));
  const pairs = (table) => Object.entries(table ?? {}).map(([name, value]) => `${name} = ${brief(value)}`);
  const marked = typeof hook.response === "number" && `marks ${brief(hook.response)}`;
  const said = [hook.caption && `“${hook.caption}”`, marked, ...pairs(hook.values)].filter(Boolean).join(" · ");
  const texts = {
    block: scene?.block ? `Block ${scene.block}` : "",
    labels: Object.entries(scene?.labels ?? {}).map((pair) => pair.join(" = ")).join(" · "),
    hook: [hook.name, said].filter(Boolean).join(": "),
    question,
  };
  for (const [id, text] of Object.entries(texts)) {
    setText($(id), text);
    $(id).title = text;
  }
  $("question").hidden = !question;
  // Once it is there, the line stays, so that the page does not jump from trial to trial.
  $("design").hidden &&= !(texts.block || texts.labels || texts.hook);
}

// A session that does not tell its state, such as an outside experiment, is offered the usual commands.
export function showControls({ operator, rights, replay, session }, lost) {
  const over = lost || session.ending;
  const offered = over ? [] : (operator?.commands ?? USUAL_COMMANDS);
  $("controls").hidden = !rights.controls || Boolean(replay);
  for (const button of document.querySelectorAll("[data-command], #abort")) {
    button.disabled = !offered.includes(button.dataset.command ?? "abort");
  }
  const redone = operator?.redo_trial ? operator.redo_label.replace(/^(practice trial).*| \(attempt.*/, "$1") : "trial";
  setText(document.querySelector("[data-command=redo]"), `Redo ${redone}`);
  document.querySelector("[data-command=skip]").hidden = !rights.controls || !offered.includes("skip");
  const { text, paused, waiting, recalibrate } = operator ?? {};
  const words = [text, paused && waiting !== "operator" && "a pause comes next", recalibrate && "a calibration comes next"];
  setText($("waiting").firstChild, words.filter(Boolean).map(sentence).join(" · "));
  $("waiting").hidden = Boolean(over) || !words.some(Boolean);
}

export function showLink(text, calm) {
  setText($("link"), sentence(text ?? ""));
  $("link").hidden = !text;
  $("link").className = calm ? "" : "alarm";
}

export function showCaptions({ display }) {
  setText($("trial-caption"), display.captions.trial);
  setText($("session-caption"), display.captions.session);
  $("legend").hidden = !display.hasMarks;
}

export function showKeys({ session, display, held }) {
  const keys = display.keys.map(({ name, colour }) => {
    const key = Object.keys(session.keys).find((k) => session.keys[k] === name) ?? name;
    const cap = element("kbd", held.includes(name) ? "down" : "", key === name ? name : `${key} · ${name}`);
    return coloured(cap, rgba(colour));
  });
  $("keys").replaceChildren(...keys);
}

export function showTrial({ live, past, display }, chosen) {
  const { response = null, answer, correct, flags = [] } = past.at(-1) ?? {};
  setText($("paths"), chosen ? `${display.hasMarks ? "Belief" : "Paths"} of ${chosen.name}${since(chosen.stale_t, ", silent")}` : "");
  const viewing = live.viewing ? ` · viewing ${live.viewing}` : "";
  setText($("clock"), live.events.includes("onset") ? `${number(live.time_s, 1)} s${viewing}` : "");
  const verdict = () => (correct ? "correct" : `but it was ${display.text(answer)}`);
  const stops = flags.map((flag) => STOPS.get(flag)).filter(Boolean);
  const words = [response === null ? stops.length && "none" : `${display.text(response)}, ${verdict()}`, ...stops];
  setText($("outcome"), words[0] ? `Last answer: ${words.join(" · ")}` : "");
}

export function addModelCard({ name, colour }, display, onChoose) {
  const card = $("model").content.firstElementChild.cloneNode(true);
  const bars = display.bars.flatMap((option) => [
    element("small", "", option.label),
    coloured(element("i", ""), rgba(option.colour)),
    element("b", ""),
  ]);
  card.querySelector(".name").textContent = name;
  card.querySelector(".bars").append(...bars);
  card.classList.toggle("wide", !bars.length);
  card.style.setProperty("--bars", display.bars.length);
  card.onclick = onChoose;
  return $("models").appendChild(coloured(card, rgba(colour)));
}

export function showModel(card, { name, belief, note, thought, stale_t }, { display, figures }, chosen) {
  card.querySelectorAll(".bars i").forEach((bar, index) => {
    const share = belief ? `${number(100 * belief[index])}%` : null;
    bar.style.setProperty("--share", share ?? "0%");
    setText(bar.nextSibling, share ?? DASH);
  });
  setText(card.querySelector(".summary"), belief ? display.summary(belief) : "");
  const late = figures.late?.includes(name) ?? false;
  card.querySelector(".effort").classList.toggle("late", late);
  card.classList.toggle("stale", Number.isFinite(stale_t));
  card.ariaPressed = name === chosen?.name;
  const simulations = thought?.simulations;
  const effort = [simulations && `${simulations} simulation${simulations > 1 ? "s" : ""}`, `${number(figures.latency_ms?.[name], 1)} ms`, late && "late"];
  setText(card.querySelector(".note"), since(stale_t, "Silent") || (note ?? ""));
  setText(card.querySelector(".effort"), effort.filter(Boolean).join(" · "));
}

export function showFigures({ figures: f }) {
  const latencies = Object.values(f.latency_ms ?? {}).filter(Number.isFinite);
  const tiles = [
    ["Gaze rate", number(f.gaze_hz), "Hz", f.gaze_hz === 0],
    ["Gaze delay", number(f.gaze_delay_ms, 1), "ms"],
    ["Slowest model", number(Math.max(...latencies), 1), "ms"],
    ["Samples lost", number(f.lost_samples), "", f.lost_samples > 0],
    ["Frames dropped", number(f.dropped_frames), "", f.dropped_frames > 0],
    ["Being saved", number(f.unsaved), f.unsaved === 1 ? "message" : "messages"],
  ];
  const tile = ([label, value, unit, bad]) =>
    element("div", "", element("dt", "", label), element("dd", bad ? "bad" : "", value, element("small", "", unit)));
  $("figures").replaceChildren(...tiles.map(tile));
}

export function showLog({ log }) {
  const lines = log.map(([t, level, text]) =>
    Object.assign(element("li", level, `${minutes(t)} ${text}`), { title: text }),
  );
  $("log").replaceChildren(...lines.reverse());
}

// A banner is kept while it lasts, so that its button does not vanish under a finger.
export function showAlarms(alarms, now_t) {
  const shown = alarms.filter(({ id }) => !dismissed.has(id));
  const keys = JSON.stringify(shown.map(({ level, id }) => [level, id]));
  if ($("alarms").dataset.keys !== keys) {
    $("alarms").dataset.keys = keys;
    $("alarms").replaceChildren(...shown.map(banner));
  }
  shown.forEach(({ text, since_t }, index) => {
    const age = since_t === null ? "" : `${since(since_t, " ·")}, for ${number(Math.max(0, now_t - since_t))} s`;
    setText($("alarms").children[index].firstChild, text + age);
  });
}

function banner({ level, id }) {
  const made = element("p", level, element("span", ""));
  if (!id) return made;
  made.appendChild(element("button", "", "Dismiss")).onclick = () => {
    dismissed.add(id);
    made.hidden = true;
  };
  return made;
}
