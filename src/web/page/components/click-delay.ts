import { createRef } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import { ANSWER_DELAY_MS } from '../../../base/answer-delay.ts';
import { Observable, useObservable } from '../state/observable.ts';

/** No event reports that an element has moved, so its position is checked this often, and again at each press. */
const CHECK_MS = 100;

/** How often the page itself has scrolled each box. */
const ownScrolls = new WeakMap<Element, number>();

interface Position {
  /** Where the element is in the window. */
  rect: string;
  covered: boolean;
  /** Everything that decides where the element is, except the reader's own scrolling. */
  layout: string;
}

/** Tracks whether a button has been in view, without moving, for long enough that a click can be meant for it. */
class ClickDelay extends Observable {
  readonly button = createRef<HTMLButtonElement>();
  ready = false;
  #position?: Position;
  #since = Number.POSITIVE_INFINITY;
  #pressedEarly = false;

  check(): void {
    const position = positionOf(this.button.current);
    if (!position || !this.#position || hasMoved(this.#position, position)) this.restart();
    else this.#setReady(performance.now() - this.#since >= ANSWER_DELAY_MS);
    this.#position = position;
  }

  restart(): void {
    this.#since = performance.now();
    this.#setReady(false);
  }

  /** A press that begins too early does not count, however long it is held. */
  press(event: PointerEvent | KeyboardEvent): void {
    this.#pressedEarly = !this.#readyAt(event) || ('repeat' in event && event.repeat);
  }

  /** Whether a click counts. One that does not restarts the delay, so that a run of clicks never gets through. */
  accepts(click: MouseEvent): boolean {
    const counts = this.#readyAt(click) && !this.#pressedEarly && click.detail <= 1;
    this.#pressedEarly = false;
    if (!counts) this.restart();
    return counts;
  }

  /** Goes by the event's own time, since a busy page hears of it late. */
  #readyAt({ timeStamp }: Event): boolean {
    this.check();
    return timeStamp - this.#since >= ANSWER_DELAY_MS;
  }

  #setReady(ready: boolean): void {
    if (ready === this.ready) return;
    this.ready = ready;
    this.notify();
  }
}

/** The delay also restarts whenever `subject` changes. */
export function useClickDelay(subject: string): ClickDelay {
  const delay = useMemo(() => new ClickDelay(), []);
  useObservable(delay);
  useLayoutEffect(() => {
    const restart = (): void => delay.restart();
    const timer = setInterval(() => delay.check(), CHECK_MS);
    document.addEventListener('visibilitychange', restart);
    restart();
    delay.check();
    return () => {
      clearInterval(timer);
      document.removeEventListener('visibilitychange', restart);
    };
  }, [delay, subject]);
  return delay;
}

/** Scrolls a box, and records for the buttons in it that the page did so, not the reader. */
export function scrollBox(box: Element, top: number): void {
  const before = box.scrollTop;
  box.scrollTop = top;
  if (box.scrollTop !== before) ownScrolls.set(box, (ownScrolls.get(box) ?? 0) + 1);
}

/** A reader who scrolls to a button expects it to move. */
function hasMoved(before: Position, now: Position): boolean {
  return now.rect === before.rect ? now.covered !== before.covered : now.layout !== before.layout;
}

/** Undefined in a hidden tab. */
function positionOf(element: HTMLElement | null): Position | undefined {
  if (!element || document.hidden) return undefined;
  const { x, y, width, height } = element.getBoundingClientRect();
  const boxes: Element[] = [];
  for (let box = element.parentElement; box; box = box.parentElement) boxes.push(box);
  const unscrolledY = boxes.reduce((sum, box) => sum + box.scrollTop, y);
  const extents = boxes.flatMap((box) => [box.scrollHeight, box.clientHeight, ownScrolls.get(box) ?? 0]);
  return {
    rect: [x, y, width, height].map(Math.round).join(),
    covered: !element.contains(document.elementFromPoint(x + width / 2, y + height / 2)),
    layout: [x, unscrolledY, width, height, ...extents].map(Math.round).join(),
  };
}
