"use strict";

// Draws the charts that reports/writers/chart_data.cpp describes.
const descriptions = JSON.parse(document.getElementById("charts").textContent);
const shapes = ["circle", "rect", "triangle", "rectRot"];
const dashes = [[], [8, 3], [2, 2]];
const variable = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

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
    backgroundColor: isArea ? `${colour}b0` : colour,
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

function drawMarkers(chart, markers) {
  const { ctx, chartArea: area, scales } = chart;
  const taken = [];
  ctx.save();
  ctx.font = `11px ${Chart.defaults.font.family}`;
  ctx.textBaseline = "top";
  ctx.lineJoin = "round";
  ctx.fillStyle = variable("--ink");
  for (const marker of markers) {
    const x = marker.x === null ? area.left : scales.x.getPixelForValue(marker.x);
    const y = marker.y === null ? area.top : scales.y.getPixelForValue(marker.y);
    if (x < area.left - 1 || x > area.right + 1) continue;

    // A label goes right of its marker if it fits, and moves down until it is well clear of the others.
    const isPoint = marker.x !== null && marker.y !== null;
    const width = ctx.measureText(marker.label).width;
    const left = x + width + 6 < area.right ? x + 6 : Math.max(area.left, x - width - 6);
    const crowds = (box) => left < box.right + 24 && box.left < left + width + 24;
    let top = y + (isPoint ? 9 : 4);
    while (taken.some((box) => Math.abs(box.top - top) < 14 && crowds(box))) top += 14;
    if (top + 12 > area.bottom && marker.y !== null) top = y - 20;
    const hasRoom = top + 12 <= area.bottom;

    ctx.strokeStyle = variable(isPoint ? "--ink" : "--quiet");
    ctx.lineWidth = isPoint ? 2 : 1;
    ctx.setLineDash(isPoint ? [] : [3, 3]);
    ctx.beginPath();
    if (isPoint) {
      ctx.arc(x, y, 7, 0, 2 * Math.PI);
    } else {
      ctx.moveTo(x, marker.y === null && hasRoom ? top : y);
      ctx.lineTo(marker.x === null ? area.right : x, marker.y === null ? area.bottom : y);
    }
    ctx.stroke();
    if (!hasRoom) continue;

    taken.push({ top, left, right: left + width });
    ctx.setLineDash([]);
    ctx.lineWidth = 3;
    ctx.strokeStyle = variable("--page");
    ctx.strokeText(marker.label, left, top);
    ctx.fillText(marker.label, left, top);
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
