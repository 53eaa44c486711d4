// Model against person: within the trial, and over the session.

import { INK, actionColour, area, begin, disc, line, modelColour, rgba } from "./paint.js";

const SMOOTH_TRIALS = 10;

const shortened = (name) => (name.length > 13 ? `${name.slice(0, 11)}…` : name);

// One lane for each model, stacked by its belief, above a lane with the person's key.
export function drawCourse(canvas, { scene, course, live, results }, models) {
  const { context, width, height, em, write } = begin(canvas);
  if (!scene?.actions || !width) return;
  const [left, right, bottom] = [6.5 * em, width - 0.8 * em, height - 1.3 * em];
  const span = Math.max(4, 2 * Math.ceil(live.time_s / 2));
  const x = (time_s) => left + ((right - left) * time_s) / span;
  const pitch = bottom / (models.length + 1);
  const points = course.length ? [...course, { ...course.at(-1), time_s: live.time_s }] : [];

  const lane = (row, name, colour, beliefOf) => {
    const [top, base] = [row * pitch, (row + 0.86) * pitch];
    write(shortened(name), left - 0.6 * em, (top + base) / 2, "right", colour);
    area(context, [[left, top], [right, top], [right, base], [left, base]], "#1b253680");
    let lower = points.map(() => 0);
    // Each point holds until the next.
    const edge = (shares) =>
      points.flatMap((point, i) =>
        [point, points[i + 1] ?? point].map((p) => [x(p.time_s), base - (base - top) * shares[i]]),
      );
    for (const action of scene.actions.filter((a) => a.colour)) {
      const upper = points.map((point, i) => lower[i] + (beliefOf(point)?.[action.name] ?? 0));
      const fill = rgba(actionColour(scene, action.name), 0.85);
      area(context, [...edge(upper), ...edge(lower).reverse()], fill);
      lower = upper;
    }
  };
  models.forEach((name, row) => lane(row, name, modelColour(row), (point) => point.beliefs[name]));
  lane(models.length, "person", INK.text, (point) => ({ [point.person]: 1 }));

  const response = results.find((result) => result.trial === live.trial)?.response;
  if (response) {
    const place = [x(live.time_s), (models.length + 0.43) * pitch];
    disc(context, place, Math.min(0.4 * pitch, 0.8 * em), rgba(actionColour(scene, response)));
    write(response[0].toUpperCase(), ...place, "center", "#090d15", 0.9 * em);
  }
  const step = Math.ceil(span / 8);
  for (let s = 0; s <= span; s += step) write(`${s} s`, x(s), bottom + 0.7 * em);
}

// A dot for each trial, and a line through the mean of the last ten.
export function drawHistory(canvas, { results }, models) {
  const { context, width, height, em, write } = begin(canvas);
  if (!width) return;
  const [left, right, top, bottom] = [2 * em, width - 2.8 * em, 0.6 * em, height - 1.5 * em];
  const span = Math.max(SMOOTH_TRIALS, results.length);
  const x = (index) => left + 0.5 * em + ((right - left - em) * index) / (span - 1);
  const y = (p) => bottom - (bottom - top) * p;
  for (const p of [0, 0.5, 1]) {
    line(context, [[left, y(p)], [right, y(p)]], INK.line, 1);
    write(p, left - 0.5 * em, y(p), "right");
  }
  const step = Math.ceil(span / 10);
  for (let n = step; n <= span; n += step) write(n, x(n - 1), bottom + 0.9 * em);

  const ends = models.flatMap((name, index) => {
    const colour = modelColour(index);
    const known = results.map((r, i) => [i, r.agreement[name]]).filter(([, p]) => Number.isFinite(p));
    const means = known.map(([i], k) => {
      const recent = known.slice(Math.max(0, k + 1 - SMOOTH_TRIALS), k + 1);
      return [i, recent.reduce((sum, [, p]) => sum + p, 0) / recent.length];
    });
    for (const [i, p] of known) disc(context, [x(i), y(p)], 0.17 * em, `${colour}70`);
    line(context, means.map(([i, p]) => [x(i), y(p)]), colour, 0.16 * em);
    return means.length ? [{ colour, p: means.at(-1)[1] }] : [];
  });
  let free = -Infinity;
  for (const { colour, p } of ends.sort((a, b) => b.p - a.p)) {
    free = Math.max(y(p), free + em);
    write(p.toFixed(2), right + 0.5 * em, free, "left", colour, 0.9 * em);
  }
}
