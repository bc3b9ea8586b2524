// Draw a state: the fields of srv/GetStatus.srv, and whether the cell answers.

import { $, counted, fill, make } from "./dom.js";
import { showFrame } from "./picture.js";

const PICTURES_IN_A_BIN = 120; // the latest

let last = null; // the last status that came
let outlined = { look: "", objects: new Map() }; // all that the picture shows, placed or not

export function render(state) {
  const alarm = alarmOf(state);
  $("alarm").textContent = alarm;
  $("alarm").hidden = !alarm;
  const status = state?.status;
  document.body.classList.toggle("stale", !status);
  if (status) {
    last = status;
    showCell(state);
    for (const show of [showProgress, showPicture, showTable, showBins, showGrouping, showHistory]) {
      show(status);
    }
    showControls();
  }
  showFrame(last?.look ?? "", Boolean(status) && !status.sorting);
  for (const each of document.querySelectorAll(".needs-cell")) each.disabled = !status;
  for (const each of document.querySelectorAll(".needs-idle")) each.disabled = !status || status.sorting;
}

// Set the controls to what the cell has, but for one that is being typed in or dragged.
export function showControls(including = null) {
  if (!last) return;
  const values = { ...last.settings, speed: last.speed, tool_speed: last.tool_speed };
  for (const control of document.querySelectorAll(".fields [name]")) {
    if (control === including) delete control.dataset.editing;
    if (!control.dataset.editing) control.value = values[control.name];
  }
  showSpeed();
}

export function showSpeed() {
  const share = document.querySelector("[name=speed]").value;
  $("speed-shown").textContent = `${Math.round(100 * share)}% of their limits`;
}

function alarmOf(state) {
  if (!state) return "The connection to the console is lost. A sort goes on without it. Trying again…";
  if (state.lost) return `The cell does not answer: ${state.lost}. Waiting for it…`;
  return state.trouble && `The cell is not whole: ${state.trouble}.`;
}

const binLabel = (bin, index) => (bin.name ? `${index} · ${bin.name}` : `bin ${index}`);

function showCell({ status, namespace, scenes }) {
  const kind = status.simulated ? "simulation" : "real cell";
  $("cell-name").textContent = namespace === "/" ? kind : `${kind} ${namespace}`;
  $("simulation").hidden = !status.simulated;
  fill($("scene"), ["", ...scenes], (name) => make("option", { value: name }, name || "the same scene"));
}

function showProgress({ sorting, outcome, message, placed, total }) {
  const word = sorting ? "working" : outcome || "ready";
  $("outcome").textContent = word;
  $("outcome").className = `tag ${word}`;
  $("message").textContent = message || "Nothing moves until you press Look or Sort.";
  $("count").textContent = total ? `${placed} of ${total} placed` : "";
  $("progress").value = total ? placed / total : 0;
}

function showPicture({ look, look_size: [width, height], objects, bins, hidden }) {
  $("hidden-part").hidden = !hidden;
  $("hidden-part").textContent = hidden;
  if (look !== outlined.look) outlined = { look, objects: new Map() };
  $("outlines").setAttribute("viewBox", `0 0 ${width || 1} ${height || 1}`);
  for (const each of objects) if (each.outline.length) outlined.objects.set(each.id, each);
  const lying = new Set(objects.filter(isLying).map((each) => each.id));
  const shapes = [...outlined.objects.values()].map((each) => ({
    ...each,
    colour: bins[each.bin]?.colour,
    taken: !lying.has(each.id),
  }));
  fill($("outlines"), shapes, ({ id, outline, colour, taken, assignable }) => {
    const [xs, ys] = [0, 1].map((axis) => outline.filter((_, index) => index % 2 === axis));
    const label = { x: (Math.min(...xs) + Math.max(...xs)) / 2, y: Math.min(...ys) - width / 160 };
    return make(
      "g",
      { colour, class: taken && "taken", "data-object": assignable && !taken && id },
      make("polygon", { points: outline.join(" ") }),
      taken ? "" : make("text", { ...label, "font-size": width / 60 }, `#${id}`),
    );
  });
}

const isLying = ({ state }) => state === "seen" || state === "left";

