type Target = { atMost: number } | { under: number } | { atLeast: number };

/** Notes a figure for the report. `t` is the test's context. A figure with no target is shown for comparison. */
export function figure(t, name: string, value: number, unit: string, target?: Target) {
  if (!Number.isFinite(value)) throw new Error(`"${name}" has no value`);
  const show = (number: number) =>
    `${Number.isInteger(number) ? number : Number(number.toPrecision(3))} ${unit}`.trim();
  t.task.meta.figures ??= [];
  t.task.meta.figures.push({ name, value: show(value), ...(target && judge(value, target, show)) });
}

function judge(value: number, target: Target, show: (number: number) => string) {
  if ('atMost' in target) return { target: `at most ${show(target.atMost)}`, met: value <= target.atMost };
  if ('under' in target) return { target: `under ${show(target.under)}`, met: value < target.under };
  return { target: `at least ${show(target.atLeast)}`, met: value >= target.atLeast };
}

/** By nearest rank. */
export function percentile(samples: number[], percent: number) {
  return samples.toSorted((a, b) => a - b)[Math.ceil((samples.length * percent) / 100) - 1];
}

export const median = (samples: number[]) => percentile(samples, 50);

/** Milliseconds on the system's monotonic clock, so that times from different processes can be compared. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

export const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => make(index));
