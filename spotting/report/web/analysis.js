// What the truth adds: the figures, the table of classes, the charts and the worst mistakes.

const PAUSE = 200; // milliseconds

class Analysis {
  constructor(report, view, act) {
    Object.assign(this, { report, view, act, outlines: {}, inView: true });
    const watcher = new IntersectionObserver((seen) => (this.inView = seen.at(-1).isIntersecting));
    watcher.observe(byId("analysis"));
    const unpredicted = report.scoring.unpredicted.reduce((a, b) => a + b);
    byId("caveat").hidden = !unpredicted;
    byId("caveat").textContent =
      `The misses include ${counted(unpredicted, "event")} of videos that have no predictions.`;
  }

  /** What is out of view waits for a pause, so that the slider stays light. */
  show(counts) {
    byId("figures").replaceChildren(...this.#figures(counts.all));
    clearTimeout(this.waiting);
    if (this.inView) this.#showDetails(counts);
    else this.waiting = setTimeout(() => this.#showDetails(counts), PAUSE);
  }

  #showDetails(counts) {
    const { report, view } = this;
    const put = (id, ...content) => byId(id).replaceChildren(...content);
    const widest = report.scoring.tolerances.at(-1);
    const errors = timingErrors(report, view, widest);
    const outlines = (this.outlines[view.tolerance] ??= curveOutlines(report, view.tolerance));
    put("classes", this.#classTable(counts.classes));
    put("curves", curveChart(report, view, outlines, counts.classes));
    put("timing", timingChart(errors, widest, view.tolerance));
    put("timingSummary", timingSummary(errors, widest));
    put("confusions", confusionTable(report.judged, confusions(report, view)));
    this.#gallery("misses", "truth", "missed");
    this.#gallery("falseAlarms", "found", "alarm");
  }

  #figures(all) {
    const { label } = this.view;
    const figure = (name, text, kind = "") =>
      h(`div.${kind}`, {}, h("dt", {}, name), h("dd", {}, text));
    return [
      ...this.report.scoring.figures.map(({ name, mean, classes }) =>
        label === null
          ? figure(name, percent(mean, 2))
          : figure(name.replace("mAP", "AP"), percent(classes[label], 2)),
      ),
      figure("Precision", percent(all.precision), "apart"),
      figure("Recall", percent(all.recall)),
      figure("F1", percent(all.f1)),
      figure("Hits", number(all.hit), "hit"),
      figure("False alarms", number(all.alarm), "alarm"),
      figure("Misses", number(all.missed), "missed"),
    ];
  }

  #classTable(counts) {
    const {
      judged,
      scoring: { figures },
    } = this.report;
    const titles = [
      "Class",
      "True events",
      ...figures.map(({ name }) => name.replace("mAP", "AP")),
    ];
    titles.push("Precision", "Recall", "F1", "Hits", "False alarms", "Misses");
    const share = (value, digits) =>
      h("td.share", { style: `--share: ${100 * (value || 0)}%` }, percent(value, digits));
    const rows = judged.map((name, label) => {
      const { truths, precision, recall, f1, hit, alarm, missed } = counts[label];
      const swatch = h("i.mark", { style: colourOf(label) });
      return h(
        `tr.${label === this.view.label ? "chosen" : ""}`,
        { click: () => this.act.toggleClass(label) },
        h("td", {}, h("button", {}, swatch, named(name))),
        h("td", {}, number(truths)),
        figures.map(({ classes }) => share(classes[label], 2)),
        [precision, recall, f1].map((value) => share(value)),
        [hit, alarm, missed].map((count) => h("td", {}, number(count))),
      );
    });
    const head = h(
      "tr",
      {},
      titles.map((title) => h("th", {}, title)),
    );
    return h("table", {}, h("thead", {}, head), h("tbody", {}, rows));
  }

  /** Those of the pictured mistakes that still are mistakes at the threshold. */
  #gallery(id, kind, status) {
    const { report, view } = this;
    const mistakes = report.scoring[id][view.tolerance]
      .map(({ video, row, frames }) => ({ spot: report.videos[video][kind][row], frames }))
      .filter(({ spot }) => spot.status(view) === status);
    const key = `${view.tolerance} ${mistakes.length}`;
    if (byId(id).dataset.key === key) return; // or the pictures would flicker under the slider
    byId(id).dataset.key = key;
    const cards = mistakes.map(({ spot, frames }) => this.#card(spot, frames, status));
    byId(id).replaceChildren(
      ...(cards.length ? cards : [h("p.hint", {}, "None at this threshold")]),
    );
  }

  #card(spot, frames, status) {
    const pictures = frames.flatMap((frame) => {
      const still = spot.video.stills.find((still) => still.frame === frame);
      const image = still && h("img", { src: stillAddress(still.block), alt: `Frame ${frame}` });
      return image ? [h("span", {}, image, h("small", {}, `${frame}`))] : [];
    });
    const score = (spot.isTrue ? spot.partner(this.view.tolerance) : spot)?.score;
    return h(
      "button.mistake",
      { click: () => this.act.visit(spot, { reveal: true }) },
      h(`div.pictures.${status}`, {}, pictures),
      h(
        "p",
        {},
        mark(status),
        h("b.name", {}, this.report.classes[spot.label]),
        score === undefined ? "not detected" : `scored ${score.toFixed(2)}`,
      ),
      h("p.hint", {}, videoName(spot.video), `frame ${spot.frame}`),
    );
  }
}