function showTable({ objects, bins, look, epoch }) {
  const lying = objects.filter(isLying);
  $("table-count").textContent = counted(lying.length, "object");
  $("how").hidden = !lying.length;
  const chips = lying.map(({ id, name, bin, assignable }) => ({
    id,
    name,
    assignable,
    look,
    colour: bins[bin]?.colour,
    where: bins[bin] ? `goes to ${binLabel(bins[bin], bin)}` : "has no bin",
    arrow: bins[bin] ? ` → ${bin}` : "",
  }));
  fill($("objects"), chips, ({ id, name, assignable, colour, where, arrow }) =>
    make(
      "button",
      {
        colour,
        id: `object-${id}`,
        class: "object",
        title: `#${id}, ${name}, ${where}`,
        disabled: !assignable,
        "data-object": assignable && id,
      },
      make("img", { src: `objects/${id}.jpg?${epoch}-${look}`, alt: name }),
      make("span", {}, `#${id}${arrow}`),
    ),
  );
  const reasons = new Map();
  for (const { id, reason } of objects) {
    if (reason) reasons.set(reason, [...(reasons.get(reason) ?? []), `#${id}`]);
  }
  fill($("reasons"), [...reasons], ([reason, ids]) => make("li", {}, `${ids.join(" ")}: ${reason}`));
}

function showBins({ bins, assignments, epoch }) {
  const cards = bins.map(({ name, colour }, index) => ({ name, colour, index }));
  fill($("bins"), cards, (bin) =>
    make(
      "div",
      { class: "bin", colour: bin.colour, "data-target": bin.index },
      make(
        "div",
        { class: "top" },
        make("span", { class: "tag" }, binLabel(bin, bin.index)),
        make("button", { class: "choose" }, "Put it here"),
      ),
      make("p", { class: "takes" }),
      make("div", { class: "objects" }),
      make("progress", { max: 1, "aria-label": "Fill" }),
      make("small"),
    ),
  );
  bins.forEach((bin, index) => {
    const [, takes, pictures, gauge, holds] = $("bins").children[index].children;
    takes.textContent = bin.assigned ? `Assigned: ${bin.group}` : bin.group || "Free";
    const latest = bin.ids.slice(-PICTURES_IN_A_BIN).map((id) => [id, epoch]);
    fill(pictures, latest, ([id]) =>
      make("img", { src: `objects/${id}.jpg?${epoch}`, alt: `#${id}`, title: `#${id}`, loading: "lazy" }),
    );
    gauge.value = bin.fill;
    holds.title = bin.contents;
    holds.textContent = bin.ids.length
      ? `Holds ${bin.ids.length} · ${Math.ceil(100 * bin.fill)}% full`
      : "Empty";
  });
  $("assigned").hidden = !assignments.length;
  fill($("assignments"), assignments, (words) => make("li", {}, words));
}

function showGrouping({ bins, explanation, notes }) {
  const counts = bins.map((_, index) => index + 1);
  fill(document.querySelector("[name=n_clusters]"), counts, (count) =>
    make("option", { value: count }, counted(count, "group")),
  );
  $("explanation").textContent = explanation && `Decided by ${explanation}.`;
  fill($("notes"), notes.slice(-4), (note) => make("li", {}, note));
}

function showHistory({ checks, runs }) {
  const failed = checks.filter((check) => !check.passed);
  $("checks-count").textContent = failed.length ? `${failed.length} failed` : `${checks.length} passed`;
  fill($("checks"), [...failed, ...checks.filter((check) => check.passed)], ({ name, passed, detail }) =>
    make("li", { class: !passed && "failed" }, make("b", {}, name), make("small", {}, detail)),
  );
  const ended = runs.filter((run) => run.outcome);
  fill($("runs"), ended.length ? ended : [null], (run) => {
    if (!run) return make("li", { class: "hint" }, "None yet.");
    const when = new Date(1000 * run.began).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const tag = make("span", { class: `tag ${run.outcome}` }, run.outcome);
    const link = make("a", { href: `runs/${run.id}`, target: "_blank" }, make("time", {}, when), tag);
    return make("li", {}, link, make("small", {}, run.message));
  });
}
