// Drawing the timeline: a ruler, a filmstrip, and a lane for each class.

const RULER = 22;
const STRIP = 44;
const TIME_STEPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800];
const STATUSES = ["caught", "found", "hit", "alarm", "missed"]; // mistakes are drawn last, on top

/** 1, 2 or 5 times a power of ten, and at least `least`. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least);
}

class Painter {
  constructor(canvas, classes, onStillLoaded) {
    Object.assign(this, { canvas, classes, onStillLoaded, marks: [] });
    this.context = canvas.getContext("2d");
    this.lane = clamp(Math.round(300 / classes), 32, 60);
  }

  open(opened) {
    this.opened = opened;
    this.times = opened.sampled.map((frame) => opened.clock.timeOf(frame));
    this.images = new Map();
    this.top = RULER + (opened.video.stills.length ? STRIP : 0);
    this.height = this.top + this.classes * this.lane;
  }

  xOf(time) {
    return (time - this.from) * this.scale;
  }

  timeAt(x) {
    return this.from + x / this.scale;
  }

  /** A score of 0 lies just above the lane's foot, where the true events stand. */
  yOf(label, score) {
    return this.top + (label + 1) * this.lane - 7 - score * (this.lane - 13);
  }

  labelAt(y) {
    return Math.floor((y - this.top) / this.lane);
  }

  paint(from, span, view) {
    const { canvas, context } = this;
    const [width, style] = [canvas.clientWidth, getComputedStyle(canvas)];
    Object.assign(this, { from, width, scale: width / span });
    this.colour = (name) => style.getPropertyValue(`--${name}`);
    canvas.width = width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    this.#ruler();
    this.#filmstrip();
    for (let label = 0; label < this.classes; label++) {
      context.globalAlpha = isChosen({ label }, view) ? 1 : 0.3;
      this.#lane(label, view.threshold);
    }
    this.#spots(view);
  }

  #ruler() {
    const { context, from, opened } = this;
    const least = 90 / this.scale;
    const step = opened.clock.timed
      ? (TIME_STEPS.find((seconds) => seconds >= least) ?? 3600 * roundStep(least / 3600))
      : roundStep(least);
    const digits = step < 0.1 ? 2 : Number(step < 1);
    context.font = "11px system-ui, sans-serif";
    for (let count = Math.ceil(from / step); this.xOf(count * step) < this.width; count++) {
      const [time, x] = [count * step, Math.round(this.xOf(count * step))];
      context.fillStyle = this.colour("line");
      context.fillRect(x, 5, 1, this.height);
      context.fillStyle = this.colour("faint");
      context.fillText(opened.clock.timed ? clockTime(time, digits) : number(time), x + 5, 15);
    }
  }

  /** Each tile shows a still from the stretch that it covers, if there is one. */
  #filmstrip() {
    const {
      video: { stills, aspect },
      clock,
    } = this.opened;
    if (!stills.length) return;
    const width = STRIP * aspect;
    const [span, timeOf] = [(width + 1) / this.scale, (still) => clock.timeOf(still.frame)];
    for (let tile = Math.floor(this.from / span); this.xOf(tile * span) < this.width; tile++) {
      const still = stills[nearest(stills, (tile + 0.5) * span, timeOf)];
      if (Math.floor(timeOf(still) / span) !== tile) continue;
      if (!this.images.has(still)) {
        this.images.set(
          still,
          h("img", { load: this.onStillLoaded, src: stillAddress(still.block) }),
        );
      }
      this.context.drawImage(this.images.get(still), this.xOf(tile * span), RULER, width, STRIP);
    }
  }

  #lane(label, threshold) {
    const { context, width } = this;
    context.fillStyle = this.colour("line");
    context.fillRect(0, this.top + label * this.lane, width, 1);
    context.fillStyle = context.strokeStyle = this.colour("accent");
    const [alpha, foot] = [context.globalAlpha, this.yOf(label, 0)];
    const points = this.#peaks(this.opened.curve(label));
    context.beginPath();
    context.lineJoin = "round";
    for (const [x, level] of points) context.lineTo(x, this.yOf(label, level / 255));
    context.stroke();
    context.lineTo(points.at(-1)[0], foot);
    context.lineTo(points[0][0], foot);
    context.globalAlpha = alpha * 0.16;
    context.fill();

    context.globalAlpha = alpha * 0.45;
    context.strokeStyle = this.colour("faint");
    const y = Math.round(this.yOf(label, threshold)) + 0.5;
    context.setLineDash([3, 4]);
    context.stroke(new Path2D(`M0 ${y}H${width}`));
    context.setLineDash([]);
  }

  /** [x, level] of the scores in view. Of several in one pixel the highest stays: no peak hides. */
  #peaks(curve) {
    const { times } = this;
    const last = Math.min(times.length, below(times, this.timeAt(this.width)) + 1);
    const points = [];
    for (let at = Math.max(0, below(times, this.from) - 1); at < last;) {
      const [x, edge] = [this.xOf(times[at]), times[at] + 1 / this.scale];
      let level = curve[at++];
      for (; at < last && times[at] < edge; at++) if (curve[at] > level) level = curve[at];
      points.push([x, level]);
    }
    return points;
  }

  #spots(view) {
    const {
      context,
      opened: { spots, clock },
    } = this;
    const edge = (x) => below(spots, this.timeAt(x), (spot) => clock.timeOf(spot.frame));
    const inView = spots.slice(edge(-5), edge(this.width + 5));
    const places = new Map(STATUSES.map((status) => [status, new Map()]));
    for (const spot of inView) {
      // Of the marks that would cover each other, the strongest is enough.
      const own = places.get(spot.status(view));
      if (!own) continue;
      const x = this.xOf(clock.timeOf(spot.frame));
      const place = Math.round(x / 4) * this.classes + spot.label;
      if (own.has(place) && !(spot.score > own.get(place).spot.score)) continue;
      own.set(place, { spot, x, y: this.yOf(spot.label, spot.score ?? 0) + (spot.isTrue ? 2 : 0) });
    }
    this.marks = [...places.values()].flatMap((own) => [...own.values()]);
    const size = this.marks.length > this.classes * 60 ? 2.5 : 4;
    for (const [status, own] of places) {
      const name = { caught: "ink", found: "accent" }[status] ?? status;
      context.fillStyle = context.strokeStyle = this.colour(name);
      context.lineWidth = size / 2;
      for (const { spot, x, y } of own.values()) {
        context.globalAlpha = isChosen(spot, view) ? 1 : 0.3;
        this.#shape(status, x, y, size);
      }
    }
  }

  #shape(status, x, y, size) {
    const { context } = this;
    const join = (...corners) =>
      corners.forEach(([u, v]) => context.lineTo(x + u * size, y + v * size));
    context.beginPath();
    if (status === "alarm") {
      join([-1, -1], [1, 1], [0, 0], [1, -1], [-1, 1]);
      return context.stroke();
    }
    if (status === "caught") join([0, -1], [1, 1], [-1, 1]);
    else if (status === "missed") join([0, -1.4], [1.4, 0], [0, 1.4], [-1.4, 0]);
    else context.arc(x, y, size, 0, 2 * Math.PI);
    context.fill();
  }
}
