import type { RefObject } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import { ANSWER_DELAY_MS } from '../../../base/answer-delay.ts';
import { Observable, useObservable } from '../state/observable.ts';

/** No event tells that an element has moved, so it is looked at this often, and again at each press. */
const LOOK_MS = 100;

/** How often the page itself has scrolled each box. */
const ownScrolls = new WeakMap<Element, number>();

interface Place {
  /** Where it is in the window. */
  seen: string;
  covered: boolean;
  /** All that decides where it is, but for the reader's own scrolling. */
  layout: string;
}

/** Knows whether a button has been in view, in one place, for long enough that a press can be meant for it. */
class Steadiness extends Observable {
  ready = false;
  readonly #button: RefObject<HTMLElement | null>;
  #place?: Place;
  #since = Number.POSITIVE_INFINITY;
  #pressedEarly = false;

  constructor(button: RefObject<HTMLElement | null>) {
    super();
    this.#button = button;
  }

  look(): void {
    const place = placeOf(this.#button.current);
    if (!place || !this.#place || hasMoved(this.#place, place)) this.restart();
    else this.#show(performance.now() - this.#since >= ANSWER_DELAY_MS);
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
    return timeStamp - this.#since >= ANSWER_DELAY_MS;
  }

  #show(ready: boolean): void {
    if (ready === this.ready) return;
    this.ready = ready;
    this.notify();
  }
}

/** The wait also begins again whenever `subject` changes. */
export function useClickDelay(button: RefObject<HTMLElement | null>, subject: string): Steadiness {
  const steadiness = useMemo(() => new Steadiness(button), [button]);
  useObservable(steadiness);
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

/** The page scrolls through this, so that the buttons in the box know that the reader did not. */
export function scrollBox(box: Element, top: number): void {
  const before = box.scrollTop;
  box.scrollTop = top;
  if (box.scrollTop !== before) ownScrolls.set(box, (ownScrolls.get(box) ?? 0) + 1);
}

/** A reader who scrolls to a button expects it to move. */
function hasMoved(before: Place, now: Place): boolean {
  return now.seen === before.seen ? now.covered !== before.covered : now.layout !== before.layout;
}

/** Nothing in a hidden tab. */
function placeOf(element: HTMLElement | null): Place | undefined {
  if (!element || document.hidden) return undefined;
  const { x, y, width, height } = element.getBoundingClientRect();
  const boxes: Element[] = [];
  for (let box = element.parentElement; box; box = box.parentElement) boxes.push(box);
  const unscrolledY = boxes.reduce((sum, box) => sum + box.scrollTop, y);
  const extents = boxes.flatMap((box) => [box.scrollHeight, box.clientHeight, ownScrolls.get(box) ?? 0]);
  return {
    seen: [x, y, width, height].map(Math.round).join(),
    covered: !element.contains(document.elementFromPoint(x + width / 2, y + height / 2)),
    layout: [x, unscrolledY, width, height, ...extents].map(Math.round).join(),
  };
}
