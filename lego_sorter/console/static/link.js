// The link to the console's server: the state comes by a socket, and each click goes once.

const SILENCE = 2000; // milliseconds without a tick, after which the link counts as lost
const RETRY = 1000;

let tick = null;

// Calls onState with each new state, and with null while the link is lost.
export function connect(onState) {
  const address = new URL("feed", location.href);
  address.protocol = "ws:";
  const socket = new WebSocket(address);
  let watchdog = setTimeout(lose, SILENCE);

  function lose() {
    clearTimeout(watchdog);
    socket.onmessage = socket.onclose = null;
    socket.close();
    tick = null;
    onState(null);
    setTimeout(() => connect(onState), RETRY);
  }

  socket.onclose = lose;
  socket.onmessage = (event) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(lose, SILENCE);
    const message = JSON.parse(event.data);
    tick = message.tick;
    if (message.state) onState(message.state);
  };
}

// Resolves to {ok, text}. Nothing is queued or tried again, and the server refuses a late tick.
export async function send(command, fields = {}) {
  if (tick === null && command !== "stop") {
    return { ok: false, text: "there is no connection, so nothing was sent" };
  }
  try {
    const reply = await fetch(command, {
      method: "POST",
      priority: "high",
      referrerPolicy: "same-origin", // with none, a browser may send no Origin but "null"
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ tick, ...fields }),
      signal: AbortSignal.timeout(5000),
    });
    return { ok: reply.ok, text: await reply.text() };
  } catch {
    const remedy = command === "stop" ? "use the arm's emergency stop" : "it will not be sent again";
    return { ok: false, text: `the console did not answer; ${remedy}` };
  }
}
