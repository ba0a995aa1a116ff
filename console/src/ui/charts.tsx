import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";

import type { Sample } from "../history";

const chartHeight = 150;
const spanSecondsMin = 60;
const gapMillisMin = 15_000; // Longer than this between samples, and nobody was watching.

export interface Line {
  label: string;
  read: (samples: Sample[], index: number) => number | null;
}

interface ChartProps {
  title: string;
  lines: Line[];
  samples: Sample[];
  stepMillis?: number; // Between the server's samples.
  format: (value: number) => string;
  steps?: number[]; // Between the ticks of the values' axis.
}

// A canvas cannot read the style sheet, so colours are looked up at each drawing.
const styled = (name: string) => () => getComputedStyle(document.body).getPropertyValue(name);

function timeSpan(seconds: ArrayLike<number>): [number, number] {
  const last = seconds[seconds.length - 1] ?? Date.now() / 1000;
  return [Math.min(seconds[0] ?? last, last - spanSecondsMin), last];
}

function optionsFor({ lines, format, steps }: ChartProps, width: number): uPlot.Options {
  const axis = { stroke: styled("--muted"), font: `11px ${styled("--font")()}`, ticks: { show: false } };
  const clock = (seconds: number, _: number, ticks: number[]) =>
    new Date(seconds * 1000).toLocaleTimeString("en-GB", {
      timeStyle: ticks.some((tick) => tick % 60) ? "medium" : "short",
    });
  return {
    width,
    height: chartHeight,
    padding: [14, 20, 0, 0],
    cursor: { y: false, drag: { x: false } },
    scales: {
      x: { range: (plot) => timeSpan(plot.data[0]) },
      y: { range: (_, _low, high) => [0, Math.max(high * 1.1, steps?.[0] ?? 1)] },
    },
    axes: [
      { ...axis, size: 24, space: 80, grid: { show: false }, values: (_, ticks) => ticks.map(clock) },
      {
        ...axis,
        size: 52,
        space: 24,
        incrs: steps,
        grid: { stroke: styled("--line"), width: 1 },
        values: (_, ticks) => ticks.map((tick) => (tick ? format(tick) : "0")),
      },
    ],
    series: [
      {},
      ...lines.map((line, index): uPlot.Series => ({
        label: line.label,
        stroke: styled(`--series-${index}`),
        width: 2,
        dash: index < 2 ? undefined : [6, 6], // Lines often coincide, and the one below must show.
        points: { show: false },
        value: (plot, pointed: number | null, series, at) => {
          const shown = at === null ? plot.data[series]?.[plot.data[0].length - 1] : pointed;
          return shown == null ? "–" : format(shown);
        },
      })),
    ],
  };
}

function dataOf({ lines, samples, stepMillis = 0 }: ChartProps): uPlot.AlignedData {
  const gapMillis = Math.max(gapMillisMin, 2.5 * stepMillis);
  const afterGap = (index: number) => samples[index]!.at - (samples[index - 1]?.at ?? Infinity) > gapMillis;
  const values = lines.map((line) => samples.map((_, index) => (afterGap(index) ? null : line.read(samples, index))));
  return [samples.map((sample) => sample.at / 1000), ...values];
}

export function Chart(props: ChartProps) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  useEffect(() => {
    const element = holder.current!;
    const made = (plot.current = new uPlot(optionsFor(props, element.clientWidth), dataOf(props), element));
    const resizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: chartHeight }));
    resizes.observe(element);
    return () => {
      resizes.disconnect();
      made.destroy();
    };
  }, []);
  useEffect(() => plot.current?.setData(dataOf(props)));
  return (
    <figure class="card chart" aria-label={props.title}>
      <figcaption>{props.title}</figcaption>
      <div ref={holder} />
    </figure>
  );
}

const sparkPoints = 30;

export function Sparkline({ values }: { values: number[] }) {
  const recent = values.slice(-sparkPoints);
  const high = Math.max(...recent, 1);
  const points = recent.map((value, index) => `${(100 * index) / (recent.length - 1)},${19 - (18 * value) / high}`);
  return (
    <svg class="sparkline" viewBox="0 0 100 20" preserveAspectRatio="none" aria-hidden="true">
      {recent.length > 1 && <polygon points={`0,19 ${points.join(" ")} 100,19`} />}
      {recent.length > 1 && <polyline points={points.join(" ")} />}
    </svg>
  );
}
