import { readdirSync, readFileSync } from 'node:fs';
import { isRunning } from '../support/fake-clis.ts';
import { repliesIn, type Script, tagsIn } from './script.ts';
import { AGENTS, type Stage } from './stage.ts';

// Each check returns its findings. `rooms` are the transcripts, oldest first.

const saidIn = (rooms, { channel }, from: string): string[] =>
  rooms
    .filter(({ place }) => place.channel === channel)
    .flatMap(({ messages }) => messages.flatMap((said) => (said.from === from ? tagsIn(said.text) : [])));

function notOnce(wanted: string[], found: string[], where: string) {
  const times = (tag: string) => found.filter((other) => other === tag).length;
  return [...new Set([...wanted, ...found])].flatMap((tag) => {
    if (!wanted.includes(tag)) return `${tag} does not belong in ${where}`;
    return times(tag) === 1 ? [] : `${tag} is ${times(tag)} times in ${where}`;
  });
}

/** Every human message is in the transcript once. */
export function messages(script: Script, rooms): string[] {
  return script.venues.flatMap((venue) =>
    notOnce(venue.tags, saidIn(rooms, venue, 'person'), `the transcripts of ${venue.channel}`),
  );
}

/** Every part of every finished reply is in the channel once, and in order. */
export function replies(script: Script, rooms): string[] {
  return script.venues.flatMap((venue) => {
    const finished = saidIn(rooms, venue, 'agent');
    const posted = repliesIn(venue).flatMap(({ text }) => tagsIn(text));
    const findings = notOnce(finished, posted, venue.channel);
    const stray = finished.find((tag, index) => posted[index] !== tag);
    return findings.length === 0 && stray ? `${stray} is out of order in ${venue.channel}` : findings;
  });
}

/**
 * No turn that could write runs again unasked. This goes by what the CLIs were sent, not by the bot's account: a prompt
 * with no message that the agent has not been sent before is a rerun, and needs a Retry of its own from before it.
 */
export function reruns({ clis }: Stage, script: Script, rooms): string[] {
  const venueOf = new Map(
    script.venues.flatMap((venue) => [...venue.tags, ...saidIn(rooms, venue, 'agent')].map((tag) => [tag, venue])),
  );
  const retries = [...script.retries];
  const writers = Object.keys(AGENTS).filter((name) => AGENTS[name].access !== 'read-only');
  return writers.flatMap((name) => {
    const sent = new Set<string>();
    return clis.prompts(name).flatMap(({ text }, index) => {
      const tags = tagsIn(text);
      const fresh = tags.some((tag) => !sent.has(tag));
      for (const tag of tags) sent.add(tag);
      if (fresh) return [];
      const venue = venueOf.get(tags.at(-1));
      const asked = retries.findLastIndex((retry) => retry.venue === venue && retry.prompts[name] <= index);
      if (asked < 0) return `${name} was sent ${tags.at(-1)} again, unasked, as its prompt ${index + 1}`;
      retries.splice(asked, 1);
      return [];
    });
  });
}

/** The fakes and their descendants that are still there. A pid may have been used again, so it must name the fakes. */
export function leftovers({ clis }: Stage): number[] {
  const folder = clis.path.replace(/bin$/, '');
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && isRunning(pid) && commandOf(pid).includes(folder));
}

function commandOf(pid: number) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}
