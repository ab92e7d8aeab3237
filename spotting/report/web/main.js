// Joins the parts: the reader's choices, the keyboard, and the address that remembers the place.

const report = await loadReport();
const tolerances = report.scoring?.tolerances ?? [];
const view = { threshold: report.threshold, tolerance: tolerances.find(Boolean) ?? 0, label: null };
let counts, opened, opening;

const act = {
  seek: (frame) => player.show(frame),
  toggleClass: (label) => change({ label: label === view.label ? null : label }),
  async visit(spot, { reveal = false } = {}) {
    if (spot.video !== opened.video && !(await open(spot.video, spot.frame))) return;
    player.show(spot.frame);
    events.point(spot);
    timeline.closeIn();
    if (reveal) byId("player").scrollIntoView({ behavior: "smooth", block: "nearest" });
  },
};
const player = new Player(showFrame);
const timeline = new Timeline(report, view, act);
const analysis = report.scoring && new Analysis(report, view, act);
const videos = new Rows(byId("videos"), {
  cells: (video) => videoCells(video, counts.videos[video.index]),
  choose: (video) => open(video),
  empty: "No video has such a name",
});
const events = new Rows(byId("events"), {
  cells: (spot) => eventCells(spot, report, view, opened.clock),
  choose: act.visit,
  empty: "None at this threshold",
});

/** Whether it opened: another video may have been chosen in the meantime. */
async function open(video, frame = 0) {
  opening = video;
  videos.point(video);
  const detail = await video.open();
  if (opening !== video) return false;
  opened = detail;
  byId("name").replaceChildren(videoName(video));
  byId("events").scrollTop = 0;
  listEvents();
  nameTolerances();
  timeline.open(opened);
  player.open(opened, frame);
  return true;
}

function showFrame(frame) {
  byId("frame").value = frame;
  byId("time").value = opened.clock.timed ? opened.clock.label(frame) : "";
  timeline.show(frame);
  const here = events.items[below(events.items, frame, (spot) => spot.frame)];
  if (events.chosen?.frame !== frame || events.chosen.video !== opened.video) {
    events.point(here?.frame === frame ? here : null);
  }
  remember();
}

function listEvents() {
  events.fill(listedEvents(opened, view));
  const misses = events.items.filter((spot) => spot.isTrue).length;
  const missed = misses ? `, ${counted(misses, "miss", "misses")}` : "";
  byId("count").textContent = counted(events.items.length - misses, "event") + missed;
}

function listVideos() {
  videos.fill(listedVideos(report, counts.videos));
}

function nameTolerances() {
  const unit = opened.sampled.length < opened.stop - opened.start ? "sampled frame" : "frame";
  for (const option of byId("tolerance").options) {
    const frames = Number(option.value);
    const time = frames && opened.rate ? ` (${Number((frames / opened.rate).toFixed(2))} s)` : "";
    option.text = frames ? `±${counted(frames, unit)}${time}` : "Exact";
  }
}

function recount() {
  counts = tally(report, view);
  const sizes = [
    counted(report.videos.length, "video"),
    counted(report.classes.length, "class", "classes"),
    counted(counts.all.events, "event"),
  ];
  byId("summary").textContent = sizes.join(" · ");
  listVideos();
  if (opened) listEvents();
  analysis?.show(counts);
}

const recountSoon = oncePerPaint(recount);

function change(choices) {
  Object.assign(view, choices);
  byId("slider").value = view.threshold;
  if (byId("threshold").valueAsNumber !== view.threshold) byId("threshold").value = view.threshold;
  byId("tolerance").value = view.tolerance;
  byId("label").value = view.label ?? "";
  recountSoon();
  timeline.redraw();
  remember();
}

/** Events on one frame are visited in turn. */
function stepEvent(direction) {
  const { items, chosen } = events;
  const after = below(items, player.frame + (direction > 0), (spot) => spot.frame);
  const current = items.indexOf(chosen);
  const spot = items[current >= 0 ? current + direction : after - (direction < 0)];
  if (spot) act.visit(spot);
}

function stepVideo(direction) {
  const video = videos.items[videos.items.indexOf(opening) + direction];
  if (video) open(video);
}

let remembering;
function remember() {
  clearTimeout(remembering);
  if (!opened) return;
  remembering = setTimeout(() => {
    const { threshold, tolerance } = view;
    const place = { video: opened.video.name, frame: player.frame, threshold, tolerance };
    history.replaceState(null, "", `#${new URLSearchParams(place)}`);
  }, 300);
}

function recall() {
  const place = new URLSearchParams(location.hash.slice(1));
  const [frame, threshold, tolerance] = ["frame", "threshold", "tolerance"].map((key) =>
    parseFloat(place.get(key)),
  );
  change({
    threshold: threshold >= 0 && threshold <= 1 ? threshold : view.threshold,
    tolerance: tolerances.includes(tolerance) ? tolerance : view.tolerance,
  });
  recount();
  const video = report.videos.find(({ name }) => name === place.get("video")) ?? report.videos[0];
  return open(video, Math.round(frame) || 0);
}

const KEYS = {
  ArrowLeft: ({ shiftKey }) => (shiftKey ? player.leap(-1) : player.step(-1)),
  ArrowRight: ({ shiftKey }) => (shiftKey ? player.leap(1) : player.step(1)),
  " ": () => player.toggle(),
  p: () => stepEvent(-1),
  n: () => stepEvent(1),
  "[": () => stepVideo(-1),
  "]": () => stepVideo(1),
  "+": () => timeline.zoom(2),
  "=": () => timeline.zoom(2),
  "-": () => timeline.zoom(1 / 2),
  0: () => timeline.fit(),
};

function listen() {
  document.onkeydown = (event) => {
    const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
    const isShortcut = event.metaKey || event.ctrlKey !== event.altKey; // AltGr counts as both
    if (!action || isShortcut || event.target.matches("input, select")) return;
    event.preventDefault();
    action(event);
  };
  // A control that keeps the focus would keep the keys too. One reached by Tab may.
  let byPointer = false;
  document.onpointerdown = () => (byPointer = true);
  document.onkeyup = ({ key }) => (byPointer &&= key !== "Tab");
  document.onchange = ({ target }) => byPointer && target.blur();
  window.onhashchange = recall;

  byId("slider").oninput = byId("threshold").oninput = ({ target }) => {
    if (target.value && target.validity.valid) change({ threshold: target.valueAsNumber });
  };
  byId("tolerance").onchange = ({ target }) => change({ tolerance: Number(target.value) });
  byId("label").onchange = ({ target: { value } }) =>
    change({ label: value ? Number(value) : null });
  byId("frame").onchange = ({ target }) => player.show(Math.round(Number(target.value)));
  byId("search").oninput = byId("order").onchange = listVideos;
  byId("mistakesOnly").onchange = listEvents;
  byId("back").onclick = () => player.step(-1);
  byId("forward").onclick = () => player.step(1);
  byId("previous").onclick = () => stepEvent(-1);
  byId("next").onclick = () => stepEvent(1);
}

document.title = `${report.title} · spotting report`;
document.body.className = report.scoring ? "scored" : "";
byId("title").textContent = report.title;
byId("library").hidden = report.videos.length === 1;
byId("label").append(
  new Option("All", ""),
  ...report.classes.map((name, n) => new Option(name, n)),
);
byId("tolerance").append(...tolerances.map((tolerance) => new Option("", tolerance)));
await recall();
listen();
document.body.dataset.ready = "";
