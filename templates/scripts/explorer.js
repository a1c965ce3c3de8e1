// Any metric of any candidate, by group, above that candidate's own charts and tables.

const shown = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3, maximumFractionDigits: 0, roundingPriority: "morePrecision" }).replace("-", MINUS);

function judgedFigures(candidate) {
  return candidate.figures[candidate.judged_on].map(([attribute, group, rows, metric, value, low, high, , reason]) =>
    ({ attribute, group, rows, metric, value, low, high, reason }));
}

function explorerChart(figures, labels) {
  const ends = figures.flatMap((f) => [f.value, f.low, f.high]).filter((end) => end !== null);
  const [least, most] = ends.length ? [Math.min(...ends), Math.max(...ends)] : [0, 1];
  const pad = (most - least) * 0.07 || Math.abs(most) * 0.05 || 0.01;
  const span = [least - pad, most + pad];
  const points = figures.flatMap((f, y) => f.value === null ? [] : [{
    x: f.value, y, x_span: [f.low ?? span[0], f.high ?? span[1]],
    hover: `${labels[y]}\n${shown(f.value)} (${[f.low, f.high].map((end) => (end === null ? "no limit" : shown(end))).join(" to ")})`,
  }]);
  const marks = (symbol, points) => ({ colour: "#1c2430", symbol, shape: "dots", points });
  const arrows = ["left", "right"].map((way, end) =>
    marks(`arrow-${way}`, points.filter((p) => p.x_span[end] === span[end]).map(({ y, hover }) => ({ x: span[end], y, hover }))));
  return {
    x: { span },
    y: { named: true, span: [labels.length - 0.4, -0.6], ticks: labels.map((label, y) => [y, label]) },
    series: [marks("circle", points), ...arrows], tags: [], box: {},
  };
}

function setUpExplorer(result) {
  const [candidate, attribute, metric] = ["candidate", "attribute", "metric"].map((name) => byId(`choose-${name}`));
  const parts = [...document.querySelectorAll("details[data-candidate]")];
  const record = (name) => result.candidates.find((each) => each.name === name);
  const attributes = new Map(result.data.attributes.map((each) => [each.name, each]));
  const computed = new Set(parts.flatMap((part) => judgedFigures(record(part.dataset.candidate)).map((figure) => figure.metric)));
  candidate.append(...parts.map(({ dataset }) => new Option(dataset.candidate, dataset.candidate)));
  attribute.append(new Option("All attributes", ""), ...[...attributes.keys()].map((name) => new Option(name, name)));
  metric.append(...[...computed].map((name) => new Option(result.metrics[name].label, name)));
  metric.value = result.roles.rate;
  candidate.parentNode.hidden = parts.length < 2;
  attribute.parentNode.hidden = attributes.size < 2;

  const draw = keepPlotted(byId("explorer-chart"), () => {
    const wanted = ["overall", ...(attribute.value ? [attribute.value] : attributes.keys())];
    const figures = judgedFigures(record(candidate.value)).filter((f) =>
      f.rows === "all" && f.metric === metric.value && wanted.includes(f.attribute));
    const labels = figures.map((f) => (f.attribute === "overall" ? "Everyone"
      : `${f.attribute}: ${attributes.get(f.attribute).groups.find(({ name }) => name === f.group).label}`));
    const gaps = figures.flatMap((f, y) => (f.reason ? [`${labels[y]}: ${f.reason}.`] : []));
    const { base, meaning, parity } = result.metrics[metric.value];
    const lacking = record(candidate.value).not_computed[base];
    const about = parity && base !== metric.value ? [result.metrics[base].meaning, meaning] : [meaning];
    byId("explorer-note").textContent = lacking ? `Left out because ${lacking}.` : [...about, ...gaps].join(" ");
    return explorerChart(figures, labels);
  });

  const choose = (name) => {
    candidate.value = name;
    for (const part of parts) part.classList.toggle("leading", part.open = part.dataset.candidate === name);
    byId("explorer").scrollIntoView();
    draw();
  };
  metric.onchange = draw;
  candidate.onchange = () => choose(candidate.value);
  attribute.onchange = () => {
    for (const row of document.querySelectorAll("#subgroups tr[data-attribute]")) {
      row.classList.toggle("filtered", Boolean(attribute.value) && ![attribute.value, "overall"].includes(row.dataset.attribute));
    }
    draw();
  };
  for (const link of document.querySelectorAll("a[href^='#candidate-']")) {
    link.onclick = (event) => {
      event.preventDefault();
      choose(byId(link.hash.slice(1)).closest("details").dataset.candidate);
    };
  }
  addEventListener("beforeprint", () => { for (const part of parts) part.open ||= part.classList.contains("in-full"); });
  return draw();
}
