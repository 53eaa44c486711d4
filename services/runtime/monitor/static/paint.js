// Colours and canvas helpers that the scene and the charts share.

export const INK = { text: "#e8eef8", dim: "#93a2ba", line: "#243044", gaze: "#ffffff", page: "#090d15", answer: "#ffc14d" };

const MODEL_COLOURS = [
  [183, 156, 255], [95, 212, 244], [255, 143, 199], [195, 232, 107], [255, 179, 138], [201, 211, 227],
];
const PAPER = [10, 15, 25];
const CHALK = [112, 132, 168];

export const modelColour = (index) => MODEL_COLOURS[index % MODEL_COLOURS.length];

export const rgba = ([r, g, b], alpha = 1) => `rgb(${r} ${g} ${b} / ${alpha})`;

// The participant's picture is dark on light. Here greys are reversed, and hues are kept and lifted.
export function night(colour) {
  const [low, high] = [Math.min(...colour), Math.max(...colour)];
  if (high - low > 45) return colour.map((c) => c + 0.15 * (255 - c));
  const darkness = 1 - (low + high) / 510;
  return PAPER.map((c, i) => c + darkness * (CHALK[i] - c));
}

// Any number of colours, of which neighbours lie far apart on the colour wheel.
export const seriesColour = (index) => [0, 1, 2].map((c) => 165 + 85 * Math.cos(0.6 + 2.4 * index - 2.094 * c));

// The greatest of any number of values. `Math.max(...values)` fails on very many.
export const peak = (values) => values.reduce((most, value) => Math.max(most, value), 0);

// Clears a canvas, sized to its place on the page. Drawing is in CSS pixels; `em` is the text size.
export function begin(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const pixels = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
  const context = canvas.getContext("2d");
  const { fontSize, fontFamily } = getComputedStyle(document.documentElement);
  const em = parseFloat(fontSize);
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.lineCap = context.lineJoin = "round";
  context.textBaseline = "middle";
  const write = (text, x, y, align = "center", colour = INK.dim, size = 0.8 * em) => {
    Object.assign(context, { font: `${size}px ${fontFamily}`, textAlign: align, fillStyle: colour });
    context.fillText(text, x, y);
  };
  return { context, width, height, em, write };
}

export function trace(context, points) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
}

export function line(context, points, colour, width) {
  trace(context, points);
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.stroke();
}

export function area(context, points, colour) {
  trace(context, points);
  context.fillStyle = colour;
  context.fill();
}

export function disc(context, [x, y], radius, colour) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = colour;
  context.fill();
}
