// The controls of a replay: the list of trials, play and pause, steps, the scrub bar and the speed.

import { $, minutes, setText } from "./panels.js";

const STEP_S = 1 / 60;
let scrubbing = false;

export function steerReplay(send, state) {
  // A drag makes requests faster than they are answered. Only the newest waits.
  let next = null;
  const goTo = async (to_s) => {
    const idle = next === null;
    next = to_s;
    for (let sent = null; idle && sent !== next; ) await send({ to_s: (sent = next) });
    if (idle) next = null;
  };
  $("play").onclick = () => send({ playing: !state.replay.playing });
  $("back").onclick = () => send({ playing: false, by_s: -STEP_S });
  $("forward").onclick = () => send({ playing: false, by_s: STEP_S });
  $("speed").onchange = () => send({ speed: Number($("speed").value) });
  $("trials").onchange = () => goTo(Number($("trials").value));
  $("scrub").oninput = () => goTo($("scrub").valueAsNumber);
  $("scrub").onpointerdown = () => (scrubbing = true);
  $("scrub").onpointerup = $("scrub").onpointercancel = () => (scrubbing = false);
}

// Setting a list in every frame would undo a choice that is still on its way.
function choose(list, index) {
  if (list.shownIndex !== index) list.selectedIndex = list.shownIndex = index;
}

export function showReplay({ replay, trials, rights }, news) {
  $("replay").hidden = !replay || !rights.controls;
  if (!replay) return;
  if ("trials" in news) {
    $("trials").replaceChildren(...trials.map(([at_s, name]) => new Option(name, at_s)));
    $("trials").shownIndex = null;
  }
  choose($("trials"), trials.findLastIndex(([at_s]) => at_s <= replay.at_s + 1e-3));
  choose($("speed"), [...$("speed").options].findIndex(({ value }) => Number(value) === replay.speed));
  setText($("play"), replay.playing ? "Pause" : "Play");
  setText($("place"), `${minutes(replay.at_s)}${(replay.at_s % 1).toFixed(3).slice(1, 4)} of ${minutes(replay.length_s)}`);
  $("scrub").max = replay.length_s;
  if (!scrubbing) $("scrub").value = replay.at_s;
}
