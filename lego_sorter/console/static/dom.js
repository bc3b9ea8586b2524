// Build the page from elements and text nodes, so that no name is ever taken for markup.

export const $ = (id) => document.getElementById(id);

const SHAPES = ["g", "polygon", "text"];

// `colour` is a bin's [r, g, b]. An attribute that is false or undefined is left out.
export function make(tag, { colour, ...attributes } = {}, ...children) {
  const element = SHAPES.includes(tag)
    ? document.createElementNS($("outlines").namespaceURI, tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, value);
  }
  if (colour) element.style.setProperty("--bin", `rgb(${colour})`);
  element.append(...children);
  return element;
}

// Show one child for each item. One whose item is unchanged stays, with its focus and its picture.
export function fill(parent, items, build) {
  const keys = items.map((item) => JSON.stringify(item));
  const had = new Map([...parent.children].map((child) => [child.shows, child]));
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  const children = items.map((item, index) => {
    const child = had.get(keys[index]) ?? Object.assign(build(item), { shows: keys[index] });
    had.delete(keys[index]);
    return child;
  });
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
  if (focused) $(focused)?.focus({ preventScroll: true });
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
