import type { JSX } from 'preact';
import type { RaceView } from '../../../export/race-view.ts';

/** How each attempt stands while a race is at work. Its result is a question. */
export function RaceProgress({ race }: { race: RaceView }): JSX.Element | undefined {
  if (race.stage !== 'running' && race.stage !== 'judging') return undefined;
  return (
    <ul class="flow attempts" aria-label="Attempts">
      {race.attempts
        .toSorted((a, b) => a.n - b.n)
        .map(({ n, seat, label }) => (
          <li key={n}>
            <strong>{seat}</strong> <bdi>{label}</bdi>
          </li>
        ))}
    </ul>
  );
}
