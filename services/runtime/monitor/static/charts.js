// Model against person: within the trial, and over the session.

import { INK, area, begin, disc, line, rgba, seriesColour } from "./paint.js";

const SMOOTH_TRIALS = 10;

const shortened = (name) => (name.length > 13 ? `${name.slice(0, 11)}…` : name);

// The axes of the running trial's time course. The response's display fills its lanes.
export function drawTimeCourse(canvas, { display, time_course, live, result }, models) {
  const surface = begin(canvas);
  const { context, width, height, em, write } = surface;
  if (live.trial === null || !width) return;
  const [left, right, bottom] = [6.5 * em, width - 0.8 * em, height - 1.3 * em];
  const span = Math.max(4, 2 * Math.ceil(live.time_s / 2));
  const x = (time_s) => left + ((right - left) * time_s) / span;

  // Draws an empty lane for each name and colour, and gives its top and base.
  const asked = Object.keys(time_course.at(-1)?.questions ?? {});
  const share = asked.length ? bottom / 2 : bottom;
  const lanes = (names, from = 0) =>
    names.map(([name, colour], row) => {
      const [top, base] = [row, row + 0.86].map((rows) => from + (rows * share) / names.length);
      write(shortened(name), left - 0.6 * em, (top + base) / 2, "right", colour);
      area(context, [[left, top], [right, top], [right, base], [left, base]], "#1b253680");
      return { top, base };
    });
  // The corners of a curve on which each point holds until the next.
  const steps = (yOf) =>
    time_course.flatMap((point, i) => {
      const y = yOf(point);
      return [[x(point.time_s), y], [x(time_course[i + 1]?.time_s ?? live.time_s), y]];
    });
  display.drawTimeCourse(surface, { lanes, x, steps, end_s: live.time_s }, models, result);
  for (const { top, base } of asked.length ? lanes([["question", INK.text]], share) : []) {
    asked.forEach((name, index) => {
      const curve = steps(({ questions }) => base - (base - top) * questions?.[name]);
      line(context, curve.filter(([, y]) => Number.isFinite(y)), rgba(seriesColour(index)), 0.16 * em);
    });
  }

  const step = Math.ceil(span / 8);
  for (let s = 0; s <= span; s += step) write(`${s} s`, x(s), bottom + 0.7 * em);
}

// A dot for each trial, above its number or a P for practice, and a line through the mean of the last ten.
export function drawSessionChart(canvas, { past: results }, models) {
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
  for (let n = step; n <= results.length; n += step) write(results[n - 1].number ?? "P", x(n - 1), bottom + 0.9 * em);

  const ends = models.flatMap(({ name, colour }) => {
    const known = results.map((r, i) => [i, r.agreement[name]]).filter(([, p]) => Number.isFinite(p));
    const means = known.map(([i], k) => {
      const recent = known.slice(Math.max(0, k + 1 - SMOOTH_TRIALS), k + 1);
      return [i, recent.reduce((sum, [, p]) => sum + p, 0) / recent.length];
    });
    for (const [i, p] of known) disc(context, [x(i), y(p)], 0.17 * em, rgba(colour, 0.44));
    line(context, means.map(([i, p]) => [x(i), y(p)]), rgba(colour), 0.16 * em);
    return means.length ? [{ colour, p: means.at(-1)[1] }] : [];
  });
  let free = -Infinity;
  for (const { colour, p } of ends.sort((a, b) => b.p - a.p)) {
    free = Math.max(y(p), free + em);
    write(p.toFixed(2), right + 0.5 * em, free, "left", rgba(colour), 0.9 * em);
  }
}
