// One problem of a search: the best time against the tries, and what each parameter did to it.
const MOST_VALUES = 32;

class Search {
  constructor(found, position) {
    this.found = found;
    this.plots = element("div", { className: "pair" });
    this.node = element(
      "section",
      { className: "search" },
      element("h2", {}, found.title),
      element("p", { className: found.seconds.some(time => time) ? "good" : "bad" }, found.verdict),
      ...found.lines.map(line => element("p", { className: "quiet" }, line)),
      this.plots,
    );
    if (position === 0) this.build();
    else whenNear(this.node, () => this.build());
  }

  add(className, chart) {
    const figure = new Figure();
    this.plots.append(element("div", { className }, figure.node));
    figure.draw(chart);
  }

  build() {
    if (this.found.seconds.some(time => time)) this.add("plot progress", this.progress());
    for (const effect of this.found.effects) this.add("plot effect", this.effect(effect));
  }

  progress() {
    const { seconds, labels } = this.found;
    const tries = sequence(seconds.length)
      .filter(i => seconds[i])
      .map(i => ({ x: i + 1, y: seconds[i], tip: `${labels[i]}: ${FORMATS.time(seconds[i])}` }));
    const records = [];
    for (const point of tries) if (!(point.y >= records.at(-1)?.y)) records.push(point);
    records.push({ ...records.at(-1), x: seconds.length });
    const times = tries.map(point => point.y);
    const range = { min: least(times) / 1.1, max: most(times) * 1.1 };
    return {
      type: "scatter",
      legend: true,
      datasets: [
        series("best so far", records, 1, { showLine: true, stepped: true, pointRadius: 0 }),
        series("each try", tries, 0, { pointRadius: 2, borderWidth: 0 }),
      ],
      scales: {
        x: axis("tries", count, false, { min: 0, max: seconds.length + 1 }),
        y: axis("time", FORMATS.time, suitsLog(times, 4), range),
      },
    };
  }

  effect({ name, values }) {
    const limit = values.map(value => value.seconds).sort((a, b) => a - b)[MOST_VALUES - 1];
    const shown = values.filter(value => !(value.seconds > limit));
    const points = shown.map(({ label, seconds }, y) => ({
      x: seconds,
      y,
      tip: `${name}=${label}: ${FORMATS.time(seconds)}`,
    }));
    return {
      type: "bar",
      across: true,
      labels: shown.map(value => ellipsis(value.label, 24)),
      height: 90 + 18 * shown.length,
      datasets: [series(name, points, 0, { borderWidth: 0, maxBarThickness: 12 })],
      scales: {
        x: axis(`best time with each ${name}`, FORMATS.time, false, { beginAtZero: true }),
        y: { grid: { display: false }, ticks: { autoSkip: false } },
      },
      caption: shown.length < values.length ? `The best ${shown.length} of ${values.length}.` : "",
    };
  }

  filter(matches) {
    this.node.hidden = !this.found.ids.some(matches);
  }
}
