// The connection to the monitor's process. It comes back by itself after any break.

const RETRY_MS = 500;
const SILENT_MS = 4000;

// Calls onFrame with the parts of the state that changed, and onLink as the link comes and goes.
// The next frame is asked for only after this one is painted, so none ever queues up.
export function follow(onFrame, onLink) {
  const socket = new WebSocket(new URL("stream", location.href).href.replace(/^http/, "ws"));
  let silence;
  const lost = () => {
    clearTimeout(silence);
    socket.onclose = socket.onmessage = socket.onopen = null;
    socket.close();
    onLink(false);
    setTimeout(() => follow(onFrame, onLink), RETRY_MS);
  };
  const ask = () => {
    if (!socket.onclose) return;
    socket.send("next");
    silence = setTimeout(lost, SILENT_MS); // A pulled cable closes no socket.
  };
  socket.onopen = ask;
  socket.onclose = lost;
  socket.onmessage = ({ data }) => {
    clearTimeout(silence);
    requestAnimationFrame(ask);
    onLink(true);
    onFrame(JSON.parse(data));
  };
}

// Throws an Error that says why, if the command was not taken.
export async function sendCommand(command) {
  const reply = await fetch("control", { method: "POST", body: JSON.stringify({ command }) });
  if (!reply.ok) throw new Error(await reply.text());
}
