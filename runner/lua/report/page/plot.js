// A benchmark's chart: lines against a numeric parameter, or bars where it has none.
const MOST_BARS = 40,
  MOST_TICKS = 16,
  MOST_MARKED = 40;
const RATES = ["bytes_per_s", "flops_per_s", "items_per_s"];
const hasValue = (column, row) => column.values[row] !== false;
const distinct = (column, rows) => new Set(rows.map(row => column.cells[row])).size;

class Plot {
  constructor(section) {
    const { columns } = (this.section = section),
      all = sequence(section.ids.length);
    this.keys = columns.filter(column => column.key && distinct(column, all) > 1);
    // A parameter that only some cases have would leave the others out, so it is not the first choice.
    const isWhole = column => all.every(row => hasValue(column, row));
    this.axes = this.keys
      .filter(column => column.role === "param" && column.values)
      .sort((a, b) => isWhole(b) - isWhole(a) || distinct(b, all) - distinct(a, all));
    this.figures = ["time", ...RATES, "speedup", "metric"].flatMap(role =>
      columns.filter(
        column => column.role === role && column.values?.some(value => value !== false),
      ),
    );
    this.x = this.axes.find(isWhole);
    this.y = this.bestFigure();
    this.figure = new Figure();
    this.node = element("div", { className: "plot" }, this.controls(), this.figure.node);
  }

  // The rate that comes nearest to its peak is the one that limits the work.
  bestFigure() {
    const rates = this.figures.filter(column => RATES.includes(column.role));
    const share = column => {
      const peak = most(data.devices.map(device => device[column.role] ?? 0));
      return peak > 0 ? most(column.values) / peak : 0;
    };
    const timed = this.section.details.filter(detail => detail).length;
    const whole = rates.filter(
      column => column.values.filter(value => value !== false).length === timed,
    );
    return whole.sort((a, b) => share(b) - share(a))[0] ?? this.figures[0];
  }

  controls() {
    const choose = (label, name, choices) =>
      choices.length > 1 &&
      selector(
        label,
        choices.map(column => column?.title ?? "each case"),
        choices.indexOf(this[name]),
        i => {
          this[name] = choices[i];
          this.show(this.rows);
        },
      );
    return element(
      "p",
      { className: "controls" },
      choose("Show", "y", this.figures),
      choose("against", "x", [...this.axes, undefined]),
    );
  }

  // A rate's interval is the time's, turned over.
  point(row) {
    const { role, values, cells } = this.y,
      value = values[row];
    const [time, low, high] = this.section.details[row] || [];
    const point = { value, tip: `${this.section.ids[row]}: ${cells[row]}` };
    if (role === "time") return { ...point, low, high };
    if (!RATES.includes(role) || !(low > 0)) return point;
    return { ...point, low: (value * time) / high, high: (value * time) / low };
  }

  // A transfer to the host has no share of the memory's peak, and is not drawn against it.
  peaks(rows, along) {
    const { role } = this.y,
      share = columnOf(this.section.columns, "peak");
    const bound = rows.filter(row => role !== "bytes_per_s" || (share && hasValue(share, row)));
    const devices = new Set(bound.map(row => data.devices[this.section.devices[row] - 1]));
    const peaks = groupBy(
      [...devices].filter(device => device?.[role]),
      device => device[role],
    );
    return [...peaks].map(([value, [{ name }]]) => ({
      axis: along,
      value,
      label: `${name}: ${role === "flops_per_s" ? "FP32 " : ""}peak ${FORMATS[role](value)}`,
    }));
  }

  valueAxis(rows, lines, mayBeLog) {
    const values = [...rows.map(row => this.y.values[row]), ...lines.map(line => line.value)];
    const log = mayBeLog && suitsLog(values, 50);
    const range = log
      ? { min: least(values) / 1.5, max: most(values) * 1.5 }
      : { beginAtZero: true, suggestedMax: most(values) * 1.03 };
    return axis(this.y.title, FORMATS[this.y.role] ?? count, log, range);
  }

  label(row, keys) {
    return keys
      .filter(key => key.cells[row] !== "")
      .map(key => `${key.title}=${key.cells[row]}`)
      .join(" ");
  }

  lines(allRows) {
    const others = this.keys.filter(key => key !== this.x);
    const groups = [...groupBy(allRows, row => this.label(row, others))];
    const shown = groups.slice(0, COLOURS.length),
      rows = shown.flatMap(([, members]) => members);
    const datasets = shown.map(([label, members], i) =>
      series(
        ellipsis(label, 60),
        members
          .map(row => ({ ...this.point(row), x: this.x.values[row], y: this.y.values[row] }))
          .sort((a, b) => a.x - b.x),
        i,
        { showLine: true, pointRadius: members.length > MOST_MARKED ? 0 : 3, pointHitRadius: 6 },
      ),
    );
    const xs = [...new Set(rows.map(row => this.x.values[row]))].sort((a, b) => a - b);
    // Sizes that grow by factors, not by steps, belong on a log scale.
    const log = suitsLog(xs, 8) && xs[xs.length >> 1] < 0.4 * xs.at(-1) + 0.6 * xs[0];
    const x = axis(this.x.title, sizeLabel, log, { min: xs[0], max: xs.at(-1), offset: !log });
    if (log) Object.assign(x, { min: xs[0] / 1.15, max: xs.at(-1) * 1.15 });
    if (xs.length <= MOST_TICKS)
      x.afterBuildTicks = scale => (scale.ticks = xs.map(value => ({ value })));
    const lines = this.peaks(rows, "y");
    return {
      type: "scatter",
      datasets,
      lines,
      legend: shown.length > 1,
      scales: { x, y: this.valueAxis(rows, lines, !RATES.includes(this.y.role) || !lines.length) },
      caption:
        shown.length < groups.length
          ? `The first ${shown.length} of ${groups.length} series. Filter to see others.`
          : "",
    };
  }

  bars(allRows) {
    const rows = allRows.slice(0, MOST_BARS),
      lines = this.peaks(rows, "x");
    const labels = rows.map(row => ellipsis(this.label(row, this.keys) || this.section.title, 48));
    const points = rows.map((row, i) => ({ ...this.point(row), x: this.y.values[row], y: i }));
    return {
      type: "bar",
      across: true,
      labels,
      lines,
      height: 90 + 24 * rows.length,
      datasets: [series(this.y.title, points, 0, { borderWidth: 0, maxBarThickness: 16 })],
      scales: {
        x: this.valueAxis(rows, lines, !lines.length),
        y: { grid: { display: false }, ticks: { autoSkip: false } },
      },
      caption:
        rows.length < allRows.length
          ? `The first ${rows.length} of ${allRows.length} cases. Filter to see others.`
          : "",
    };
  }

  show(rows) {
    this.rows = rows;
    const drawn = rows.filter(
      row => this.y && hasValue(this.y, row) && (!this.x || hasValue(this.x, row)),
    );
    if (drawn.length === 0) this.figure.clear();
    else this.figure.draw(this.x ? this.lines(drawn) : this.bars(drawn));
  }
}
