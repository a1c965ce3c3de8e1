// Hands each described chart to Plotly.

const TOUCH = matchMedia("(pointer: coarse)").matches;
const LINE = 14, NAMES_SHARE = 0.42;
// Labels were placed for a chart's own width, so it scrolls rather than shrink below this share.
const LEAST_SCALE = 0.78;

// Plotly reads tags, %{x} and $x$ in labels. As entities they stay text.
const literal = (lines) => lines.map((line) => line.replace(/[&<>$%]/g, (mark) => `&#${mark.charCodeAt(0)};`)).join("<br>");
const FONT = getComputedStyle(document.body).fontFamily;
const ruler = Object.assign(make("canvas", {}).getContext("2d"), { font: `11px ${FONT}` });

function wrapped(text, width) {
  const room = Math.max(4, Math.floor(([...text].length * width) / ruler.measureText(text).width) || 0);
  return text.match(new RegExp(`\\S.{0,${room - 1}}(?=\\s|$)|\\S{${room}}`, "gu")) ?? [""];
}

function whiskers(series, axis) {
  const reach = (end, sign) => series.points.map((p) => (p[`${axis}_span`] ? sign * (p[`${axis}_span`][end] - p[axis]) : null));
  const color = `rgba(${series.colour.match(/\w\w/g).map((hex) => parseInt(hex, 16))},0.45)`;
  return { array: reach(1, 1), arrayminus: reach(0, -1), symmetric: false, color, thickness: 1.3, width: 0 };
}

function trace(series) {
  const { points, colour: color, shape } = series;
  const common = { y: points.map((p) => p.y), hoverinfo: "none" };
  if (shape === "bars") {
    const lengths = points.map((p) => p.x_span[1] - p.x_span[0]);
    return { ...common, type: "bar", orientation: "h", x: lengths, base: points.map((p) => p.x_span[0]), width: 0.64, marker: { color, line: { color: "#fff", width: 0.6 } } };
  }
  const ring = shape === "front" || shape === "ringed";
  const hollow = shape === "hollow" || shape === "dashed";
  const size = ring ? 16 : shape === "curve" ? 5.5 : series.symbol === "star" ? 14 : 8.5;
  return {
    ...common,
    x: points.map((p) => p.x),
    mode: shape === "rule" ? "lines" : series.joined ? "lines+markers" : "markers",
    line: { color, width: ring ? 1 : 1.7, dash: ring || hollow ? "4px,3px" : "solid" },
    marker: { color: hollow ? "#fff" : color, symbol: ring ? "circle-open" : series.symbol, size, line: { color, width: ring ? 1 : 1.3 * hollow } },
    cliponaxis: !series.symbol.startsWith("arrow"),
    error_x: whiskers(series, "x"),
    error_y: whiskers(series, "y"),
  };
}

function axis(described, names) {
  const common = { range: [...described.span], gridcolor: "rgba(28,36,48,.1)", zeroline: false, type: "linear", ticklabelstandoff: 4, fixedrange: TOUCH };
  if (!names) return { ...common, nticks: 7 };
  return { ...common, fixedrange: true, automargin: true, tickvals: described.ticks.map(([at]) => at), ticktext: names.map(literal) };
}

function annotations(chart) {
  const { left, right, top, bottom } = chart.box;
  const value = ([low, high], share) => low + (high - low) * share;
  return chart.tags.map(([lines, [x, y], end, [textX, textY]]) => ({
    text: literal(lines),
    x: value(chart.x.span, (x - left) / (right - left)),
    y: value(chart.y.span, (bottom - y) / (bottom - top)),
    ...(end[0] === x && end[1] === y ? { showarrow: false, xshift: textX - x } : { ax: textX - x, ay: textY - y }),
    arrowhead: 0, arrowwidth: 0.8, arrowcolor: "#1c2430", standoff: 3, borderpad: 0, font: { color: "#1c2430", size: 11 },
  }));
}

