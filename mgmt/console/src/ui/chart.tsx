import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { bytes } from "../format";
import type { Series } from "../types";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [168, 62, 16, 8, 26];
const TIME_STEPS = [5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200];
/** Points further apart than this, or than a fiftieth of the chart, are not joined: nothing was measured. */
const GAP = 150;

interface ChartProps {
  title: string;
  series: Series | undefined;
  lines: [name: string, label: string][];
  format: (value: number) => string;
  /** In seconds. A shorter history is stretched to fill the chart. */
  span: number;
  note?: string;
}

export function Chart({ title, series, lines, format, span, note }: ChartProps) {
  const element = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(400);
  const [pointer, setPointer] = useState<number>();
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidth(element.current?.clientWidth ?? 400));
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, []);

  const columns = lines.map(([name]) => series?.names.indexOf(name) ?? -1);
  const points = (series?.points ?? []).map(([time, all]) => ({ time, values: columns.map((at) => all[at] ?? null) }));
  const end = points.at(-1)?.time ?? series?.now ?? 0;
  const start = Math.min(end - 10, Math.max(end - span, points[0]?.time ?? end));
  const top = roundUp(Math.max(0, ...points.flatMap(({ values }) => values.map((value) => value ?? 0))), format === bytes);
  const x = (time: number) => LEFT + ((time - start) / (end - start)) * (width - LEFT - RIGHT);
  const y = (value: number) => HEIGHT - BOTTOM - (value / top) * (HEIGHT - TOP - BOTTOM);
  const distance = (time: number) => Math.abs(x(time) - (pointer ?? width));
  const chosen = points.toSorted((a, b) => distance(a.time) - distance(b.time))[0];

  const runs = (line: number) => {
    const found: [number, number][][] = [];
    points.forEach(({ time, values }, at) => {
      const [value, before] = [values[line], points[at - 1]];
      if (value == null || time < start) return;
      const isJoined = before?.values[line] != null && time - before.time <= Math.max(GAP, span / 50);
      if (!isJoined || found.length === 0) found.push([]);
      found.at(-1)!.push([x(time), y(value)]);
    });
    return found;
  };
  const step = TIME_STEPS.find((step) => x(start + step) - LEFT > 84) ?? 43200;
  const times = [];
  for (let time = Math.ceil(start / step) * step; x(time) < width - 28; time += step) times.push(time);

  return (
    <section class="card chart" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <span class="faint">{pointer !== undefined && chosen ? clock(chosen.time, true) : note}</span>
      </header>
      <ul class="legend">
        {lines.map(([, label], line) => {
          const value = chosen?.values[line];
          return <li class={`line-${line}`}>{label} <b>{value == null ? "—" : format(value)}</b></li>;
        })}
      </ul>
      <div ref={element} onPointerLeave={() => setPointer(undefined)}
        onPointerMove={(event) => setPointer(event.clientX - event.currentTarget.getBoundingClientRect().left)}>
        <svg width={width} height={HEIGHT} aria-hidden="true">
          {[0, top / 2, top].map((value) => (
            <>
              <path class="grid" d={`M${LEFT} ${y(value)}H${width - RIGHT}`} />
              <text x={LEFT - 8} y={y(value) + 4} text-anchor="end">{format(value)}</text>
            </>
          ))}
          {points.length < 2 ? (
            <text x={(width + LEFT) / 2} y={y(top * 0.72)} text-anchor="middle">{series ? "Collecting figures…" : "No figures yet"}</text>
          ) : (
            times.map((time) => <text x={x(time)} y={HEIGHT - 8} text-anchor="middle">{clock(time, step < 60)}</text>)
          )}
          {lines.map((_, line) => (
            <g class={`line-${line}`}>
              {runs(line).map((run) => (
                <>
                  {line === 0 && <path class="area" d={`M${run[0]![0]} ${y(0)}L${run.join(" ")}V${y(0)}z`} />}
                  <path class="stroke" d={`M${run[0]}L${run.join(" ")}`} />
                </>
              ))}
            </g>
          )).reverse()}
          {pointer !== undefined && chosen && <path class="cursor" d={`M${x(chosen.time)} ${TOP}V${y(0)}`} />}
        </svg>
      </div>
    </section>
  );
}

function clock(seconds: number, exact: boolean): string {
  return new Date(seconds * 1000).toLocaleTimeString("en-GB", { timeStyle: exact ? "medium" : "short" });
}

/** The top of the axis: a number that is round, and whose half is too. */
function roundUp(most: number, binary: boolean): number {
  if (binary) return 2 ** Math.ceil(Math.log2(Math.max(most, 2)));
  if (most === 0) return 2;
  const unit = 10 ** Math.floor(Math.log10(most));
  return unit * ([2, 3, 4, 6, 8].find((times) => times * unit >= most) ?? 10);
}
