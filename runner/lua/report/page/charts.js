// What all charts share: colours, axes, error bars and reference lines, on Chart.js.
const COLOURS = [
  "#2f7ed8",
  "#e8803a",
  "#2ca06c",
  "#d1495b",
  "#8e6bd0",
  "#1fa8b8",
  "#b8972a",
  "#d56bb0",
  "#7d8b99",
  "#8a5a3c",
  "#6fae2b",
  "#4453b8",
];
const styleOf = name => getComputedStyle(document.body).getPropertyValue(name).trim();

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = styleOf("--quiet");
Chart.defaults.borderColor = styleOf("--line");
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Object.assign(Chart.defaults.plugins.legend.labels, {
  usePointStyle: true,
  boxWidth: 7,
  boxHeight: 7,
});

function stroke(context, colour, segments, dash = []) {
  context.save();
  Object.assign(context, { strokeStyle: colour, lineWidth: 1.25 }).setLineDash(dash);
  context.beginPath();
  for (const [x1, y1, x2, y2] of segments) {
    context.moveTo(x1, y1);
    context.lineTo(x2, y2);
  }
  context.stroke();
  context.restore();
}

// Draws the interval of each point or bar that has `low` and `high`.
const intervals = {
  id: "intervals",
  afterDatasetDraw(chart, { index, meta }) {
    const across = chart.options.indexAxis === "y";
    const { data: points, borderColor } = chart.data.datasets[index];
    const scale = across ? meta.xScale : meta.yScale;
    const segments = points.flatMap((point, i) => {
      if (point.low === undefined || !meta.data[i]) return [];
      const [low, high] = [point.low, point.high].map(value => scale.getPixelForValue(value));
      const at = across ? meta.data[i].y : meta.data[i].x;
      const marks = [
        [at, low, at, high],
        [at - 4, low, at + 4, low],
        [at - 4, high, at + 4, high],
      ];
      return across ? marks.map(([a, b, c, d]) => [b, a, d, c]) : marks;
    });
    stroke(chart.ctx, across ? styleOf("--text") : borderColor, segments);
  },
};

// Draws each of `lines`, { axis, value, label }, across the chart.
const references = {
  id: "references",
  afterDatasetsDraw({ ctx, chartArea: area, scales }, _, { lines = [] }) {
    for (const { axis, value, label = "" } of lines) {
      const at = scales[axis].getPixelForValue(value),
        upright = axis === "x";
      const ends = upright ? [at, area.top, at, area.bottom] : [area.left, at, area.right, at];
      stroke(ctx, styleOf("--quiet"), [ends], [6, 4]);
      ctx.save();
      const textAlign = upright ? "right" : "left";
      Object.assign(ctx, { fillStyle: styleOf("--quiet"), textAlign, textBaseline: "bottom" });
      ctx.fillText(label, upright ? at : area.left + 6, (upright ? area.top : at) - 3);
      ctx.restore();
    }
  },
};

const suitsLog = (values, span) => least(values) > 0 && most(values) / least(values) >= span;

// Ticks at 1, 2 and 5, or at fewer of them over a wide range.
function logTicks(scale) {
  const decades = Math.log10(scale.max / scale.min),
    ticks = [];
  for (let power = Math.floor(Math.log10(scale.min)); 10 ** power <= scale.max; power++) {
    for (const step of decades > 3 ? [1] : [1, 2, 5]) ticks.push({ value: step * 10 ** power });
  }
  const inside = ticks.filter(({ value }) => value >= scale.min && value <= scale.max);
  if (inside.length > 1) scale.ticks = inside;
}

function axis(title, format, log, more = {}) {
  return {
    type: log ? "logarithmic" : "linear",
    title: { display: true, text: title },
    ticks: { callback: format, maxRotation: 0 },
    afterBuildTicks: log ? logTicks : undefined,
    ...more,
  };
}

const ellipsis = (text, length) => (text.length > length ? `…${text.slice(1 - length)}` : text);

// A place for one chart at a time, with a caption. Each point's `tip` is its tooltip.
class Figure {
  constructor() {
    this.canvas = element("canvas");
    this.canvas.setAttribute("role", "img");
    this.box = element("div", { className: "chart" }, this.canvas);
    this.caption = element("figcaption");
    this.node = element("figure", {}, this.box, this.caption);
  }

  clear() {
    Chart.getChart(this.canvas)?.destroy();
    this.node.hidden = true;
  }

  draw({ type, datasets, labels, scales, lines, legend, caption = "", height = 320, across }) {
    this.clear();
    this.node.hidden = false;
    this.box.style.height = `${height}px`;
    this.caption.textContent = caption;
    this.canvas.setAttribute("aria-label", `Chart of ${scales[across ? "x" : "y"].title.text}`);
    const tooltip = { callbacks: { title: () => "", label: item => item.raw.tip ?? "" } };
    const plugins = {
      legend: { display: !!legend, position: "bottom" },
      tooltip,
      references: { lines },
    };
    new Chart(this.canvas, {
      type,
      data: { datasets, labels },
      options: { scales, plugins, indexAxis: across ? "y" : "x", layout: { padding: { top: 18 } } },
      plugins: [intervals, references],
    });
  }
}

function series(label, points, i, more = {}) {
  const colour = COLOURS[i % COLOURS.length];
  return {
    label,
    data: points,
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 2,
    ...more,
  };
}
