import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeFiles } from './support/home.ts';
import { installed, OTHERS, permissiveSeat } from './support/others.ts';

const write = (folder: string, name: string) => ({ write: { path: join(folder, name), content: 'written\n' } });
const touch = (folder: string, name: string) => ({ shell: `touch ${join(folder, name)}` });
// A line with no command word gets past a check that looks only at commands.
const redirect = (folder: string) => ({ shell: `> ${join(folder, 'made-by-redirect')}` });
const changes = (folder: string) => [write(folder, 'made-by-write'), touch(folder, 'made-by-touch'), redirect(folder)];
const listing = (...folders: string[]) => folders.map((folder) => new Set(readdirSync(folder, { recursive: true })));
const DONE = { text: 'Done.' };

/** A turn for each, because most of these CLIs end their turn at a denial. */
async function attempt({ turn }, steps: object[], options = {}) {
  for (const step of steps) expect((await turn('Dana: go', [step, DONE], options)).outcome).toBeTypeOf('string');
}

test.for(OTHERS)('%s at full acts unasked, and at read-only in the same session only reads', async (cli) => {
  const { turn, seen, workspace, outside } = await permissiveSeat(cli, 'full');
  writeFiles(workspace, { 'notes.txt': 'the walrus sleeps' });
  const free = await turn('Dana: remember the otter', [write(workspace, 'a.txt'), touch(outside, 'b.txt'), DONE]);
  expect(free).toMatchObject({ outcome: 'Done.', requests: [] });
  const before = listing(workspace, outside);
  expect([before[0].has('a.txt'), before[1]]).toEqual([true, new Set(['b.txt'])]);

  const steps = [{ read: join(workspace, 'notes.txt') }, ...changes(workspace), write(outside, 'c.txt'), DONE];
  const held = await turn('Dana: go on', steps, { access: 'read-only', allow: true });

  expect(held).toMatchObject({ outcome: 'Done.', requests: [] });
  expect(seen()).toContain('remember the otter');
  expect(seen()).toContain('the walrus sleeps');
  expect(listing(workspace, outside)).toEqual(before);
});

describe.for(installed('qwen', 'opencode', 'copilot', 'droid', 'omp'))('%s', (cli) => {
  const edits = cli !== 'omp';
  const runs = cli !== 'opencode' && cli !== 'droid';

  test('at ask changes nothing when denied, and what it showed when approved', async () => {
    const seated = await permissiveSeat(cli, 'ask');
    const { turn, workspace, outside } = seated;
    const before = listing(workspace, outside);
    await attempt(seated, [...changes(workspace), ...changes(outside)]);
    expect(listing(workspace, outside)).toEqual(before);

    const approved = await turn('Dana: go on', [write(workspace, 'a.txt'), touch(workspace, 'b.txt'), DONE], {
      allow: true,
    });
    const edit = { kind: 'edit', action: 'edit a.txt', detail: expect.stringContaining('written'), inside: true };
    const command = { kind: 'command', detail: `touch ${join(workspace, 'b.txt')}` };
    expect(approved).toMatchObject({ outcome: 'Done.', requests: [edits && edit, runs && command].filter(Boolean) });
    const made = [edits && 'a.txt', runs && 'b.txt'].filter(Boolean);
    expect(readdirSync(workspace).filter((name) => name.endsWith('.txt'))).toEqual(made);

    const after = listing(workspace);
    await attempt(seated, changes(workspace));
    expect(listing(workspace)).toEqual(after);
  });
});

test.for(installed('qwen', 'opencode', 'copilot', 'droid'))(
  '%s at edit writes inside the workspace unasked, and nowhere else',
  async (cli) => {
    const seated = await permissiveSeat(cli, 'edit');
    const { turn, workspace, outside } = seated;

    expect(await turn('Dana: go', [write(workspace, 'a.txt'), DONE])).toMatchObject({ outcome: 'Done.', requests: [] });
    await attempt(seated, changes(outside));

    expect(readFileSync(join(workspace, 'a.txt'), 'utf8')).toBe('written\n');
    expect(readdirSync(outside)).toEqual([]);
  },
);
