// What a closed-loop hook did to the participant's screen. What it hid is only dimmed here.

import { INK, area, disc, line, night, rgba } from "./paint.js";

const HIDDEN_OPACITY = 0.72;

export function drawOverlay(surface, view, { mask, response }, marks) {
  if (mask) drawMask(surface, view, mask);
  for (const mark of marks) drawMark(surface, view, mark);
  if (Array.isArray(response)) outline(surface, view.at(...response), 0.7 * surface.em, INK.dim);
}

function drawMask(surface, view, circles) {
  const { context, width, height } = surface;
  context.save();
  for (const [x, y, radius] of circles) {
    const outside = new Path2D(`M0 0H${width}V${height}H0Z`);
    outside.arc(...view.at(x, y), Math.abs(radius) * view.scale, 0, 2 * Math.PI);
    context.clip(outside, "evenodd");
  }
  Object.assign(context, { globalCompositeOperation: "destination-out", globalAlpha: HIDDEN_OPACITY, fillStyle: INK.page });
  context.fillRect(0, 0, width, height);
  context.restore();
  for (const [x, y, radius] of circles) outline(surface, view.at(x, y), Math.abs(radius) * view.scale, INK.answer);
}

function outline({ context, em }, at, radius, colour) {
  disc(context, at, radius, "transparent");
  Object.assign(context, { strokeStyle: colour, lineWidth: 0.12 * em });
  context.stroke();
}

function drawMark({ context, write }, view, { kind, points, colour, size = 0, opacity = 1, text = "" }) {
  const places = points.map(([x, y]) => view.at(x, y));
  const [ink, sizePx] = [rgba(night(colour), opacity), Math.abs(size) * view.scale];
  if (!places.length) return;
  if (kind === "line") line(context, places, ink, Math.max(1, sizePx));
  else if (kind === "polygon") area(context, places, ink);
  else if (kind === "disc") disc(context, places[0], sizePx, ink);
  else write(text, ...places[0], "center", ink, sizePx);
}
