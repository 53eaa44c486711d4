// What a model has learnt of this person: each trait's mean and 95% interval, among people in general.

import { element } from "./panels.js";

const MOST_TRAITS = 24;
const RANGE_SD = 3;

const place = (sds) => `${50 + (50 * Math.max(-RANGE_SD, Math.min(RANGE_SD, sds))) / RANGE_SD}%`;

function row([name, [mean, sd]]) {
  const reach = 1.96 * sd;
  const bar = element("i", Math.abs(mean) > reach ? "clear" : "");
  const places = { low: mean - reach, high: mean + reach, mean };
  for (const [key, sds] of Object.entries(places)) bar.style.setProperty(`--${key}`, place(sds));
  const title = `${name}: ${mean.toFixed(2)} ± ${reach.toFixed(2)} SD`;
  return Object.assign(element("span", "", element("small", "", name), bar), { title });
}

export function showTraits(card, traits) {
  const panel = card.querySelector(".traits");
  panel.hidden = !traits;
  if (!traits) return;
  const known = Object.entries(traits.estimates).filter(([, pair]) => pair.every(Number.isFinite));
  const learnt = `Learnt from ${traits.trials} trial${traits.trials === 1 ? "" : "s"}`;
  const scale = known.length ? ` · 95% intervals, from −${RANGE_SD} to +${RANGE_SD} SD` : "";
  panel.replaceChildren(element("small", "", learnt + scale), ...known.slice(0, MOST_TRAITS).map(row));
}
