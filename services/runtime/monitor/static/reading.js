// What a model makes of the gaze: where it expects it, what it follows, and the question in mind.

import { $, element, setText } from "./panels.js";
import { INK, line, rgba, seriesColour } from "./paint.js";

const MAP_COLOUR = [255, 193, 77];
const MOST_QUESTIONS = 8;
const cells = document.createElement("canvas");

// The square root keeps the paths visible beside the peak on a ball.
export function drawGazeMap({ context }, view, rows) {
  const [width, height] = [rows[0]?.length, rows.length];
  if (!width || rows.some((row) => row.length !== width)) return;
  const image = new ImageData(width, height);
  rows.flat().forEach((level, i) => image.data.set([...MAP_COLOUR, 20 * Math.sqrt(level) - 14], 4 * i));
  Object.assign(cells, { width, height }).getContext("2d").putImageData(image, 0, 0);
  context.drawImage(cells, view.left, view.top, view.right - view.left, view.bottom - view.top);
}

// They are dashed, but for the one that the eye is following.
export function drawNamedPaths({ context, em, write }, view, paths, following) {
  paths.filter(({ name, x }) => name && x.length).forEach(({ name, x, y }, index) => {
    const points = x.map((_, i) => view.at(x[i], y[i]));
    const colour = name === following ? INK.text : INK.dim;
    context.setLineDash(name === following ? [] : [0.3 * em, 0.5 * em]);
    line(context, points, colour, (name === following ? 0.22 : 0.12) * em);
    context.setLineDash([]);
    const [left, top] = points.at(-1);
    const inside = Math.min(Math.max(left, view.left + 4.5 * em), view.right - 4.5 * em);
    const y0 = top + (index % 2 ? 1 : -1) * em;
    line(context, [-1, 1].map((side) => [inside + side * 0.22 * em * name.length, y0]), `${INK.page}c0`, 1.2 * em);
    write(name, inside, y0, "center", colour, 0.9 * em);
  });
}

// Once it is there, the line stays, so that the page does not jump from trial to trial.
export function showReading(model) {
  const { following = "", questions = {} } = model?.gaze ?? {};
  $("reading").hidden &&= !model;
  setText($("following"), following || "–");
  const names = Object.keys(questions).slice(0, MOST_QUESTIONS);
  if (model && $("asked").dataset.names !== names.join()) {
    $("asked").dataset.names = names.join();
    $("asked").replaceChildren(...names.map(bar));
  }
  const most = Math.max(...names.map((name) => questions[name]));
  [...$("asked").children].forEach((row, i) => {
    const p = questions[names[i]];
    const share = Number.isFinite(p) ? `${Math.round(100 * p)}%` : "";
    row.style.setProperty("--share", share || "0%");
    row.classList.toggle("likeliest", p === most);
    setText(row.children[1], share || "–");
  });
}

function bar(name, index) {
  const row = element("span", "", element("small", "", name), element("b", ""), element("i", ""));
  row.style.setProperty("--colour", rgba(seriesColour(index)));
  return row;
}