// An element of the page wraps, and can be kept on the screen. It tells of all marks at one place.
function showTip(chart, { points: [found], event }) {
  const { x, y } = chart.series[found.curveNumber].points[found.pointNumber];
  const texts = new Set(chart.series.flatMap(({ points }) => points.filter((p) => p.x === x && p.y === y).map((p) => p.hover)));
  const tip = byId("tip"), page = document.documentElement;
  const said = [...texts].slice(0, 4).concat(texts.size > 4 ? [`and ${texts.size - 4} more`] : []);
  Object.assign(tip, { textContent: said.join("\n\n"), hidden: false });
  const kept = (wanted, size, room) => `${Math.max(4, Math.min(wanted, room - size - 4))}px`;
  tip.style.left = kept(event.clientX + 14, tip.offsetWidth, page.clientWidth);
  const below = event.clientY + 18 + tip.offsetHeight < innerHeight;
  tip.style.top = kept(below ? event.clientY + 18 : event.clientY - 14 - tip.offsetHeight, tip.offsetHeight, innerHeight);
}

const hideTip = () => { byId("tip").hidden = true; };

async function plot(target, chart) {
  const { box } = chart;
  const labelled = chart.tags.length && !chart.y.named;
  const width = Math.max(target.parentNode.clientWidth, labelled ? LEAST_SCALE * box.width : 0);
  const names = chart.y.named && chart.y.ticks.map(([, name]) => wrapped(name, NAMES_SHARE * width));
  const row = names && Math.max(20, LINE * Math.max(...names.map((lines) => lines.length)) + 4);
  const [[x0, x1], [y0, y1]] = chart.region ?? [[], []];
  const layout = {
    width,
    height: names ? 44 + row * names.length : Math.max(box.height + 12, 200),
    margin: { l: names ? 20 : box.left + 4, r: 14, t: 20, b: 22 },
    font: { family: FONT, size: 11, color: "#4d5766" },
    xaxis: axis(chart.x),
    yaxis: axis(chart.y, names),
    showlegend: false,
    barmode: "overlay",
    hovermode: "closest",
    dragmode: TOUCH ? false : "zoom",
    shapes: chart.region ? [{ type: "rect", x0, x1, y0, y1, layer: "below", fillcolor: "rgba(65,165,95,.2)", line: { width: 0 } }] : [],
    annotations: annotations(chart),
  };
  const tools = TOUCH ? { displayModeBar: false } : { modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]] };
  await Plotly.newPlot(target, chart.series.map(trace), layout, { displaylogo: false, showSendToCloud: false, ...tools });
  for (const name of ["plotly_hover", "plotly_click"]) target.on(name, (found) => showTip(chart, found));
  target.on("plotly_unhover", hideTip);
}

// `describe` gives the chart. It is drawn once `frame` is shown, and again when its width changes.
function keepPlotted(frame, describe) {
  const target = frame.appendChild(make("div", { className: "plot" }));
  let width = 0;
  const draw = async () => {
    width = frame.clientWidth;
    if (width) await plot(target, describe());
  };
  let waiting;
  new ResizeObserver(() => {
    clearTimeout(waiting);
    waiting = setTimeout(() => frame.clientWidth && frame.clientWidth !== width && draw(), 50);
  }).observe(frame);
  return draw;
}

async function plotFigures(charts, within) {
  for (const figure of within.querySelectorAll("figure[data-chart]")) {
    if (figure.matches(".live, details:not([open]) *")) continue;
    const frame = make("div", { className: "frame", tabIndex: 0, role: "group", ariaLabel: figure.firstElementChild.textContent });
    figure.querySelector(".drawing").after(frame);
    figure.classList.add("live");
    await keepPlotted(frame, () => charts[figure.dataset.chart])();
    await new Promise((resume) => setTimeout(resume));
  }
}

async function setUpCharts() {
  const charts = JSON.parse(await unpack("fairstab-charts"));
  document.body.append(make("div", { id: "tip", role: "tooltip", hidden: true }));
  for (const name of ["scroll", "pointerdown"]) addEventListener(name, hideTip, { capture: true, passive: true });
  for (const details of document.querySelectorAll("details")) details.ontoggle = () => plotFigures(charts, details);
  await plotFigures(charts, document);
}
