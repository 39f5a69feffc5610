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
    order: isArea || line.stroke === "bars" ? 1 : 0,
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

function categoryAxis(description) {
  return {
    type: "category",
    labels: description.categories.map((name) => (name.length > 24 ? `${name.slice(0, 23)}…` : name)),
    title: { display: description.x.label !== "", text: description.x.label },
    grid: { display: false },
  };
}

// A band behind a line, and whiskers on a bar or a dot.
function drawIntervals(chart) {
  const { ctx, scales } = chart;
  chart.data.datasets.forEach((set, index) => {
    if (!chart.isDatasetVisible(index)) return;
    const spans = chart.getDatasetMeta(index).data.flatMap(({ x }, at) => {
      const { low, high } = set.data[at];
      return low === undefined ? [] : [{ x, low: scales.y.getPixelForValue(low), high: scales.y.getPixelForValue(high) }];
    });
    ctx.save();
    ctx.beginPath();
    if (set.type === "line" && set.showLine) {
      spans.forEach(({ x, high }) => ctx.lineTo(x, high));
      spans.reverse().forEach(({ x, low }) => ctx.lineTo(x, low));
      ctx.fillStyle = `${set.borderColor}30`;
      ctx.fill();
    } else {
      spans.forEach(({ x, low, high }) => ctx.rect(x, low, 0.01, high - low));
      ctx.strokeStyle = variable("--ink");
      ctx.stroke();
    }
    ctx.restore();
  });
}

function drawMarkers(chart, markers) {
  const { ctx, chartArea: area, scales } = chart;
  const taken = [];
  ctx.save();
  ctx.font = `11px ${Chart.defaults.font.family}`;
  ctx.textBaseline = "middle";
  for (const marker of markers) {
    const x = marker.x === null ? area.left : scales.x.getPixelForValue(marker.x);
    const y = marker.y === null ? area.top : scales.y.getPixelForValue(marker.y);
    if (x < area.left - 1 || x > area.right + 1) continue;
    const isPoint = marker.x !== null && marker.y !== null;
    ctx.strokeStyle = variable(isPoint ? "--ink" : "--quiet");
    ctx.lineWidth = isPoint ? 2 : 1;
    ctx.setLineDash(isPoint ? [] : [3, 3]);
    ctx.beginPath();
    if (isPoint) {
      ctx.arc(x, y, 6, 0, 2 * Math.PI);
    } else {
      ctx.moveTo(x, y);
      ctx.lineTo(marker.x === null ? area.right : x, marker.y === null ? area.bottom : y);
    }
    ctx.stroke();

    // A label goes right of its marker if it fits, and moves down until it covers no other.
    const width = ctx.measureText(marker.label).width + 6;
    const left = x + width + 4 < area.right ? x + 4 : Math.max(area.left, x - width - 4);
    let top = isPoint ? y + 9 : y + 2;
    while (taken.some((box) => Math.abs(box.top - top) < 15 && left < box.right && box.left < left + width)) top += 15;
    if (top + 14 > area.bottom) top = marker.y === null ? null : y - 22;
    if (top === null) continue;
    taken.push({ top, left, right: left + width });
    ctx.fillStyle = `${variable("--page")}e0`;
    ctx.fillRect(left, top, width, 14);
    ctx.fillStyle = variable("--ink");
    ctx.fillText(marker.label, left + 3, top + 7.5);
  }
  ctx.restore();
}

function draw(canvas, description) {
  const datasets = description.lines.map(dataset);
  const isScatter = description.lines.some((line) => line.stroke === "dots");
  const sharesX = datasets.every((set) => set.data.every((point, at) => point.x === datasets[0].data[at]?.x));
  Chart.getChart(canvas)?.destroy();
  new Chart(canvas, {
    type: datasets.some((set) => set.type === "bar") ? "bar" : "line",
    data: { datasets },
    plugins: [
      {
        afterDatasetsDraw(chart) {
          drawIntervals(chart);
          drawMarkers(chart, description.markers);
        },
      },
    ],
    options: {
      animation: false,
      maintainAspectRatio: false,
      devicePixelRatio: Math.max(2, devicePixelRatio),
      interaction: { mode: sharesX && !isScatter ? "index" : "nearest", intersect: false },
      scales: {
        x: description.categories.length > 0 ? categoryAxis(description) : axis(description.x),
        y: {
          ...axis(description.y),
          stacked: description.lines.some((line) => line.stroke === "area"),
          // Charts above one another then share their time axis.
          afterFit: (scale) => (scale.width = Math.max(scale.width, 84)),
        },
      },
      plugins: {
        legend: {
          display: true,
          align: "end",
          labels: { usePointStyle: true, boxWidth: 8, boxHeight: 8, sort: (a, b) => a.datasetIndex - b.datasetIndex },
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
