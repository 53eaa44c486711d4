// Chooses how responses and beliefs are shown, from the description of the task's response type.
// The rest of the page asks this display, and never which type it is.

import { pointDisplay, ratingDisplay } from "./grid.js";
import { optionsDisplay } from "./options.js";

// What a display has, with the values that hold while the task is not known.
const BLANK = {
  captions: { trial: "", session: "" }, // Of the two charts.
  keys: [], // The options that have a key.
  bars: [], // The options that have a bar on a model's card.
  hasMarks: false, // Whether it marks the response and the answer in the scene.
  stripShare: 0, // The room that it needs beneath the scene, as a share of the scene's height.
  colourOf: () => undefined, // The colour of the option with this name.
  text: String, // A response in words.
  summary: () => "", // A belief in words.
  drawBeliefs() {}, // Over or beneath the scene.
  drawTimeCourse() {},
};

export function displayOf(description) {
  if (description?.options) return { ...BLANK, ...optionsDisplay(description) };
  if (description?.bins) return { ...BLANK, ...(description.labels ? ratingDisplay : pointDisplay)(description) };
  return BLANK;
}
