// A roofline for each device: the cases that give both bytes and flops, under the card's two peaks.
function rooflinePoints(section, device, matches) {
  const [bytes, flops] = ["bytes_per_s", "flops_per_s"].map(role =>
    columnOf(section.columns, role),
  );
  if (!bytes || !flops) return [];
  return sequence(section.ids.length)
    .filter(
      row => section.devices[row] === device + 1 && bytes.values[row] > 0 && flops.values[row] > 0,
    )
    .filter(row => matches(section.ids[row]))
    .map(row => {
      const x = flops.values[row] / bytes.values[row];
      return {
        x,
        y: flops.values[row],
        tip: `${section.ids[row]}: ${flops.cells[row]}, ${short(x)} FLOP/B`,
      };
    });
}

function roofOf({ bytes_per_s: bandwidth, flops_per_s: compute }, xs) {
  const ridge = bandwidth && compute ? [compute / bandwidth] : [];
  const [from, to] = [least([...xs, ...ridge]) / 2, most([...xs, ...ridge]) * 2];
  const height = x => Math.min(bandwidth ? bandwidth * x : Infinity, compute || Infinity);
  const points = bandwidth || compute ? [from, ...ridge, to].map(x => ({ x, y: height(x) })) : [];
  const peaks = [
    bandwidth && FORMATS.bytes_per_s(bandwidth),
    compute && `${FORMATS.flops_per_s(compute)} FP32`,
  ];
  const colour = styleOf("--quiet"),
    label = `peak: ${peaks.filter(peak => peak).join(", ") || "unknown"}`;
  const look = { showLine: true, pointRadius: 0, borderColor: colour, backgroundColor: colour };
  return { from, to, dataset: series(label, points, 0, look) };
}

class Roofline {
  constructor(device) {
    this.device = device;
    this.figure = new Figure();
    const title = element("h2", {}, `Roofline: ${data.devices[device].name}`);
    this.node = element("section", { className: "roofline" }, title, this.figure.node);
  }

  filter(matches) {
    const datasets = data.sections
      .map(section => [section.title, rooflinePoints(section, this.device, matches)])
      .filter(([, points]) => points.length > 0)
      .map(([title, points], i) =>
        series(ellipsis(title, 60), points, i, { pointRadius: 3, borderWidth: 0 }),
      );
    this.node.hidden = datasets.length === 0;
    if (this.node.hidden) return;
    const points = datasets.flatMap(dataset => dataset.data);
    const roof = roofOf(
      data.devices[this.device],
      points.map(point => point.x),
    );
    const ys = [...points, ...roof.dataset.data].map(point => point.y);
    this.figure.draw({
      type: "scatter",
      height: 400,
      legend: datasets.length <= COLOURS.length,
      datasets: [...datasets, roof.dataset],
      caption: "Tensor cores can pass the FP32 roof, and work that fits in the cache the memory's.",
      scales: {
        x: axis("FLOP per byte", count, true, { min: roof.from, max: roof.to }),
        y: axis("compute", FORMATS.flops_per_s, true, {
          min: least(ys) / 1.5,
          max: most(ys) * 1.5,
        }),
      },
    });
  }
}
