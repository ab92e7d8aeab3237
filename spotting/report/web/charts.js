// Precision against recall, timing error, and confusions.

const CHART = { width: 400, height: 280, left: 46, right: 388, top: 10, bottom: 240 };

const chartX = (share) => CHART.left + share * (CHART.right - CHART.left);
const chartY = (share) => CHART.bottom - share * (CHART.bottom - CHART.top);

/** Each axis is a title, and ticks as [share, text]. */
function chart([xTitle, xTicks], [yTitle, yTicks], ...content) {
  const text = (x, y, anchor, words, more = {}) =>
    h("text", { x, y, "text-anchor": anchor, ...more }, words);
  return h(
    "svg",
    { viewBox: `0 0 ${CHART.width} ${CHART.height}`, role: "img" },
    yTicks.flatMap(([share, words]) => [
      h("path.grid", { d: `M${CHART.left} ${chartY(share)}H${CHART.right}` }),
      text(CHART.left - 6, chartY(share) + 4, "end", words),
    ]),
    xTicks.map(([share, words]) => text(chartX(share), CHART.bottom + 16, "middle", words)),
    text(chartX(0.5), CHART.height - 4, "middle", xTitle),
    text(-chartY(0.5), 10, "middle", yTitle, { transform: "rotate(-90)" }),
    ...content,
  );
}

/** The outline of each class's curve, without the points that are too close to see. */
function curveOutlines(report, tolerance) {
  return precisionRecall(report, tolerance).map((points) => {
    const places = points.map(([x, y]) => `${Math.round(chartX(x))} ${Math.round(chartY(y))}`);
    return places.length
      ? `M${places.filter((place, n) => place !== places[n - 1]).join("L")}`
      : "";
  });
}

function curveChart(report, view, outlines, counts) {
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => [share, percent(share, 0)]);
  const curves = outlines.map((d, label) => {
    const { recall, precision } = counts[label];
    return h(
      `g.${isChosen({ label }, view) ? "" : "dim"}`,
      { style: colourOf(label) },
      h("title", {}, report.classes[label]),
      h("path.curve", { d }),
      recall + precision >= 0
        ? h("circle.dot", { cx: chartX(recall), cy: chartY(precision), r: 4.5 })
        : null,
    );
  });
  return chart(["Recall, %", ticks], ["Precision, %", ticks], curves);
}

/** Hits that only a wider tolerance would allow are drawn pale. */
function timingChart(errors, widest, tolerance) {
  const counts = Array(2 * widest + 1).fill(0);
  for (const error of errors) counts[error + widest]++;
  const step = roundStep(Math.max(...counts) / 5);
  const steps = Math.max(1, Math.ceil(Math.max(...counts) / step));
  const middle = (bin) => (bin + 0.5) / counts.length;
  const width = (0.8 * (CHART.right - CHART.left)) / counts.length;
  const columns = counts.map((count, bin) => {
    const [x, y] = [chartX(middle(bin)) - width / 2, chartY(count / (step * steps))];
    return h(
      `rect.column.${Math.abs(bin - widest) > tolerance ? "outside" : ""}`,
      { x, y, width, height: CHART.bottom - y, rx: 2 },
      h("title", {}, `${signed(bin - widest)}: ${counted(count, "hit")}`),
    );
  });
  const xTicks = counts
    .map((_, bin) => [middle(bin), signed(bin - widest)])
    .filter((_, bin) => (bin - widest) % roundStep(counts.length / 13) === 0);
  const yTicks = Array.from({ length: steps + 1 }, (_, n) => [n / steps, number(n * step)]);
  return chart(["Sampled frames early (−) or late (+)", xTicks], ["Hits", yTicks], columns);
}

function timingSummary(errors, widest) {
  if (!errors.length) return `No hits within ±${widest}`;
  const exact = errors.filter((error) => !error).length / errors.length;
  const mean = Number((errors.reduce((a, b) => a + b) / errors.length).toFixed(2));
  const hits = counted(errors.length, "hit");
  return `${percent(exact, 0)}% of ${hits} within ±${widest} are exact. Mean error ${signed(mean)}`;
}

function confusionTable(classes, table) {
  const names = [...classes, "nothing"];
  const cell = (count, row, column) => {
    const nothing = classes.length;
    if (row === nothing && column === nothing) return h("td", {});
    const kind = row === column ? "hit" : column === nothing ? "missed" : "alarm";
    const peers = row === nothing ? table.map((cells) => cells[column]) : table[row];
    const share = count && 12 + (48 * count) / peers.reduce((a, b) => a + b);
    const title = `${names[row]}, predicted as ${names[column]}: ${number(count)}`;
    const attributes = { title, style: `--share: ${share}%` };
    return h(`td.${kind}`, attributes, h("span", {}, count ? number(count) : ""));
  };
  const heads = names.map((name) => h("th", {}, h("div.name", { title: name }, name)));
  const rows = table.map((cells, row) =>
    h(
      "tr",
      {},
      h("th.name", {}, names[row]),
      cells.map((count, n) => cell(count, row, n)),
    ),
  );
  const style = `--cell: ${clamp(220 / names.length, 28, 54)}px`;
  return h(
    "table",
    { style },
    h("thead", {}, h("tr", {}, h("th", {}), heads)),
    h("tbody", {}, rows),
  );
}
