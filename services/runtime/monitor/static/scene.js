// The scene, with a model's belief and paths, the ball, and the gaze trail.

import { drawGazeMap, drawNamedPaths } from "./reading.js";
import { drawOverlay } from "./overlay.js";
import { INK, area, begin, disc, line, night, peak, rgba } from "./paint.js";

const DENSITY_SHARE = 0.17; // Of the scene's height, added beneath it.

// `large` adds labels and gaze. `densities` keeps room for them, so that the scene does not jump.
export function drawScene(canvas, state, model, { large, others = [], densities }) {
  const { session, scene, live, display, result } = state;
  const surface = begin(canvas);
  const picture = scene?.picture;
  if (!surface.width) return;
  if (!picture) return large && !scene && session.screen_px && drawScreen(surface, session.screen_px, live.trail);
  const view = fit(picture, surface, display.stripShare || (densities ? DENSITY_SHARE : 0));
  view.markSize = surface.em * (large ? 0.6 : 0.3);
  const thought = model?.thought;
  const ball = live.ball ?? picture.ball_at;
  const shapes = (list, at, ink) => list.forEach((shape) => drawShape(surface, view, shape, at, ink));
  const colourOf = (action) => display.colourOf(action) ?? model.colour;

  shapes(picture.below);
  if (thought) drawGazeMap(surface, view, thought.gaze_map);
  if (thought) drawPaths(surface, view, thought.paths.filter(({ name }) => !name), colourOf, large ? 1 : 0.55);
  if (thought && large) drawNamedPaths(surface, view, thought.paths, model.gaze?.following);
  clipTo(surface, view);
  // Balls are told apart by their colours, so these stay as they are, even if grey.
  live.other_balls.forEach((at, i) => at[0] !== null && shapes(picture.other_balls[i] ?? [], at, (same) => same));
  if (ball && ball[0] !== null) shapes(picture.ball, ball);
  shapes(picture.above);
  surface.context.restore();
  if (large) drawLabels(surface, view, picture.labels, display);
  if (large) drawOverlay(surface, view, state.hook, state.hook_marks);
  if (thought && densities) drawDensities(surface, view, picture, thought, colourOf);
  display.drawBeliefs(surface, view, { model, others, result });
  if (large && scene.placement) drawGaze(surface, view, scene.placement, live.trail);
}

// With no scene to draw, gaze is shown on an outline of the participant's screen.
function drawScreen(surface, [width, height], trail) {
  const view = fit({ bounds: [0, 0, width, height] }, surface);
  const corners = [[0, 0], [width, 0], [width, height], [0, height]];
  area(surface.context, corners.map(([x, y]) => view.at(x, y)), `${INK.line}80`);
  drawGaze(surface, view, { x0_px: 0, y0_px: 0, px_per_x: 1, px_per_y: 1 }, trail);
}

function fit({ bounds: [x0, y0, x1, y1], y_up }, { width, height }, stripShare = 0) {
  const strip = stripShare * (y1 - y0);
  const scale = Math.min(width / (x1 - x0), height / (y1 - y0 + strip));
  const left = (width - scale * (x1 - x0)) / 2;
  const top = (height - scale * (y1 - y0 + strip)) / 2;
  const at = (x, y) => [left + scale * (x - x0), top + scale * (y_up ? y1 - y : y - y0)];
  return { scale, at, left, top, right: width - left, bottom: top + scale * (y1 - y0), strip: scale * strip };
}

// Balls may come in from beyond the scene's sides. This lasts until `restore`.
function clipTo({ context, height }, view) {
  context.save();
  context.beginPath();
  context.rect(view.left, 0, view.right - view.left, height);
  context.clip();
}

// A shape is a convex polygon grown by a radius.
function drawShape({ context }, view, shape, [dx, dy] = [0, 0], ink = night) {
  const points = shape.points.map(([x, y]) => view.at(x + dx, y + dy));
  const colour = rgba(ink(shape.colour), shape.opacity);
  const radius = shape.radius * view.scale;
  if (points.length === 1) return disc(context, points[0], radius, colour);
  area(context, points, colour);
  if (radius > 0) line(context, [...points, points[0]], colour, 2 * radius);
}

function drawLabels({ write }, view, labels, display) {
  for (const { text, x, y, size, colour } of labels) {
    const ink = display.colourOf(text) ?? night(colour);
    write(text, ...view.at(x, y), "center", rgba(ink), size * view.scale);
  }
}

function drawPaths({ context, em }, view, paths, colourOf, weight) {
  const alpha = Math.min(0.7, Math.max(0.2, 2 / Math.sqrt(paths.length)));
  for (const path of paths) {
    const points = path.x.map((x, i) => view.at(x, path.y[i]));
    const colour = colourOf(path.action);
    line(context, points, rgba(colour, alpha), 0.11 * em * weight);
    if (points.length) disc(context, points.at(-1), 0.2 * em * weight, rgba(colour, 0.9));
  }
}

function drawDensities({ context, em }, view, picture, { density_x, densities }, colourOf) {
  const most = peak(Object.values(densities).flat());
  if (!(most > 0) || !density_x.length) return;
  const floor = view.bottom + 0.97 * view.strip;
  const places = density_x.map((x) => view.at(x, 0)[0]);
  for (const [action, values] of Object.entries(densities)) {
    const curve = values.map((value, i) => [places[i], floor - (0.9 * view.strip * value) / most]);
    const colour = colourOf(action);
    area(context, [[places[0], floor], ...curve, [places.at(-1), floor]], rgba(colour, 0.18));
    line(context, curve, rgba(colour), Math.max(1, view.strip / 45));
  }
  if (!picture.ball_at) return;
  const [x] = view.at(...picture.ball_at);
  context.setLineDash([0.1 * em, 0.3 * em]);
  line(context, [[x, view.bottom], [x, floor]], INK.text, Math.max(1, view.strip / 60));
  context.setLineDash([]);
}

// The trail's points are [age from 0 to 1, x_px, y_px], with null while the eye is not seen.
function drawGaze({ context, em }, view, placement, trail) {
  const { x0_px, y0_px, px_per_x, px_per_y } = placement;
  const points = trail.map(([, x, y]) =>
    x === null || y === null ? null : view.at((x - x0_px) / px_per_x, (y - y0_px) / px_per_y),
  );
  points.forEach((point, i) => {
    if (!point || !points[i - 1]) return;
    const fresh = Math.min(1, 1 - trail[i][0]);
    context.globalAlpha = 0.85 * fresh;
    line(context, [points[i - 1], point], INK.gaze, em * (0.06 + 0.14 * fresh));
  });
  context.globalAlpha = 1;
  const eye = points.at(-1);
  if (!eye || trail.at(-1)[0] > 0.25) return;
  disc(context, eye, 1.15 * em, `${INK.gaze}26`);
  Object.assign(context, { strokeStyle: INK.gaze, lineWidth: 0.13 * em });
  context.stroke();
  disc(context, eye, 0.2 * em, INK.gaze);
}
