// The lists of videos and of events.

const ROW = 30; // pixels, as --row
const STATUS_WORDS = { hit: "hit", alarm: "false alarm", caught: "true event", missed: "miss" };

/** A list of any length, of which only the rows in view exist. */
class Rows {
  constructor(element, { cells, choose, empty }) {
    Object.assign(this, { element, cells, choose, empty, items: [], chosen: null });
    this.redraw = oncePerPaint(() => this.#draw());
    element.onscroll = this.redraw;
    new ResizeObserver(this.redraw).observe(element);
  }

  fill(items) {
    this.items = items;
    this.#draw();
  }

  /** Marks the item, and scrolls to it. */
  point(item) {
    if (item === this.chosen) return;
    const { element } = this;
    const top = this.items.indexOf(item) * ROW;
    this.chosen = item;
    if (top >= 0) {
      element.scrollTop = clamp(element.scrollTop, top + 2 * ROW - element.clientHeight, top - ROW);
    }
    this.redraw();
  }

  #draw() {
    const { element, items } = this;
    if (!items.length) return element.replaceChildren(h("p.hint", {}, this.empty));
    const count = Math.ceil(element.clientHeight / ROW) + 10;
    const first = clamp(Math.floor(element.scrollTop / ROW) - 5, 0, items.length - count);
    const rows = items.slice(first, first + count).map((item) => {
      const selector = `button.row.${item === this.chosen ? "chosen" : ""}`;
      return h(selector, { click: () => this.choose(item) }, this.cells(item));
    });
    const style = `height: ${items.length * ROW}px; padding-top: ${first * ROW}px`;
    element.replaceChildren(h("div", { style }, rows));
  }
}

function videoCells(video, counts) {
  const cell = (status, count, what) =>
    count ? h("span.count", { title: counted(count, ...what) }, mark(status), number(count)) : null;
  if (!video.judgedClasses) return [videoName(video), cell("found", counts.events, ["event"])];
  return [
    videoName(video),
    cell("alarm", counts.alarm, ["false alarm"]),
    cell("missed", counts.missed, ["miss", "misses"]),
    cell("hit", counts.hit, ["hit"]),
  ];
}

function listedVideos(report, counts) {
  const [words, order] = [byId("search").value.toLowerCase().split(/\s+/), byId("order").value];
  const weight = (video) => counts[video.index][order] ?? 0;
  return report.videos
    .filter((video) => words.every((word) => video.name.toLowerCase().includes(word)))
    .sort((a, b) => weight(b) - weight(a));
}

function eventCells(spot, report, view, clock) {
  const status = spot.status(view);
  const error = status === "hit" ? spot.position - spot.partner(view.tolerance).position : 0;
  const verdict = error
    ? `${Math.abs(error)} ${error > 0 ? "late" : "early"}`
    : STATUS_WORDS[status];
  return [
    mark(status),
    h("span.hint", { title: `Frame ${spot.frame}` }, clock.label(spot.frame)),
    named(report.classes[spot.label], spot.note ? h("span.hint", {}, ` ${spot.note}`) : null),
    verdict ? h(`span.${status}`, {}, verdict) : null,
    h("span.score", {}, spot.score?.toFixed(2) ?? ""),
  ];
}

/** What reaches the threshold, and what was missed. */
function listedEvents(opened, view) {
  const shown = ["alarm", "missed", ...(byId("mistakesOnly").checked ? [] : ["hit", "found"])];
  return opened.spots.filter((spot) => isChosen(spot, view) && shown.includes(spot.status(view)));
}
