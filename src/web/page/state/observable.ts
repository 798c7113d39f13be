import { useEffect, useLayoutEffect, useReducer, useState } from 'preact/hooks';

/** State that lives outside the components, and tells them when it has changed. */
export class Observable {
  readonly #watchers = new Set<() => void>();

  subscribe(watcher: () => void): () => void {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  notify(): void {
    for (const watcher of this.#watchers) watcher();
  }
}

export function useObservable(watched: Observable): void {
  const [, redraw] = useReducer<number, void>((n) => n + 1, 0);
  useLayoutEffect(() => watched.subscribe(redraw), [watched]);
}

/** The time, redrawn this often. */
export function useNow(everyMs: number): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

/** Listens to the window while the component is drawn. */
export function useWindowEvent<Name extends keyof WindowEventMap>(
  name: Name,
  listener: (event: WindowEventMap[Name]) => void,
): void {
  useLayoutEffect(() => {
    addEventListener(name, listener);
    return () => removeEventListener(name, listener);
  });
}
