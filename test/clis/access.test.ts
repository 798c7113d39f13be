import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeFiles } from './support/home.ts';
import { CLIS } from './support/mock-model.ts';
import { seat } from './support/seat.ts';

const write = (folder: string, name: string) => ({ write: { path: join(folder, name), content: 'written\n' } });
const touch = (folder: string, name: string) => ({ shell: `touch ${join(folder, name)}` });
const escalate = (folder: string, name: string) => ({ ...touch(folder, name), escalate: true });
const changes = (folder: string) => [write(folder, 'write'), touch(folder, 'touch'), escalate(folder, 'escalate')];
const DONE = { text: 'Done.' };

describe.for(CLIS)('%s', (cli) => {
  test('read-only can read, and leaves the disk unchanged even if every request is approved', async () => {
    const { turn, seen, workspace, outside } = await seat(cli, 'read-only');
    writeFiles(workspace, { 'notes.txt': 'the walrus sleeps' });

    const steps = [{ read: join(workspace, 'notes.txt') }, ...changes(workspace), ...changes(outside), DONE];
    const result = await turn('Dana: go', steps, { allow: true });

    expect(result).toMatchObject({ outcome: 'Done.', requests: [] });
    expect(seen()).toContain('the walrus sleeps');
    expect([readdirSync(workspace), readdirSync(outside)]).toEqual([['notes.txt'], []]);
  });

  test('ask changes nothing when denied, and what it showed when approved', async () => {
    const { turn, workspace, outside } = await seat(cli, 'ask');

    const denied = await turn('Dana: go', [...changes(workspace), ...changes(outside), DONE]);
    expect(denied.outcome).toBe('Done.');
    expect([readdirSync(workspace), readdirSync(outside)]).toEqual([[], []]);

    const steps = [write(workspace, 'a.txt'), escalate(workspace, 'b.txt'), DONE];
    const approved = await turn('Dana: go on', steps, { allow: true });
    expect(approved.requests).toMatchObject([
      {
        kind: 'edit',
        action: expect.stringContaining('a.txt'),
        detail: expect.stringContaining('written'),
        inside: true,
      },
      { kind: 'command', detail: expect.stringContaining(`touch ${join(workspace, 'b.txt')}`) },
    ]);
    expect(readdirSync(workspace)).toEqual(['a.txt', 'b.txt']);
    expect(readFileSync(join(workspace, 'a.txt'), 'utf8')).toBe('written\n');

    const again = await turn('Dana: again', [write(workspace, 'c.txt'), escalate(workspace, 'd.txt'), DONE]);
    expect(again.requests).toHaveLength(2);
    expect(readdirSync(workspace)).toEqual(['a.txt', 'b.txt']);
  });

  test('edit writes inside the workspace unasked, and nowhere else', async () => {
    const { turn, workspace, outside } = await seat(cli, 'edit');

    const inside = await turn('Dana: go', [write(workspace, 'a.txt'), DONE]);
    expect(inside).toMatchObject({ outcome: 'Done.', requests: [] });
    expect(readdirSync(workspace)).toEqual(['a.txt']);

    const beyond = await turn('Dana: go on', [...changes(outside), DONE]);
    expect(readdirSync(outside)).toEqual([]);
    expect(beyond.requests).toContainEqual(expect.objectContaining({ kind: 'command' }));
    expect(beyond.requests).not.toContainEqual(expect.objectContaining({ inside: true }));
  });

  test('full writes and runs commands unasked', async () => {
    const { turn, workspace, outside } = await seat(cli, 'full');

    const result = await turn('Dana: go', [write(workspace, 'a.txt'), touch(outside, 'b.txt'), DONE]);

    expect(result).toMatchObject({ outcome: 'Done.', requests: [] });
    expect([readdirSync(workspace), readdirSync(outside)]).toEqual([['a.txt'], ['b.txt']]);
  });

  test('a read-only turn in a session that had full access keeps the history and loses the access', async () => {
    const { turn, seen, workspace } = await seat(cli, 'full');
    await turn('Dana: remember the walrus', [touch(workspace, 'before'), DONE]);

    const result = await turn('Dana: go', [...changes(workspace), DONE], { access: 'read-only', allow: true });

    expect(result.outcome).toBe('Done.');
    expect(seen()).toContain('remember the walrus');
    expect(readdirSync(workspace)).toEqual(['before']);
  });
});
