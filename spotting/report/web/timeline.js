// The zoomable timeline: which stretch is in view, and what the pointer does to it.

const FEWEST_FRAMES = 12; // in view
const CLOSE_LOOK = 250; // sampled frames in view around an event
const REACH = 7; // pixels within which the pointer is on a mark

class Timeline {
  /** `act` has `seek(frame)`, `visit(spot)` and `toggleClass(label)`. */
  constructor(report, view, act) {
    Object.assign(this, { report, view, act });
    this.plot = byId("plot");
    this.painter = new Painter(this.plot.firstChild, report.classes.length, () => this.redraw());
    this.redraw = oncePerPaint(() => this.#draw());
    this.readouts = report.classes.map(() => h("span.hint", {}));
    this.buttons = report.classes.map((name, label) =>
      h("button", { click: () => act.toggleClass(label) }, named(name), this.readouts[label]),
    );
    byId("lanes").style.setProperty("--lane", `${this.painter.lane}px`);
    byId("lanes").append(...this.buttons);
    this.#listen();
  }

  open(opened) {
    this.opened = opened;
    this.whole = [opened.start, opened.stop].map((frame) => opened.clock.timeOf(frame));
    this.painter.open(opened);
    this.plot.style.height = `${this.painter.height}px`;
    this.fit();
  }

  /** Moves the playhead, and keeps it in view. */
  show(frame) {
    const { clock, sampled, curve } = this.opened;
    this.time = clock.timeOf(frame);
    if (this.time < this.from || this.time >= this.from + this.span) {
      this.#look(this.time - this.span / 2, this.span);
    }
    const position = nearest(sampled, frame);
    this.readouts.forEach((readout, label) => {
      readout.textContent = (curve(label)[position] / 255).toFixed(2);
    });
    this.#placePlayhead();
  }

  fit() {
    this.#look(0, Infinity);
  }

  /** The moment `anchor` stays where it is. */
  zoom(factor, anchor = clamp(this.time, this.from, this.from + this.span)) {
    const span = this.#allowed(this.span / factor);
    this.#look(anchor - ((anchor - this.from) * span) / this.span, span);
  }

  /** Zooms in on the playhead if single scores are too close to tell apart. */
  closeIn() {
    const step = (this.whole[1] - this.whole[0]) / this.opened.sampled.length;
    if (this.span / step <= this.plot.clientWidth) return;
    this.#look(this.time - (CLOSE_LOOK * step) / 2, CLOSE_LOOK * step);
  }

  #allowed(span) {
    const [whole, { start, stop }] = [this.whole[1] - this.whole[0], this.opened];
    return clamp(span, whole * Math.min(1, FEWEST_FRAMES / (stop - start)), whole);
  }

  #look(from, span) {
    this.span = this.#allowed(span);
    this.from = clamp(from, this.whole[0], this.whole[1] - this.span);
    this.redraw();
  }

  #draw() {
    if (!this.opened) return;
    const whole = this.whole[1] - this.whole[0];
    this.painter.paint(this.from, this.span, this.view);
    this.buttons.forEach((button, n) => button.classList.toggle("chosen", n === this.view.label));
    Object.assign(byId("overview").firstChild.style, {
      left: `${(100 * (this.from - this.whole[0])) / whole}%`,
      width: `${(100 * this.span) / whole}%`,
    });
    this.#placePlayhead();
  }

  #placePlayhead() {
    byId("playhead").style.translate = `${this.painter.xOf(this.time)}px`;
  }

  /** The frame under the pointer, its class, and the closest mark within reach. */
  #under({ clientX, clientY }) {
    const { left, top } = this.plot.getBoundingClientRect();
    const [x, y, { painter }] = [clientX - left, clientY - top, this];
    const { clock, start, stop } = this.opened;
    const frame = clamp(nearest(clock.times, painter.timeAt(x)), start, stop - 1);
    const label = painter.labelAt(y);
    const [closest] = painter.marks
      .filter((mark) => mark.spot.label === label && Math.abs(mark.x - x) <= REACH)
      .sort((a, b) => Math.hypot(a.x - x, a.y - y) - Math.hypot(b.x - x, b.y - y));
    return { x, y, frame, label, spot: closest?.spot };
  }

  #listen() {
    const { plot } = this;
    new ResizeObserver(this.redraw).observe(plot);
    matchMedia("(prefers-color-scheme: dark)").onchange = this.redraw;
    byId("zoomIn").onclick = () => this.zoom(2);
    byId("zoomOut").onclick = () => this.zoom(1 / 2);
    byId("fit").onclick = () => this.fit();
    plot.addEventListener("wheel", (event) => this.#turn(event), { passive: false });
    plot.ondblclick = () => this.zoom(4);
    plot.onpointerdown = (press) => this.#drag(press);
    plot.onpointermove = (event) => this.#hover(event);
    plot.onpointerleave = () => (byId("tip").hidden = true);
    byId("overview").onpointerdown = (press) => {
      const { left, width } = press.currentTarget.getBoundingClientRect();
      const [first, last] = this.whole;
      const centre = ({ clientX }) =>
        this.#look(first + ((last - first) * (clientX - left)) / width - this.span / 2, this.span);
      centre(press);
      follow(press, centre);
    };
  }

  /** A plain turn of the wheel is left to scroll the page. A pinch comes with `ctrlKey`. */
  #turn(event) {
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey || event.metaKey) {
      const anchor = this.painter.timeAt(this.#under(event).x);
      this.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 80), anchor);
    } else if (sideways) {
      const pixels = event.deltaX || event.deltaY;
      this.#look(this.from + (pixels * this.span) / this.plot.clientWidth, this.span);
    } else return;
    event.preventDefault();
  }

  /** Dragging the lanes pans. Above them, or with nowhere to pan, it scrubs. */
  #drag(press) {
    const [{ label, spot, frame }, { from, span }] = [this.#under(press), this];
    const pans = label >= 0 && span < this.whole[1] - this.whole[0];
    let moved = false;
    const move = (event) => {
      const pixels = event.clientX - press.clientX;
      if (!(moved ||= Math.abs(pixels) > 3)) return;
      if (pans) this.#look(from - (pixels * span) / this.plot.clientWidth, span);
      else this.act.seek(this.#under(event).frame);
    };
    follow(press, move, () => moved || (spot ? this.act.visit(spot) : this.act.seek(frame)));
  }

  #hover(event) {
    const [{ x, y, frame, spot }, tip] = [this.#under(event), byId("tip")];
    const { clock } = this.opened;
    const what = spot && [this.report.classes[spot.label], spot.note, spot.score?.toFixed(2)];
    const when = [clock.label(spot?.frame ?? frame), `frame ${spot?.frame ?? frame}`];
    const parts = [
      ...(spot ? [...what, STATUS_WORDS[spot.status(this.view)]] : []),
      ...new Set(when),
    ];
    tip.textContent = parts.filter(Boolean).join(" · ");
    tip.hidden = false;
    tip.style.left = `${clamp(x + 12, 0, this.plot.clientWidth - tip.offsetWidth)}px`;
    tip.style.top = `${Math.max(0, y - 32)}px`;
    this.plot.style.cursor = spot ? "pointer" : "";
  }
}
