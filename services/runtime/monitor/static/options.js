// The display of a response that is one of several options. See responses.js.

import { INK, area, disc, night, rgba, seriesColour } from "./paint.js";

const NO_KEY = [104, 119, 143];

export function optionsDisplay(description) {
  const options = description.options.map((option, index) => ({
    ...option,
    index,
    colour: option.colour ? night(option.colour) : option.key ? seriesColour(index) : NO_KEY,
  }));
  const keys = options.filter((option) => option.key);
  const colourOf = (name) => options.find((option) => option.name === name)?.colour;

  // A lane for each model, stacked by its belief, above a lane with the person's key.
  function drawTimeCourse({ context, em, write }, { lanes, x, steps, end_s }, models, result) {
    const stack = ({ top, base }, sharesOf) => {
      const edge = (count) =>
        steps((point) => base - (base - top) * keys.slice(0, count).reduce((sum, key) => sum + (sharesOf(point, key) ?? 0), 0));
      keys.forEach((key, i) => area(context, [...edge(i + 1), ...edge(i).reverse()], rgba(key.colour, 0.85)));
    };
    const rows = lanes([...models.map(({ name, colour }) => [name, rgba(colour)]), ["person", INK.text]]);
    models.forEach(({ name }, row) => stack(rows[row], (point, key) => point.means[name]?.[key.index]));
    const { top, base } = rows.at(-1);
    stack(rows.at(-1), (point, key) => Number(point.person === key.name));
    const colour = colourOf(result?.response);
    if (!colour) return;
    const place = [x(end_s), (top + base) / 2];
    disc(context, place, Math.min(0.46 * (base - top), 0.8 * em), rgba(colour));
    write([...result.response][0].toUpperCase(), ...place, "center", INK.page, 0.9 * em);
  }

  return {
    captions: { trial: "each model’s belief, and the person’s key", session: "probability given to what the person did" },
    keys,
    bars: options,
    colourOf,
    drawTimeCourse,
  };
}
