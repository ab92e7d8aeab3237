// Counting, at the reader's threshold and tolerance. Who hits what was settled by the scorer.

const isChosen = (spot, view) => view.label === null || spot.label === view.label;

function kept({ ranked }, { threshold }) {
  return ranked.slice(
    0,
    below(ranked, true, (spot) => spot.score < threshold),
  );
}

class Counts {
  constructor(truths = 0) {
    Object.assign(this, { truths, hit: 0, alarm: 0, found: 0 });
  }

  get events() {
    return this.hit + this.alarm + this.found;
  }

  get missed() {
    return this.truths - this.hit;
  }

  get mistakes() {
    return this.missed + this.alarm;
  }

  get precision() {
    return this.hit / (this.hit + this.alarm);
  }

  get recall() {
    return this.hit / this.truths;
  }

  get f1() {
    return (2 * this.hit) / (this.hit + this.alarm + this.truths);
  }
}

/** Counts for every class; and, of the chosen class or all, for each video and in total. */
function tally(report, view) {
  const truths = report.totals[view.label] ?? 0;
  const all = new Counts(view.label === null ? report.totals.reduce((a, b) => a + b, 0) : truths);
  const classes = report.classes.map((_, label) => new Counts(report.totals[label]));
  const videos = report.videos.map(
    (video) => new Counts(video.truth.filter((event) => isChosen(event, view)).length),
  );
  for (const spot of kept(report, view)) {
    const status = spot.status(view);
    classes[spot.label][status]++;
    if (!isChosen(spot, view)) continue;
    videos[spot.video.index][status]++;
    all[status]++;
  }
  return { all, classes, videos };
}

/** For each class, [recall, precision] just before and at each hit. */
function precisionRecall(report, tolerance) {
  const curves = report.totals.map(() => ({ seen: 0, hits: 0, points: [] }));
  for (const spot of report.ranked) {
    if (spot.label >= spot.video.judgedClasses) continue;
    const [curve, total] = [curves[spot.label], report.totals[spot.label]];
    if (spot.partner(tolerance)) {
      curve.points.push([curve.hits / total, curve.seen ? curve.hits / curve.seen : 1]);
      curve.hits++;
      curve.points.push([curve.hits / total, curve.hits / (curve.seen + 1)]);
    }
    curve.seen++;
  }
  return curves.map(({ points, hits, seen }) =>
    hits ? [...points, [points.at(-1)[0], hits / seen]] : [],
  );
}

/** By how many sampled frames each hit is late, matched within `tolerance`. */
function timingErrors(report, view, tolerance) {
  return kept(report, view)
    .filter((spot) => spot.video.judgedClasses && isChosen(spot, view) && spot.partner(tolerance))
    .map((spot) => spot.position - spot.partner(tolerance).position);
}

/**
 * `[true class][predicted class]`, with one more row and column for nothing at all. From the best
 * down, a false alarm is put down to the closest free miss of another class within the tolerance.
 */
function confusions(report, view) {
  const nothing = report.judged.length;
  const table = Array.from({ length: nothing + 1 }, () => Array(nothing + 1).fill(0));
  const explained = new Set();
  for (const spot of kept(report, view)) {
    const status = spot.status(view);
    if (status === "hit") table[spot.label][spot.label]++;
    if (status !== "alarm") continue;
    const miss = missBeside(spot, view, explained);
    explained.add(miss);
    table[miss?.label ?? nothing][spot.label]++;
  }
  report.totals.forEach((total, label) => {
    table[label][nothing] = total - table[label].reduce((a, b) => a + b);
  });
  return table;
}

function missBeside(alarm, view, taken) {
  const events = alarm.video.truthInOrder;
  const edge = (position) => below(events, position, (event) => event.position);
  const distance = (event) => Math.abs(event.position - alarm.position);
  return events
    .slice(edge(alarm.position - view.tolerance), edge(alarm.position + view.tolerance + 1))
    .filter((e) => e.label !== alarm.label && !taken.has(e) && e.status(view) === "missed")
    .sort((a, b) => distance(a) - distance(b))[0];
}
