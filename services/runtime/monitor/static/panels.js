// The words and numbers on the page. All go in as text, never as markup.

import { rgba } from "./paint.js";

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

export function showHeader({ session, task, scene, phase, rights }) {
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
  const about = [task?.title, scene?.condition, scene?.swapped && "colours swapped"];
  if (scene?.problem) about.push(`cannot be drawn: ${scene.problem}`);
  else if (scene && !scene.placement) about.push("no placement, so no gaze is drawn");
  setText($("scene-about"), about.filter(Boolean).join(" · "));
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

export function showTrial({ live, results, display }, chosen) {
  const { response = null, answer, correct } = results.at(-1) ?? {};
  setText($("paths"), chosen ? `${display.hasMarks ? "Belief" : "Paths"} of ${chosen.name}` : "");
  setText($("clock"), live.events.includes("onset") ? `${number(live.time_s, 1)} s` : "");
  const verdict = () => (correct ? "correct" : `but it was ${display.text(answer)}`);
  setText($("outcome"), response === null ? "" : `Last answer: ${display.text(response)}, ${verdict()}`);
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

export function showModel(card, { name, belief, note, thought }, { display, figures }, chosen) {
  card.querySelectorAll(".bars i").forEach((bar, index) => {
    const share = belief ? `${number(100 * belief[index])}%` : null;
    bar.style.setProperty("--share", share ?? "0%");
    setText(bar.nextSibling, share ?? DASH);
  });
  setText(card.querySelector(".summary"), belief ? display.summary(belief) : "");
  const late = figures.late.includes(name);
  card.querySelector(".effort").classList.toggle("late", late);
  card.ariaPressed = name === chosen?.name;
  const simulations = thought?.simulations;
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
