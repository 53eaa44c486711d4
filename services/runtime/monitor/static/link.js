// The connection to the monitor's process. It comes back by itself after any break.

const RETRY_MS = 500;
const CONNECT_MS = 5000;
const SILENT_MS = 1500;

// Calls onFrame with the parts of the state that changed, and onLost after each failure.
// The next frame is asked for only after this one is painted, so none ever queues up.
export function follow(onFrame, onLost) {
  const socket = new WebSocket(new URL("stream", location.href).href.replace(/^http/, "ws"));
  const lost = () => {
    clearTimeout(silence);
    socket.onclose = socket.onmessage = socket.onopen = null;
    socket.close();
    onLost();
    setTimeout(() => follow(onFrame, onLost), RETRY_MS);
  };
  let silence = setTimeout(lost, CONNECT_MS);
  const ask = () => {
    if (!socket.onclose) return;
    socket.send("next");
    clearTimeout(silence);
    silence = setTimeout(lost, SILENT_MS); // A pulled cable closes no socket.
  };
  socket.onopen = ask;
  socket.onclose = lost;
  socket.onmessage = ({ data }) => {
    clearTimeout(silence);
    requestAnimationFrame(ask);
    onFrame(JSON.parse(data));
  };
}

// Whether a server answers, and does not know this page's token: it is another session's.
export async function isRefused() {
  const reply = await fetch("icon.svg", { signal: AbortSignal.timeout(RETRY_MS) }).catch(() => null);
  return reply?.status === 403;
}

// Throws an Error that says why, if the command was not taken.
export async function sendCommand(command) {
  const reply = await fetch("control", { method: "POST", body: JSON.stringify(command) });
  if (!reply.ok) throw new Error(await reply.text());
}
