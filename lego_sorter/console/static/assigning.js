// Give an object to a bin: by dragging it, by selecting it and a bin's button, or by a key.

import { $, make } from "./dom.js";

const DRAG_FROM = 6; // pixels
const EDGE = 60; // pixels from the window's top or bottom, within which a drag scrolls
const NEXT_DIGIT = 700; // milliseconds to wait for one, where there are over ten bins

let selected = null;

export function showSelection() {
  if (!document.querySelector(`[data-object="${selected}"]`)) selected = null;
  document.body.classList.toggle("choosing", selected !== null);
  for (const each of document.querySelectorAll("[data-object]")) {
    each.classList.toggle("selected", Number(each.dataset.object) === selected);
  }
}

// `assign` takes an id, and a bin's index or null to leave the object.
export function listenForAssigning(assign) {
  function give(id, target) {
    select(null);
    assign(id, target === "leave" ? null : Number(target));
  }

  document.addEventListener("click", ({ target }) => {
    const object = objectAt(target);
    if (object !== null) select(object === selected ? null : object);
    else if (target.matches(".choose")) give(selected, target.closest("[data-target]").dataset.target);
  });
  document.addEventListener("pointerdown", (event) => {
    if (objectAt(event.target) !== null && event.button === 0) drag(event, give);
  });

  let digits = "";
  let waiting;
  document.addEventListener("keydown", (event) => {
    const id = objectAt(event.target) ?? selected;
    const typing = event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey;
    if (id === null || typing || event.repeat) return;
    if (event.key.toLowerCase() === "l") give(id, "leave");
    if (!/^\d$/.test(event.key)) return;
    digits += event.key;
    clearTimeout(waiting);
    const mayGoOn = digits !== "0" && 10 * Number(digits) < $("bins").children.length;
    waiting = setTimeout(() => {
      give(id, digits);
      digits = "";
    }, mayGoOn ? NEXT_DIGIT : 0);
  });
}

function select(id) {
  selected = id;
  showSelection();
}

function objectAt(element) {
  const object = element.closest?.("[data-object]");
  return object ? Number(object.dataset.object) : null;
}

// With pointer events, which a finger has too.
function drag(start, give) {
  const id = objectAt(start.target);
  const home = start.target.closest("[data-target]");
  const following = new AbortController();
  let ghost = null;
  let over = null;
  let at = start;

  function follow(event = at) {
    at = event;
    if (!ghost && Math.hypot(at.clientX - start.clientX, at.clientY - start.clientY) < DRAG_FROM) return;
    ghost ??= document.body.appendChild(
      make("img", { class: "dragged", alt: "", src: $(`object-${id}`)?.firstChild.src }),
    );
    Object.assign(ghost.style, { left: `${at.clientX}px`, top: `${at.clientY}px` });
    over?.classList.remove("over");
    over = document.elementFromPoint(at.clientX, at.clientY)?.closest("[data-target]");
    if (over === home) over = null;
    over?.classList.add("over");
  }

  const scrolling = setInterval(() => {
    if (!ghost) return;
    if (at.clientY > innerHeight - EDGE) scrollBy(0, 12);
    if (at.clientY < document.querySelector("header").offsetHeight) scrollBy(0, -12);
    follow();
  }, 16);

  function end(event) {
    following.abort();
    clearInterval(scrolling);
    ghost?.remove();
    over?.classList.remove("over");
    if (over && event.type === "pointerup") give(id, over.dataset.target);
  }

  const options = { signal: following.signal };
  document.addEventListener("pointermove", follow, options);
  document.addEventListener("pointerup", end, options);
  document.addEventListener("pointercancel", end, options);
}
