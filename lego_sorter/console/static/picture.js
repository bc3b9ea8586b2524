// The camera's picture: live between sorts, and otherwise the look that the arm works from.

import { $ } from "./dom.js";

const PAUSE = 300; // milliseconds between two live frames

let state = { look: "", idle: false };

export function showFrame(look, idle) {
  const changed = look !== state.look || idle !== state.idle;
  state = { look, idle };
  if (changed) showLook();
}

function showLook() {
  show(state.look && `look.jpg?${state.look}`, "Last look");
}

function show(address, caption) {
  $("picture").hidden = $("caption").hidden = !address;
  $("no-picture").hidden = Boolean(address);
  $("caption").textContent = caption;
  if (address && address !== $("picture").getAttribute("src")) $("picture").src = address;
}

async function followCamera() {
  if (state.idle && !document.hidden) {
    const frame = Object.assign(new Image(), { src: `live.jpg?${performance.now()}` });
    const came = await frame.decode().then(() => true, () => false);
    if (came && state.idle) show(frame.src, "Live");
    else showLook();
  }
  setTimeout(followCamera, PAUSE);
}

followCamera();
