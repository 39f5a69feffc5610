"use strict";

// Draws the charts that reports/writers/chart_data.cpp describes.
const descriptions = JSON.parse(document.getElementById("charts").textContent);
const shapes = ["circle", "rect", "triangle", "rectRot"];
const dashes = [[], [8, 3], [2, 2]];
const variable = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

const toneColour = ({ tone }) => ({ good: variable("--good"), bad: variable("--rule") })[tone] ?? variable("--accent");

function dataset(line, index, lines) {
  const palette = variable("--series").split(" ");
  const colour = line.stroke === "dashed" ? variable("--ink") : palette[index % palette.length];
  const isArea = line.stroke === "area";
  const areaBelow = lines.slice(0, index).map(({ stroke }) => stroke).lastIndexOf("area");
  const isSparse = line.stroke === "line" && line.points.length <= 30;
  return {
    type: line.stroke === "bars" ? "bar" : "line",
    label: line.name,
    data: line.points,
    order: isArea || line.stroke === "bars" ? 2 : line.stroke === "dashed" ? 0 : 1,
    stack: isArea ? "areas" : `line ${index}`,
    fill: isArea && (areaBelow < 0 ? "origin" : areaBelow),
    showLine: line.stroke !== "dots",
    borderColor: colour,
    backgroundColor: isArea ? `${colour}b0` : line.points[0]?.tone ? line.points.map(toneColour) : colour,
    borderWidth: isArea || line.stroke === "bars" ? 0 : line.stroke === "dashed" ? 1.25 : 2,
    borderDash: line.stroke === "dashed" ? [5, 4] : dashes[Math.floor(index / palette.length) % dashes.length],
    borderJoinStyle: "round",
    pointStyle: line.stroke === "dashed" ? "line" : isArea || line.stroke === "bars" ? "rect" : shapes[index % shapes.length],
    pointRadius: line.stroke === "dots" ? 4 : isSparse ? 2.5 : 0,
    maxBarThickness: 56,
    clip: 6,
  };
}

function axis(description) {
  const texts = new Map(description.ticks.map((tick) => [tick.value, tick.text]));
  return {
    type: description.logarithmic ? "logarithmic" : "linear",
    min: description.min,
    max: description.max,
    title: { display: description.label !== "", text: description.label },
    grid: { drawBorder: false, tickLength: 6 },
    border: { display: false }, // Chart.js 4's name for drawBorder.
    afterBuildTicks: (scale) => (scale.ticks = description.ticks.map(({ value }) => ({ value }))),
    ticks: { callback: (value) => texts.get(value), maxRotation: 0, autoSkipPadding: 8 },
  };
}

// At most two short lines; the tooltip has the whole name.
function labelLines(name) {
  const lines = name.match(/.{1,22}(?=\s|$)|.{22}/gu) ?? [""];
  return lines.length > 2 ? [`${lines[0]}…`, [...name].slice(-22).join("")] : lines;
}

function categoryAxis(description, across) {
  return {
    type: "category",
    labels: description.categories.map(labelLines),
    title: { display: !across && description.x.label !== "", text: description.x.label },
    grid: { display: false },
    ticks: { autoSkip: !across, maxRotation: 0, font: { size: 11 } },
  };
}

// A band behind a line, and whiskers on a bar or a dot.
function drawIntervals(chart, across) {
  const { ctx } = chart;
  const pixel = (value) => chart.scales[across ? "x" : "y"].getPixelForValue(value);
  chart.data.datasets.forEach((set, index) => {
    if (!chart.isDatasetVisible(index)) return;
    const spans = chart.getDatasetMeta(index).data.flatMap(({ x, y }, at) => {
      const { low, high } = set.data[at];
      return low === undefined ? [] : [{ x, y, low: pixel(low), high: pixel(high) }];
    });
    ctx.save();
    ctx.beginPath();
    if (set.type === "line" && set.showLine) {
      spans.forEach(({ x, high }) => ctx.lineTo(x, high));
      spans.reverse().forEach(({ x, low }) => ctx.lineTo(x, low));
      ctx.fillStyle = `${set.borderColor}30`;
    } else {
      spans.forEach(({ x, y, low, high }) =>
        across ? ctx.rect(low, y - 1, high - low, 2) : ctx.rect(x - 1, low, 2, high - low),
      );
      ctx.fillStyle = variable("--ink");
    }
    ctx.fill();
    ctx.restore();
  });
}

// What a label must keep clear of: every dot, and points along every line.
function obstaclesIn(chart) {
  return chart.data.datasets.flatMap((set, index) =>
    chart.getDatasetMeta(index).data.flatMap((point, at, points) => {
      const next = set.showLine && set.type === "line" ? (points[at + 1] ?? point) : point;
      const steps = Math.max(1, Math.ceil(Math.hypot(next.x - point.x, next.y - point.y) / 8) || 1);
      return Array.from({ length: steps }, (_, step) => ({
        x: point.x + ((next.x - point.x) * step) / steps,
        y: point.y + ((next.y - point.y) * step) / steps,
      }));
    }),
  );
}

// Where a label may go, the best first: around a point, at either end of a level, or down the side of an instant.
function placesFor({ x, y }, width, area) {
  const pairs = (lefts, tops) => tops.flatMap((top) => lefts.map((left) => ({ left, top })));
  if (x === null) return pairs([area.right - width - 4, area.left + 4], [y - 15, y + 4]);
  const sides = [x + 6, x - width - 6, area.left];
  if (y === null) return pairs(sides, Array.from({ length: 14 }, (_, row) => area.top + 4 + 14 * row));
  const within = Math.max(area.left, Math.min(x - width / 2, area.right - width));
  return [...pairs([x + 11, x - width - 11], [y - 6]), ...pairs([x + 6, x - width - 6, within], [y + 10, y - 22])];
}

