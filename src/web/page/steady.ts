import type { RefObject } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import { STEADY_MS } from '../../base/steady.ts';
import { useWatched, Watched } from './watch.ts';

/** No event tells that an element has moved, so it is looked at this often, and again at each press. */
const LOOK_MS = 100;

/** Knows whether a button has been in view, in one place, for long enough that a press can be meant for it. */
class Steadiness extends Watched {
  ready = false;
  readonly #button: RefObject<HTMLElement | null>;
  #place = '';
  #since = Number.POSITIVE_INFINITY;
  #pressedEarly = false;

  constructor(button: RefObject<HTMLElement | null>) {
    super();
    this.#button = button;
  }

  look(): void {
    const place = placeOf(this.#button.current);
    if (place === '' || place !== this.#place) this.restart();
    else this.#show(performance.now() - this.#since >= STEADY_MS);
    this.#place = place;
  }

  restart(): void {
    this.#since = performance.now();
    this.#show(false);
  }

  /** A press that begins too early does not count, however long it is held. */
  press(event: PointerEvent | KeyboardEvent): void {
    this.#pressedEarly = !this.#readyAt(event) || ('repeat' in event && event.repeat);
  }

  /** A click that does not count begins the wait again, so that a run of clicks never gets through. */
  takes(click: MouseEvent): boolean {
    const counts = this.#readyAt(click) && !this.#pressedEarly && click.detail <= 1;
    this.#pressedEarly = false;
    if (!counts) this.restart();
    return counts;
  }

  /** By the event's own time, since a busy page hears of it late. */
  #readyAt({ timeStamp }: Event): boolean {
    this.look();
    return timeStamp - this.#since >= STEADY_MS;
  }

  #show(ready: boolean): void {
    if (ready === this.ready) return;
    this.ready = ready;
    this.changed();
  }
}

/** The wait also begins again whenever `subject` changes. */
export function useSteadiness(button: RefObject<HTMLElement | null>, subject: string): Steadiness {
  const steadiness = useMemo(() => new Steadiness(button), [button]);
  useWatched(steadiness);
  useLayoutEffect(() => {
    const restart = (): void => steadiness.restart();
    const timer = setInterval(() => steadiness.look(), LOOK_MS);
    document.addEventListener('visibilitychange', restart);
    restart();
    steadiness.look();
    return () => {
      clearInterval(timer);
      document.removeEventListener('visibilitychange', restart);
    };
  }, [steadiness, subject]);
  return steadiness;
}

/** Where it is in the window, and whether something covers it. Empty in a hidden tab. */
function placeOf(element: HTMLElement | null): string {
  if (!element || document.hidden) return '';
  const { x, y, width, height } = element.getBoundingClientRect();
  const uncovered = element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  return [...[x, y, width, height].map(Math.round), uncovered].join();
}
