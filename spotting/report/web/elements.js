// Making elements. Strings become text nodes, so no name is ever read as markup.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const number = new Intl.NumberFormat("en").format;
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const signed = (value) => (value > 0 ? `+${value}` : `${value}`.replace("-", "−"));
const percent = (share, digits = 1) =>
  Number.isFinite(share) ? (100 * share).toFixed(digits) : "–";

/** `h("td.hit", {title}, ...children)`. Attributes whose value is a function are listeners. */
function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = ["svg", "g", "path", "line", "rect", "circle", "text", "title"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child !== null));
  return element;
}

const mark = (status) => h(`i.mark.${status}`, {});
const named = (name, ...more) => h("span.name", { title: name }, name, ...more);
/** Videos' names tend to begin alike, so it is their beginning that gives way. */
const videoName = ({ name }) => h("span.name.tail", { title: name }, h("bdi", {}, name));
const colourOf = (label) => `color: oklch(0.63 0.16 ${255 + 137.5 * label})`;

/** Calls `draw` once before the next paint, however often it is asked for. */
function oncePerPaint(draw) {
  let pending = false;
  return () => {
    if (pending) return;
    pending = true;
    requestAnimationFrame(() => {
      pending = false;
      draw();
    });
  };
}

/** Follows a press of the main button with `move(event)`, and ends it with `end(event)`. */
function follow(press, move, end = () => {}) {
  if (press.button) return;
  const [element, done] = [press.currentTarget, new AbortController()];
  element.setPointerCapture(press.pointerId);
  element.addEventListener("pointermove", move, { signal: done.signal });
  element.addEventListener("pointerup", end, { signal: done.signal });
  element.addEventListener("lostpointercapture", () => done.abort(), { signal: done.signal });
}