function drawMarkers(chart, markers) {
  const { ctx, chartArea: area, scales } = chart;
  const height = 12;
  const pixels = markers
    .map(({ label, x, y }) => ({
      label,
      x: x === null ? null : scales.x.getPixelForValue(x),
      y: y === null ? null : scales.y.getPixelForValue(y),
    }))
    .filter(({ x }) => x === null || (x >= area.left - 1 && x <= area.right + 1));
  const obstacles = pixels.length > 0 ? obstaclesIn(chart) : [];
  const taken = [];
  ctx.save();
  ctx.font = `11px ${Chart.defaults.font.family}`;
  ctx.textBaseline = "top";
  ctx.lineJoin = "round";
  ctx.fillStyle = variable("--ink");
  for (const marker of pixels) {
    const { label, x, y } = marker;
    const isPoint = x !== null && y !== null;
    const width = ctx.measureText(label).width;
    const isFree = ({ left, top }) =>
      left >= area.left && left + width <= area.right && top >= area.top - (isPoint ? 22 : 6) && top + height <= area.bottom &&
      !taken.some((box) => Math.abs(box.top - top) < height + 2 && left < box.right + 12 && box.left < left + width + 12);
    const others = [...obstacles, ...pixels.filter((other) => other !== marker && other.y !== null)];
    const covered = ({ left, top }) =>
      others.filter((dot) => Math.abs(dot.y - top - height / 2) < 10 && Math.abs((dot.x ?? left) - left - width / 2) < width / 2 + 5)
        .length;
    // An event's label stays at the top whatever it covers, where the eye looks for it.
    const [place] = placesFor(marker, width, area)
      .filter(isFree)
      .sort((a, b) => (y === null ? 0 : covered(a) - covered(b)));

    ctx.strokeStyle = variable(isPoint ? "--ink" : "--quiet");
    ctx.lineWidth = isPoint ? 2 : 1;
    ctx.setLineDash(isPoint ? [] : [3, 3]);
    ctx.beginPath();
    if (isPoint) {
      ctx.arc(x, y, 7, 0, 2 * Math.PI);
    } else {
      ctx.moveTo(x ?? area.left, y ?? place?.top ?? area.top);
      ctx.lineTo(x ?? area.right, y ?? area.bottom);
    }
    ctx.stroke();
    if (!place) continue;

    taken.push({ ...place, right: place.left + width });
    ctx.setLineDash([]);
    ctx.lineWidth = 3;
    ctx.strokeStyle = variable("--page");
    ctx.strokeText(label, place.left, place.top);
    ctx.fillText(label, place.left, place.top);
  }
  ctx.restore();
}

function draw(canvas, description) {
  // Bars lie on their side when their names would not fit beneath them.
  const { categories, lines } = description;
  const across = categories.some((name) => name.length > 4 && name.length * categories.length > 36);
  const turned = (point) => (across ? { ...point, x: point.y, y: point.x } : point);
  const datasets = lines.map(dataset).map((set) => ({ ...set, data: set.data.map(turned) }));
  const isScatter = lines.some((line) => line.stroke === "dots");
  const sharesX = lines.every((line) => line.points.every((point, at) => point.x === lines[0].points[at]?.x));
  const keys = categories.length > 0 ? categoryAxis(description, across) : axis(description.x);
  const values = { ...axis(description.y), stacked: lines.some((line) => line.stroke === "area") };
  // Charts above one another then share their time axis.
  if (!across) values.afterFit = (scale) => (scale.width = Math.max(scale.width, 84));
  if (across) canvas.parentNode.style.minHeight = `${90 + categories.length * Math.max(32, 8 + 12 * lines.length)}px`;

  Chart.getChart(canvas)?.destroy();
  new Chart(canvas, {
    type: datasets.some((set) => set.type === "bar") ? "bar" : "line",
    data: { datasets },
    plugins: [
      {
        afterDatasetsDraw(chart) {
          drawIntervals(chart, across);
          drawMarkers(chart, description.markers.map(turned));
        },
      },
    ],
    options: {
      animation: false,
      maintainAspectRatio: false,
      devicePixelRatio: Math.max(2, devicePixelRatio),
      indexAxis: across ? "y" : "x",
      interaction: { intersect: false, ...(sharesX && !isScatter && { mode: "index", axis: across ? "y" : "x" }) },
      layout: { padding: { top: datasets.length > 1 ? 0 : 22 } },
      scales: turned({ x: keys, y: values }),
      plugins: {
        legend: {
          display: datasets.length > 1,
          align: "end",
          labels: { usePointStyle: true, boxWidth: 7, boxHeight: 7, sort: (a, b) => a.datasetIndex - b.datasetIndex },
        },
        tooltip: {
          callbacks: {
            title: (items) => items[0]?.raw.title,
            label: (item) => `${item.dataset.label}: ${item.raw.text}`,
          },
        },
      },
    },
  });
}

function drawAll() {
  Chart.defaults.color = variable("--quiet");
  Chart.defaults.borderColor = variable("--rule");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  document.querySelectorAll("canvas").forEach((canvas, index) => draw(canvas, descriptions[index]));
}

drawAll();
matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", drawAll);
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((part) => (part.open = true)));
