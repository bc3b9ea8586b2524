// Wire the page's controls to the cell.

import { listenForAssigning, showSelection } from "./assigning.js";
import { $ } from "./dom.js";
import { connect, send } from "./link.js";
import { render, showControls, showSpeed } from "./render.js";

const TOAST_TIME = 5000; // milliseconds

let fading;

async function command(name, fields) {
  const { ok, text } = await send(name, fields);
  Object.assign($("toast"), { textContent: text, className: ok ? "" : "refused", hidden: false });
  clearTimeout(fading);
  fading = setTimeout(() => ($("toast").hidden = true), ok ? TOAST_TIME : 2 * TOAST_TIME);
  return ok;
}

// As it is pressed, and not when it is let go. A click with no pointer comes from a key.
$("stop").onpointerdown = () => command("stop");
$("stop").onclick = (event) => event.detail === 0 && command("stop");
document.addEventListener("keydown", ({ key, repeat }) => {
  if (key !== "Escape" || repeat) return;
  $("confirm").hidden = true;
  command("stop");
});

$("look").onclick = () => command("look");
$("sort").onclick = () => command("sort");
$("clear").onclick = () => command("clear-assignments");
$("add").onclick = () => command("add", { scene: $("scene").value });

// Not a modal dialog, which would put Stop out of reach.
$("emptied").onclick = () => {
  $("confirm").hidden = false;
  $("not-emptied").focus();
};
$("not-emptied").onclick = () => ($("confirm").hidden = true);
$("really-emptied").onclick = () => {
  $("confirm").hidden = true;
  command("bins-emptied");
};

for (const [fields, name] of [["settings", "recluster"], ["speeds", "speed"]]) {
  $(fields).oninput = ({ target }) => {
    target.dataset.editing = "yes";
    showSpeed();
  };
  $(fields).onchange = async ({ target }) => {
    const value = "number" in target.dataset ? Number(target.value) : target.value;
    if (await command(name, { [target.name]: value })) delete target.dataset.editing;
    else showControls(target);
  };
}

listenForAssigning((id, bin) => command("assign", { ids: [id], bin }));
for (const each of document.querySelectorAll(".needs-cell, .needs-idle")) each.disabled = true;
connect((state) => {
  render(state);
  showSelection();
});
