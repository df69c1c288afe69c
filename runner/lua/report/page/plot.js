// A benchmark's chart: lines against a numeric parameter, or bars where it has none.
const MOST_BARS = 40,
  MOST_TICKS = 16,
  MOST_MARKED = 40;
const RATES = ["bytes_per_s", "flops_per_s", "items_per_s"];
const hasValue = (column, row) => column.values[row] !== false;
const distinct = (column, rows) => new Set(rows.map(row => column.cells[row])).size;

// Gives the scale for a parameter, and the place of a value on it. Values that grow by factors go on
// a log scale; where a zero among them forbids that, a few are spaced evenly.
function parameterAxis(title, values) {
  const xs = [...new Set(values)].sort((a, b) => a - b);
  const [first, last] = [xs[0], xs.at(-1)];
  const byFactors = xs[(xs.length - 1) >> 1] < 0.6 * first + 0.4 * last;
  const log = byFactors && suitsLog(xs, 8);
  const evenly = byFactors && !log && xs.length <= MOST_TICKS;
  const place = value => (evenly ? xs.indexOf(value) : value);
  const range = log
    ? { min: first / 1.15, max: last * 1.15 }
    : { min: place(first), max: place(last), offset: true };
  const scale = axis(title, at => sizeLabel(evenly ? xs[at] : at), log, range);
  if (xs.length <= MOST_TICKS) {
    scale.afterBuildTicks = built => (built.ticks = xs.map(value => ({ value: place(value) })));
  }
  return { scale, place };
}

class Plot {
  constructor(section) {
    const { columns } = (this.section = section),
      all = sequence(section.ids.length);
    this.keys = columns.filter(column => column.key && distinct(column, all) > 1);
    // A parameter that only some cases have would leave the others out, so it is not the first choice.
    const isWhole = column => all.every(row => hasValue(column, row));
    this.axes = this.keys
      .filter(column => column.role === "param" && column.values)
      .sort(
        (a, b) =>
          isWhole(b) - isWhole(a) ||
          distinct(b, all) - distinct(a, all) ||
          most(b.values) - most(a.values),
      );
    this.figures = ["time", ...RATES, "speedup", "metric"].flatMap(role =>
      columns.filter(
        column => column.role === role && column.values?.some(value => value !== false),
      ),
    );
    this.x = this.axes.find(isWhole);
    // Untimed cases are worth a chart only as a sweep.
    this.y = this.x || section.details.some(detail => detail) ? this.bestFigure() : undefined;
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
    const top = most([
      ...values,
      ...rows.map(row => Math.min(this.point(row).high ?? 0, 2 * this.y.values[row])),
    ]);
    const range = log
      ? { min: least(values) / 1.5, max: top * 1.5 }
      : { beginAtZero: true, suggestedMax: top * 1.03 };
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
    const { scale: x, place } = parameterAxis(
      this.x.title,
      rows.map(row => this.x.values[row]),
    );
    const datasets = shown.map(([label, members], i) => {
      const points = members.map(row => ({
        ...this.point(row),
        x: place(this.x.values[row]),
        y: this.y.values[row],
      }));
      const look = {
        showLine: true,
        pointRadius: members.length > MOST_MARKED ? 0 : 3,
        pointHitRadius: 6,
      };
      return series(
        ellipsis(label, 60),
        points.sort((a, b) => a.x - b.x),
        i,
        look,
      );
    });
    const lines = this.peaks(rows, "y");
    return {
      type: "scatter",
      datasets,
      lines,
      legend: shown.length > 1,
      height: rows.length > 12 ? 460 : 320,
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
