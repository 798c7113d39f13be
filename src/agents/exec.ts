import type { Driver, Launch } from './driver.ts';

/** Any command: the prompt on stdin, the reply on stdout, one process for each turn. */
export function createDriver({ agent, child }: Launch): Driver {
  const marker = agent.endMarker;
  return {
    open: async () => {},
    run: (prompt, turn) =>
      new Promise((resolve) => {
        let held = '';
        let ended = false;
        const finish = (rest: string): void => {
          if (!ended) turn.say(rest);
          ended = true;
          resolve();
        };
        child.onText((text) => {
          if (ended) return;
          held += text;
          if (marker && held.includes(marker)) return finish(held.slice(0, held.indexOf(marker)));
          const safe = held.length - (marker ? overlap(held, marker) : 0);
          turn.say(held.slice(0, safe));
          held = held.slice(safe);
        });
        child.closeInput(prompt);
        // Any other exit is reported through `child.broken`.
        void child.exited.then((code) => code === 0 && finish(held));
      }),
  };
}

/** How much of the end of `text` could be the start of `marker`. */
function overlap(text: string, marker: string): number {
  let length = marker.length - 1;
  while (length > 0 && !text.endsWith(marker.slice(0, length))) length--;
  return length;
}
