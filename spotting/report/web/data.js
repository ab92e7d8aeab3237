// The report's data, as content.py lays it out in numbered blocks of Base64.

const blocks = document.querySelectorAll('script[type="text/plain"]');

const stillAddress = (block) => `data:image/jpeg;base64,${blocks[block].textContent}`;

function bytesOf(block) {
  const text = atob(blocks[block].textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

function unzipped(block) {
  const stream = new Blob([bytesOf(block)]).stream();
  return new Response(stream.pipeThrough(new DecompressionStream("gzip")));
}

function runningSum(steps) {
  let sum = 0;
  return Float64Array.from(steps, (step) => (sum += step));
}

/** How many of the rising `items` lie below `value`. */
function below(items, value, key = (item) => item) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (key(items[middle]) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The index of the one of the rising `items` that is closest to `value`, or -1 without any. */
function nearest(items, value, key = (item) => item) {
  const after = Math.min(below(items, value, key), items.length - 1);
  const earlier = after > 0 && value - key(items[after - 1]) <= key(items[after]) - value;
  return earlier ? after - 1 : after;
}

function clockTime(seconds, digits = 3) {
  const rounded = Number(seconds.toFixed(digits));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

/** Frame n is shown from `times[n]` until `times[n + 1]`. Without a rate, times count frames. */
class Clock {
  constructor({ steps, tick: [numerator, denominator], timed }) {
    this.times = runningSum(steps).map((ticks) => (ticks * numerator) / denominator);
    this.length = steps.length - 1;
    this.timed = timed;
  }

  timeOf(frame) {
    return this.times[clamp(frame, 0, this.length)];
  }

  middleOf(frame) {
    return (this.timeOf(frame) + this.timeOf(frame + 1)) / 2;
  }

  frameAt(time) {
    return clamp(below(this.times, time) - 1, 0, this.length - 1);
  }

  label(frame) {
    return this.timed && frame < this.length ? clockTime(this.timeOf(frame)) : `frame ${frame}`;
  }
}

/** A detection or, without a score, a true event. Its `position` counts sampled frames. */
class Spot {
  constructor(video, columns, row) {
    this.video = video;
    this.row = row;
    this.label = columns.labels[row];
    this.frame = columns.frames[row];
    this.position = columns.positions[row];
    this.score = columns.scores?.[row];
    this.note = columns.notes[row];
  }

  get isTrue() {
    return this.score === undefined;
  }

  /** The true event that it hits, or the detection that hits it, whatever the threshold. */
  partner(tolerance) {
    const { hits, hitBy, found, truth } = this.video;
    const row = (this.isTrue ? hitBy : hits)[tolerance][this.row];
    return row < 0 ? null : (this.isTrue ? found : truth)[row];
  }

  status({ threshold, tolerance }) {
    if (this.isTrue) return this.partner(tolerance)?.score >= threshold ? "caught" : "missed";
    if (this.score < threshold) return "weak";
    if (this.label >= this.video.judgedClasses) return "found";
    return this.partner(tolerance) ? "hit" : "alarm";
  }
}

class Video {
  constructor(data, index, judgedClasses) {
    const spots = (columns) => columns.labels.map((_, row) => new Spot(this, columns, row));
    this.index = index;
    this.name = data.name;
    this.aspect = data.aspect;
    this.detail = data.detail;
    this.stills = data.stills.map(([frame, block]) => ({ frame, block }));
    this.found = spots(data.found);
    this.truth = data.truth ? spots(data.truth) : [];
    this.truthInOrder = this.truth.toSorted((a, b) => a.position - b.position);
    this.judgedClasses = data.truth ? judgedClasses : 0;
    this.hits = data.truth?.hits ?? {};
    this.hitBy = {};
    for (const [tolerance, hits] of Object.entries(this.hits)) {
      const hitBy = (this.hitBy[tolerance] = new Int32Array(this.truth.length).fill(-1));
      hits.forEach((event, row) => event >= 0 && (hitBy[event] = row));
    }
  }

  /** All that it takes to show the video, which is too much to keep for every one. */
  async open() {
    const detail = await unzipped(this.detail).json();
    const levels = new Uint8Array(await unzipped(detail.curves).arrayBuffer());
    const sampled = runningSum(detail.sampled);
    return {
      ...detail,
      video: this,
      sampled,
      clock: new Clock(detail.clock),
      spots: [...this.truth, ...this.found].sort((a, b) => a.frame - b.frame),
      curve: (label) => levels.subarray(label * sampled.length, (label + 1) * sampled.length),
    };
  }
}

async function loadReport() {
  const data = await unzipped(blocks.length - 1).json();
  const judged = data.classes.slice(0, data.scoring?.unpredicted.length ?? 0);
  const videos = data.videos.map((video, index) => new Video(video, index, judged.length));
  // From the best down. As in scoring, ties keep the order of the videos.
  const ranked = videos.flatMap((video) => video.found).sort((a, b) => b.score - a.score);
  const totals = [...(data.scoring?.unpredicted ?? [])];
  for (const video of videos) for (const event of video.truth) totals[event.label]++;
  return { ...data, videos, judged, ranked, totals };
}
