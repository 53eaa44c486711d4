// The displays of a click and of a rating, whose beliefs are over the cells of a grid. See responses.js.

import { INK, area, disc, line, peak, rgba } from "./paint.js";

const CURVE_SHARE = 0.25; // The height of a density along a line, as a share of the line's length.

export function pointDisplay(grid) {
  const { low, high, bins } = grid;
  const flat = [0, 1].find((axis) => low[axis] === high[axis]);
  const cells = Object.assign(document.createElement("canvas"), { width: bins[0], height: bins[1] });

  // One pixel for each cell, stretched over the bounds. In a belief, y changes fastest.
  function drawHeatMap({ context }, view, { belief, colour }) {
    const [image, most] = [new ImageData(...bins), peak(belief)];
    belief.forEach((p, i) => {
      const pixel = (i % bins[1]) * bins[0] + Math.floor(i / bins[1]);
      image.data.set([...colour, (210 * p) / most], 4 * pixel);
    });
    cells.getContext("2d").putImageData(image, 0, 0);
    const [[x0, y0], [x1, y1]] = [view.at(...low), view.at(...high)];
    context.save();
    context.transform(x1 - x0, 0, 0, y1 - y0, x0, y0);
    context.imageSmoothingEnabled = false;
    context.drawImage(cells, 0, 0, 1, 1);
    context.restore();
  }

  // It rises from the line towards the middle of the scene.
  function drawDensity(surface, view, model) {
    const [from, to] = [view.at(...low), view.at(...high)];
    const middle = [surface.width / 2, surface.height / 2];
    const height = CURVE_SHARE * Math.abs(to[1 - flat] - from[1 - flat]) * (from[flat] > middle[flat] ? -1 : 1);
    drawHistogram(surface, from, to, flat ? [0, height] : [height, 0], model, peak(model.belief), true);
  }

  return {
    ...gridDisplay(grid, ["x", "y"]),
    drawBeliefs(surface, view, { model, result }) {
      if (model?.belief) (flat === undefined ? drawHeatMap : drawDensity)(surface, view, model);
      drawResult(surface, result, (value) => view.at(...value), view.markSize);
    },
  };
}

export function ratingDisplay(grid) {
  const [[low], [high]] = [grid.low, grid.high];
  return {
    ...gridDisplay(grid, ["rating"]),
    stripShare: 0.45,
    // A scale beneath the scene. The other models' histograms are outlines.
    drawBeliefs(surface, view, { model, others, result }) {
      const { context, em, write } = surface;
      const [left, right, floor] = [view.left + em, view.right - em, view.bottom + view.strip - 1.6 * em];
      const rise = [0, Math.min(0, view.bottom + 0.4 * em - floor)];
      const models = [...others, model].filter((each) => each?.belief);
      const most = peak(models.map(({ belief }) => peak(belief)));
      for (const each of models) drawHistogram(surface, [left, floor], [right, floor], rise, each, most, each === model);
      line(context, [[left, floor], [right, floor]], INK.dim, 0.1 * em);
      write(grid.labels[0], left, floor + 1.1 * em, "left");
      write(grid.labels[1], right, floor + 1.1 * em, "right");
      drawResult(surface, result, (value) => [left + ((right - left) * (value - low)) / (high - low), floor], view.markSize);
    },
  };
}

// What the two have in common. `names` are those of the coordinates.
function gridDisplay({ low, high, bins }, names) {
  const axes = names.map((name, axis) => ({ name, axis })).filter(({ axis }) => high[axis] > low[axis]);
  const digits = Math.min(20, Math.max(0, 2 - Math.floor(Math.log10(peak(high.map((h, axis) => h - low[axis]))))));
  const text = (value) => {
    const numbers = axes.map(({ axis }) => Number([value].flat()[axis]).toFixed(digits));
    return numbers.length > 1 ? `(${numbers.join(", ")})` : numbers[0];
  };

  // A lane for each coordinate that can vary, with the mean of each model's belief.
  function drawTimeCourse(surface, { lanes, x, steps, end_s }, models, result) {
    const { context, em, write } = surface;
    lanes(axes.map(({ name }) => [name, INK.text])).forEach(({ top, base }, row) => {
      const { axis } = axes[row];
      const y = (value) => base - ((base - top) * (value - low[axis])) / (high[axis] - low[axis]);
      write(+low[axis].toFixed(digits), x(0) - 0.6 * em, base - 0.4 * em, "right");
      write(+high[axis].toFixed(digits), x(0) - 0.6 * em, top + 0.4 * em, "right");
      for (const { name, colour } of models) {
        const means = steps((point) => y(point.means[name]?.[row]));
        line(context, means.filter(([, at]) => Number.isFinite(at)), rgba(colour), 0.16 * em);
      }
      drawResult(surface, result, (value) => [x(end_s), y([value].flat()[axis])], 0.4 * em);
    });
  }

  function summary(belief) {
    const cell = belief.indexOf(peak(belief));
    const index = [Math.floor(cell / (bins[1] ?? 1)), cell % (bins[1] ?? 1)];
    return `Peak at ${text(low.map((least, axis) => least + ((index[axis] + 0.5) * (high[axis] - least)) / bins[axis]))}`;
  }

  return {
    captions: { trial: "the mean of each model’s belief", session: "probability within tolerance of the response" },
    hasMarks: true,
    text,
    summary,
    drawTimeCourse,
  };
}

// Its bars stand on the line between two places, and `rise` leads to the top of one of height `most`.
function drawHistogram({ context, em }, from, to, rise, { belief, colour }, most, filled) {
  const at = (edge, p) => from.map((start, c) => start + ((to[c] - start) * edge) / belief.length + (rise[c] * p) / most);
  const outline = [from, ...belief.flatMap((p, i) => [at(i, p), at(i + 1, p)]), to];
  if (filled) area(context, outline, rgba(colour, 0.45));
  line(context, outline, rgba(colour, filled ? 1 : 0.7), 0.1 * em);
}

// The person's response is a white cross, and the true answer an amber ring.
function drawResult({ context }, result, place, size) {
  if (!result) return;
  disc(context, place(result.answer), 1.2 * size, `${INK.page}60`);
  Object.assign(context, { strokeStyle: INK.answer, lineWidth: 0.35 * size });
  context.stroke();
  if (result.response === null) return;
  const [x, y] = place(result.response);
  for (const [colour, width] of [[INK.page, 0.7], [INK.text, 0.35]]) {
    for (const dy of [-size, size]) line(context, [[x - size, y - dy], [x + size, y + dy]], colour, width * size);
  }
}
