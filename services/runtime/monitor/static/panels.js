// The words and numbers on the page. All go in as text, never as markup.

import { actionColour, modelColour, rgba } from "./paint.js";

const TASKS = { plinko: "Plinko", bumper: "Bumper table" };
const DASH = "–";
const dismissed = new Set();

export const $ = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function coloured(node, colour) {
  node.style.setProperty("--colour", colour);
  return node;
}

// Leaving equal text alone spares the browser a layout in most frames.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const number = (value, digits = 0) => (Number.isFinite(value) ? value.toFixed(digits) : DASH);
const minutes = (s) => `${Math.floor(s / 60)}:${String(Math.floor(s % 60)).padStart(2, "0")}`;

export function showHeader({ session, scene, phase, rights }) {
  const place = scene?.position || scene?.trial;
  const of = session.trials && scene?.position ? ` of ${session.trials}` : "";
  setText($("participant"), session.participant || DASH);
  setText($("trial"), !scene ? DASH : scene.practice ? "Practice" : `${place}${of}`);
  setText($("phase"), `${phase ?? DASH}${session.pausing && phase !== "paused" ? ", then a pause" : ""}`);
  $("progress").style.width = of ? `${Math.min(100, (100 * place) / session.trials)}%` : "0";
  $("marks").replaceChildren(...session.marks.map((mark) => element("span", "", mark)));
  $("controls").hidden = !rights.controls;
  $("bare").href = `${rights.viewer_path}?bare`;
  const paused = phase === "paused" || session.pausing;
  $("pause").dataset.command = paused ? "resume" : "pause";
  setText($("pause"), paused ? "Resume" : "Pause");

  setText($("scene-name"), scene?.name ?? (session.screen_px ? "Gaze on the screen" : "Waiting for a scene"));
  const about = [TASKS[session.task], scene?.condition, scene?.swapped && "colours swapped"];
  if (scene?.problem) about.push(`cannot be drawn: ${scene.problem}`);
  else if (scene && !scene.placement) about.push("no placement, so no gaze is drawn");
  setText($("scene-about"), about.filter(Boolean).join(" · "));
}

export function showKeys({ session, scene, held }) {
  const keys = (scene?.actions ?? []).filter((action) => action.colour).map(({ name }) => {
    const key = Object.keys(session.keys).find((k) => session.keys[k] === name) ?? name;
    const cap = element("kbd", held.includes(name) ? "down" : "", key === name ? name : `${key} · ${name}`);
    return coloured(cap, rgba(actionColour(scene, name)));
  });
  $("keys").replaceChildren(...keys);
}

export function showTrial({ live, results }, chosen) {
  const result = results.at(-1);
  setText($("paths"), chosen ? `Paths of ${chosen}` : "");
  setText($("clock"), live.events.includes("onset") ? `${number(live.time_s, 1)} s` : "");
  const verdict = !result?.answer ? "" : result.answer === result.response ? ", correct" : `, but it was ${result.answer}`;
  setText($("outcome"), result?.response ? `Last answer: ${result.response}${verdict}` : "");
}

export function addModelCard(name, index, onChoose) {
  const card = $("model").content.firstElementChild.cloneNode(true);
  card.querySelector(".name").textContent = name;
  card.onclick = onChoose;
  $("models").append(coloured(card, modelColour(index)));
  return card;
}

export function addBars(card, scene) {
  const bars = (scene?.actions ?? []).flatMap(({ name }) => [
    element("small", "", /^\d$/.test(name) ? `hole ${name}` : name),
    coloured(element("i", ""), rgba(actionColour(scene, name))),
    element("b", ""),
  ]);
  card.querySelector(".bars").replaceChildren(...bars);
}

export function showModel(card, name, { scene, live, thoughts, figures }, chosen) {
  const { belief, note } = live.models[name] ?? {};
  card.querySelectorAll(".bars i").forEach((bar, index) => {
    const p = belief?.[scene.actions[index].name];
    const share = Number.isFinite(p) ? `${number(100 * p)}%` : null;
    bar.style.setProperty("--share", share ?? "0%");
    setText(bar.nextSibling, share ?? DASH);
  });
  const late = figures.late.includes(name);
  card.querySelector(".effort").classList.toggle("late", late);
  card.ariaPressed = name === chosen;
  const simulations = thoughts[name]?.simulations;
  const effort = [simulations && `${simulations} simulation${simulations > 1 ? "s" : ""}`, `${number(figures.latency_ms[name], 1)} ms`, late && "late"];
  setText(card.querySelector(".note"), note ?? "");
  setText(card.querySelector(".effort"), effort.filter(Boolean).join(" · "));
}

export function showFigures({ figures: f }) {
  const latencies = Object.values(f.latency_ms).filter(Number.isFinite);
  const tiles = [
    ["Gaze rate", number(f.gaze_hz), "Hz", f.gaze_hz === 0],
    ["Gaze delay", number(f.gaze_delay_ms, 1), "ms"],
    ["Slowest model", number(Math.max(...latencies), 1), "ms"],
    ["Samples lost", number(f.lost_samples), "", f.lost_samples > 0],
    ["Frames dropped", number(f.dropped_frames), "", f.dropped_frames > 0],
    ["Being saved", number(f.unsaved), "messages"],
  ];
  const tile = ([label, value, unit, bad]) =>
    element("div", "", element("dt", "", label), element("dd", bad ? "bad" : "", value, element("small", "", unit)));
  $("figures").replaceChildren(...tiles.map(tile));
}

export function showLog({ log }) {
  const lines = log.map(([t, level, text]) =>
    Object.assign(element("li", level, `${minutes(Math.max(0, t))} ${text}`), { title: text }),
  );
  $("log").replaceChildren(...lines.reverse());
}

export function showAlarms(alarms) {
  const banner = ({ level, text, id }) => {
    const made = element("p", level, text);
    if (!id) return made;
    const button = made.appendChild(element("button", "", "Dismiss"));
    button.onclick = () => {
      dismissed.add(id);
      made.remove();
    };
    return made;
  };
  $("alarms").replaceChildren(...alarms.filter(({ id }) => !dismissed.has(id)).map(banner));
}
