"use strict";
// Adds hover, zoom, sorting, choices and a download. The page is complete without it.
(async () => {
  const byId = (id) => document.getElementById(id);
  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const shown = (value) => value.toFixed(Math.abs(value) < 0.01 ? 4 : 3).replace("-", "\u2212");

  function unpack(id) {
    const text = atob(byId(id).content.textContent);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  }

  // Sorting

  function sortBy(heading) {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const keyed = [...body.rows].map((row) => {
      const text = row.cells[heading.cellIndex].textContent.trim();
      return { row, text, number: parseFloat(text.replace("\u2212", "-").replaceAll(",", "")) };
    });
    keyed.sort((a, b) =>
      isNaN(a.number) - isNaN(b.number) ||
      sign * (a.number - b.number || a.text.localeCompare(b.text, "en", { numeric: true })));
    body.append(...keyed.map((each) => each.row));
  }

  for (const heading of document.querySelectorAll("table:not(.criteria) thead th")) {
    if (heading.closest("table").tBodies[0].rows.length < 2) continue;
    heading.append(make("button", { type: "button", title: "Sort", onclick: () => sortBy(heading) }, ...heading.childNodes));
  }

  const resultText = await unpack("fairstab-results");
  const result = JSON.parse(resultText);
  const candidates = new Map(result.candidates.map((candidate) => [candidate.name, candidate]));
  const named = ([attribute, group, rows, metric, value, low, high, , reason]) =>
    ({ attribute, group, rows, metric, value, low, high, reason });
  const judged = (name) => candidates.get(name).figures[candidates.get(name).judged_on].map(named);
  const groupLabel = ({ attribute, group }) =>
    result.data.attributes.find(({ name }) => name === attribute).groups.find(({ name }) => name === group).label;

  // Download

  byId("download-json")?.addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob([resultText], { type: "application/json" }));
    make("a", { href, download: "results.json" }).click();
  });

  // What if

  function setUpWhatIf() {
    const { criteria, ranking } = result.selection;
    const thresholds = [];
    const update = () => {
      const passing = ranking.filter((standing) =>
        !candidates.get(standing.candidate).constant && !candidates.get(standing.candidate).leaks.length &&
        thresholds.every(({ at, side, box }) => {
          const { status, value_span: span } = standing.assessments[at];
          if (status === "set aside") return true;
          const limit = box.valueAsNumber;
          return span && (isNaN(limit) || (side === "min" ? span[0] >= limit : span[1] <= limit));
        }));
      byId("what-if-count").textContent =
        `${passing.length} of ${ranking.length} would pass by their estimates${passing.length ? ":" : "."}`;
      byId("what-if-passing").replaceChildren(...passing.map((standing) => make("li", {}, standing.candidate)));
    };
    criteria.forEach((criterion, at) => {
      const spans = ranking.flatMap((standing) => standing.assessments[at].value_span ?? []);
      for (const side of ["min", "max"].filter((key) => criterion[key] !== null)) {
        const label = `${criterion.id} ${criterion.label}: ${side}imum`;
        const recorded = criterion[side];
        const reach = { min: Math.floor(Math.min(recorded, ...spans) * 100 - 2) / 100, max: Math.ceil(Math.max(recorded, ...spans) * 100 + 2) / 100 };
        const slider = make("input", { type: "range", ariaLabel: `${label}, slider`, ...reach, step: 0.001, value: recorded });
        const box = make("input", { type: "number", ariaLabel: label, step: "any", value: recorded });
        slider.oninput = () => { box.value = slider.value; update(); };
        box.oninput = () => { slider.value = box.value; update(); };
        byId("thresholds").append(make("div", { className: "threshold" }, make("span", {}, label), slider, box));
        thresholds.push({ at, side, box, slider, recorded });
      }
    });
    byId("what-if-reset").onclick = () => {
      for (const { box, slider, recorded } of thresholds) box.value = slider.value = recorded;
      update();
    };
    update();
  }

  // Charts

  // Plotly reads tags, %{x} and $x$ in labels. As entities they stay text.
  const literal = (text) => text.replace(/[&<>$%]/g, (mark) => `&#${mark.charCodeAt(0)};`).replaceAll("\n", "<br>");

  function whiskers(series, axis) {
    const reach = (end, sign) => series.points.map((p) => (p[`${axis}_span`] ? sign * (p[`${axis}_span`][end] - p[axis]) : null));
    const color = `rgba(${series.colour.match(/\w\w/g).map((hex) => parseInt(hex, 16))},0.45)`;
    return { array: reach(1, 1), arrayminus: reach(0, -1), symmetric: false, color, thickness: 1.3, width: 0 };
  }

  function trace(series) {
    const { points, colour: color, shape } = series;
    const common = { y: points.map((p) => p.y), hovertext: points.map((p) => literal(p.hover)), hoverinfo: "text" };
    if (shape === "bars") {
      const lengths = points.map((p) => p.x_span[1] - p.x_span[0]);
      return { ...common, type: "bar", orientation: "h", x: lengths, base: points.map((p) => p.x_span[0]), width: 0.64, marker: { color, line: { color: "#fff", width: 0.6 } } };
    }
    const open = ["front", "ringed", "dashed"].includes(shape);
    return {
      ...common,
      x: points.map((p) => p.x),
      mode: shape === "dots" || shape === "ringed" ? "markers" : shape === "rule" ? "lines" : "lines+markers",
      line: { color, width: shape === "front" ? 1 : 1.7, dash: open ? "4px,3px" : "solid" },
      marker: { color, symbol: (shape === "ringed" ? "circle" : series.symbol) + (open ? "-open" : ""), size: { front: 17, ringed: 15, curve: 5.5 }[shape] ?? 8.5 },
      error_x: whiskers(series, "x"),
      error_y: whiskers(series, "y"),
    };
  }

  function axis(described) {
    const common = { range: described.span && [...described.span], gridcolor: "rgba(28,36,48,.1)", zeroline: false, automargin: true, type: "linear", ticklabelstandoff: 4 };
    if (!described.named) return { ...common, nticks: 7 };
    return { ...common, fixedrange: true, tickvals: described.ticks.map((t) => t[0]), ticktext: described.ticks.map((t) => literal(t[1])) };
  }

  function plot(target, chart) {
    const [[x0, x1], [y0, y1]] = chart.region ?? [[], []];
    const layout = {
      height: chart.height + 16,
      margin: { l: 44, r: 14, t: 24, b: 24 },
      font: { family: getComputedStyle(document.body).fontFamily, size: 11.5, color: "#4d5766" },
      xaxis: axis(chart.x),
      yaxis: axis(chart.y),
      showlegend: false,
      barmode: "overlay",
      hovermode: "closest",
      hoverlabel: { bgcolor: "#fff", font: { color: "#1c2430" }, align: "left" },
      shapes: chart.region ? [{ type: "rect", x0, x1, y0, y1, layer: "below", fillcolor: "rgba(90,170,120,.16)", line: { color: "#8fc2a3", width: 1 } }] : [],
      annotations: chart.tags.map(([text, x, y, dx, dy]) =>
        ({ text: literal(text), x, y, showarrow: false, xanchor: "left", xshift: dx - 2, yshift: -dy, font: { color: "#1c2430" } })),
    };
    const config = { responsive: true, displaylogo: false, showSendToCloud: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]] };
    return Plotly.react(target, chart.series.map(trace), layout, config);
  }

  function setUpExplorer() {
    const [candidate, attribute, metric] = ["candidate", "attribute", "metric"].map((name) => byId(`choose-${name}`));
    const names = result.selection.ranking.map((standing) => standing.candidate);
    const computed = new Set(names.flatMap((name) => judged(name).map((figure) => figure.metric)));
    candidate.append(...names.map((name) => new Option(name, name)));
    attribute.append(new Option("All attributes", ""), ...result.data.attributes.map(({ name }) => new Option(name, name)));
    metric.append(...[...computed].map((name) => new Option(result.metrics[name].label, name)));
    metric.value = result.roles.rate;
    const draw = () => {
      const pooled = ["overall", ...(attribute.value ? [attribute.value] : result.data.attributes.map(({ name }) => name))];
      const figures = judged(candidate.value).filter((f) =>
        f.rows === "all" && f.metric === metric.value && pooled.includes(f.attribute));
      const labels = figures.map((f) => (f.attribute === "overall" ? "Everyone" : `${f.attribute}: ${groupLabel(f)}`));
      const points = figures.flatMap((f, y) => f.value === null ? [] : [{
        x: f.value, y, x_span: [f.low ?? f.value, f.high ?? f.value],
        hover: `${labels[y]}\n${shown(f.value)} (${[f.low, f.high].map((end) => (end === null ? "no limit" : shown(end))).join(" to ")})`,
      }]);
      const gaps = figures.flatMap((f, y) => (f.reason ? [`${labels[y]}: ${f.reason}.`] : []));
      const { base, meaning, parity } = result.metrics[metric.value];
      const lacking = candidates.get(candidate.value).not_computed[base];
      const about = parity && base !== metric.value ? [result.metrics[base].meaning, meaning] : [meaning];
      byId("explorer-note").textContent = lacking ? `Left out because ${lacking}.` : [...about, ...gaps].join(" ");
      const ticks = labels.map((label, y) => [y, label.length > 80 ? `${[...label].slice(0, 39).join("")}…${[...label].slice(-40).join("")}` : label]);
      return plot(byId("explorer-chart"), {
        x: {}, y: { named: true, span: [labels.length - 0.4, -0.6], ticks }, tags: [], height: 44 + 22 * labels.length,
        series: [{ colour: "#1c2430", symbol: "circle", shape: "dots", points }],
      });
    };
    metric.onchange = draw;
    candidate.onchange = () => {
      for (const details of document.querySelectorAll("details[data-candidate]")) details.open = details.dataset.candidate === candidate.value;
      draw();
    };
    attribute.onchange = () => {
      for (const row of document.querySelectorAll("#subgroups tr[data-attribute]")) {
        row.classList.toggle("filtered", Boolean(attribute.value) && ![attribute.value, "overall"].includes(row.dataset.attribute));
      }
      draw();
    };
    return draw();
  }

  for (const control of document.querySelectorAll(".control")) control.hidden = false;
  if (byId("what-if")) setUpWhatIf();
  document.head.append(make("script", { textContent: await unpack("fairstab-plotly") }));
  if (byId("explorer")) await setUpExplorer();
  const charts = JSON.parse(await unpack("fairstab-charts"));
  for (const figure of document.querySelectorAll("figure[data-chart]")) {
    const target = make("div", { className: "plot" });
    figure.querySelector(".drawing").after(target);
    await plot(target, charts[figure.dataset.chart]);
    figure.classList.add("live");
    await new Promise((resume) => setTimeout(resume));
  }
  document.documentElement.dataset.ready = "true";
})();
