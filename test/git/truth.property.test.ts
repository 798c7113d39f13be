import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import fc from 'fast-check';
import { test } from 'vitest';
import { messageOf } from '../../src/base/errors.ts';
import { isWorktreeMissing } from '../../src/hosts/workspace-ops.ts';
import { readTurnInputs } from '../../src/rooms/loop/turn-inputs.ts';
import { runWorkspaceTask } from '../../src/rooms/loop/workspace-tasks.ts';
import { applyBatch } from '../../src/router/evolve.ts';
import { never, put, text, workBench } from '../hosts/test-workspace.ts';
import { seat, TestRoom } from '../router/test-room.ts';
import { tempFolder } from '../support/folders.ts';

const SEED = Number(process.env.SEED ?? 20_261);
const RUNS = Number(process.env.RUNS ?? 4);
const SECRET = 'hunter2';
const NAMES = ['a.txt', 'app.ini', 'notes.txt', 'dir/b.txt', 'draft.log'];
const FILES = { 'a.txt': 'one\n', 'app.ini': 'password=\nport=1\n', 'dir/b.txt': 'b\n', '.gitignore': '.env\n*.log\n' };
const SETUP = `printf 'password=${SECRET}\\nport=1\\n' > app.ini; echo KEY=${SECRET} | tee .env > copied.txt`;

/** A git that fails its nth call from now as on a full disk, before or after it has done its work. */
function failingGit() {
  const folder = tempFolder();
  const real = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  const script = `#!/bin/sh
[ -e ${folder}/fuse ] || exec ${real} "$@"
read n late < ${folder}/fuse || exec ${real} "$@"
echo "$((n - 1)) $late" > ${folder}/fuse
[ "$n" = 0 ] || exec ${real} "$@"
[ "$late" = true ] && ${real} "$@" > /dev/null
echo 'fatal: No space left on device' >&2; exit 128
`;
  writeFileSync(join(folder, 'git'), script, { mode: 0o755 });
  return {
    PATH: `${folder}${delimiter}${process.env.PATH}`,
    failAt: (n: number, late: boolean) => writeFileSync(join(folder, 'fuse'), `${n} ${late}\n`),
    mend: () => rmSync(join(folder, 'fuse'), { force: true }),
  };
}

/** The real router and the real host, joined as a room joins them. */
async function openRoom(context, worktree: boolean) {
  const fuse = failingGit();
  const workspace = worktree ? { worktree, setup: SETUP, remote: 'origin' } : { worktree };
  const bench = await workBench(context, { files: FILES, env: { PATH: fuse.PATH }, ...workspace });
  const remote = bench.addRemote();
  if (!worktree) put(bench.repo, { '.env': `KEY=${SECRET}\n` });
  const table = new TestRoom({
    // A plain command takes no turn to describe its changes, which would add git calls to every step.
    seats: [seat('claude', { access: 'edit', type: 'exec' })],
    workspace: 'shop',
    ...workspace,
    maxTurns: 999,
  });
  table.manual = true;
  const { folder } = await bench.prepare();
  const room = {
    bench,
    fuse,
    remote,
    table,
    folder,
    /** The next task is done, and the bot is killed before it hears of that. */
    crashes: false,
    async settle() {
      for (let [task] = table.state.tasks; task; [task] = table.state.tasks) {
        const input = await runWorkspaceTask({ host: bench.host, mask: (each) => each }, table.state, task, never).then(
          (result) => ({ type: 'task-succeeded', result }),
          (error) => ({ type: 'task-failed', problem: messageOf(error), missing: isWorktreeMissing(error) }),
        );
        if (room.crashes) await bench.restart();
        else table.input({ ...input, task: task.id });
        room.crashes = false;
      }
    },
    async turn(change: () => unknown) {
      table.say('claude: go');
      await room.settle();
      const [turn] = table.state.turns;
      table.input({ type: 'ready', turn: turn.n, ...(await readTurnInputs(bench.work, table.state, turn)) });
      await change();
      table.reply('Done.');
    },
    /** The question that has this button and is still open. */
    open: (label: string) =>
      table.outboxItems.findLast(
        ({ id, view }) =>
          view?.buttons?.some((each) => each.label === label) && !table.outboxItems.some(({ post }) => post === id),
      )?.view,
    async command(name: string) {
      table.command(name);
      await room.settle();
      const question = ['Undo', 'Redo', 'Undo the turn before'].find(room.open);
      if (question && name !== 'diff') table.click(question, room.open(question));
      await room.settle();
    },
    onDisk: () =>
      readdirSync(folder, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile() && !entry.parentPath.includes('/.git') && entry.name !== '.git')
        .map(
          (entry) => `${entry.parentPath}/${entry.name}\n${readFileSync(join(entry.parentPath, entry.name), 'utf8')}`,
        )
        .sort()
        .join(''),
  };
  await room.turn(() => {});
  await room.settle();
  return room;
}

const name = fc.constantFrom(...NAMES);
const edit = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: fc.constant('append'), name }) },
  fc.record({ kind: fc.constant('ignore'), rules: fc.subarray(['.env', '*.log', 'notes.txt', 'dir']) }),
  fc.record({ kind: fc.constant('rename'), name: fc.constantFrom('.env', 'notes.txt', 'draft.log', 'dir') }),
  fc.record({ kind: fc.constantFrom('stage', 'commit') }),
);
const action = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      kind: fc.constant('turn'),
      edits: fc.array(edit, { minLength: 1, maxLength: 3 }),
      person: fc.option(name),
    }),
  },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant('person'), name }) },
  { weight: 4, arbitrary: fc.record({ kind: fc.constantFrom('undo', 'undo', 'redo') }) },
  { weight: 4, arbitrary: fc.record({ kind: fc.constantFrom('Commit', 'Commit', 'Push') }) },
  fc.record({ kind: fc.constant('end') }),
);
const fault = fc.oneof(
  { weight: 4, arbitrary: fc.constant(undefined) },
  fc.constant('crash'),
  fc.record({ at: fc.nat(30), late: fc.boolean() }),
);
const steps = fc.array(fc.tuple(action, fault), { minLength: 10, maxLength: 14 });

test.concurrent.for([true, false])(
  "no person's byte is lost, the commit is the diff, and the words agree with git (worktree: %s)",
  async (worktree, context) => {
    const { expect } = context;
    const play = async (sequence) => {
      const room = await openRoom(context, worktree);
      const { bench, table, folder } = room;
      const git = (...args: string[]) => bench.gitIn(folder, ...args);
      let lines = 0;
      /** What people wrote that is not in a file that an undo or a redo has replaced. */
      const written = new Set([SECRET]);
      const append = (file: string, who: string) => {
        put(folder, { [file]: `${text(folder, file) ?? ''}${who} ${++lines}.\n` });
        if (who === 'person') written.add(`person ${lines}.`);
      };
      const apply = (each) => {
        if (each.kind === 'append') append(each.name, 'agent');
        else if (each.kind === 'ignore') put(folder, { '.gitignore': each.rules.map((rule) => `${rule}\n`).join('') });
        else if (each.kind === 'rename') {
          if (existsSync(join(folder, each.name)))
            renameSync(join(folder, each.name), join(folder, `moved-${++lines}`));
        } else if (worktree) {
          git('add', '-A');
          if (each.kind === 'commit') git('commit', '-q', '--allow-empty', '-m', 'By the agent');
        }
      };

      for (const [step, mishap] of sequence) {
        const shown =
          step.kind === 'Commit' && worktree
            ? await room.command('diff').then(() => bench.work.diff(bench.site))
            : undefined;
        const button = room.open(step.kind);
        const [before, told, settled] = [room.onDisk(), table.posts.length, table.settled.length];
        const tip = git('rev-parse', 'HEAD');
        if (mishap === 'crash') room.crashes = true;
        else if (mishap) room.fuse.failAt(mishap.at, mishap.late);

        if (step.kind === 'turn')
          await room.turn(() => {
            for (const each of step.edits) apply(each);
            if (step.person) append(step.person, 'person');
          });
        else if (step.kind === 'person') append(step.name, 'person');
        else if (step.kind === 'undo' || step.kind === 'redo') await room.command(step.kind);
        else if (step.kind === 'end') {
          await room.command('end');
          room.fuse.mend();
          await room.command('resume');
          await room.command('diff');
        } else if (button) table.click(step.kind, button);
        await room.settle();
        room.fuse.mend();
        room.crashes = false;

        const said = [...table.posts.slice(told).map((view) => view.text), ...table.settled.slice(settled)].join('\n');
        if (step.kind === 'undo' || step.kind === 'redo') {
          const after = room.onDisk();
          expect(after !== before, said).toBe(/Dana (?:un|re)did/.test(said));
          const gone = [...written].filter((line) => !after.includes(line));
          if (gone.length > 0) {
            await room.command(step.kind === 'undo' ? 'redo' : 'undo');
            expect(room.onDisk()).toBe(before);
          }
        }
        for (const line of written) expect(room.onDisk()).toContain(line);

        if (step.kind === 'Commit' && button) {
          const now = git('rev-parse', 'HEAD');
          expect(now !== tip, said).toBe(said.includes(`as ${now.slice(0, 7)}.`));
          if (now !== tip) {
            const { body } = shown.patches.at(-1);
            const patch = typeof body === 'string' ? body : String(await bench.host.files.read('r1', body.path));
            expect(git('diff-tree', '-p', '-M', 'HEAD^', 'HEAD')).toBe(patch.trimEnd());
            const [, files] = /(\d+) files? \+/.exec(button.text);
            expect(
              git('diff-tree', '-r', '-M', '--name-only', 'HEAD^', 'HEAD').split('\n').filter(Boolean),
            ).toHaveLength(Number(files));
          }
        }
        if (step.kind === 'Push' && button && !said.includes('may or may not'))
          expect(room.remote('for-each-ref').includes(tip), said).toBe(said.includes('Dana pushed'));
        const { delivery } = table.state.work;
        if (delivery?.stage === 'pushed') expect(room.remote('rev-parse', 'roomful/r1')).toBe(delivery.commit);
        expect(JSON.stringify(table.posts)).not.toContain(SECRET);
        expect(room.remote('log', '--all', '-p')).not.toContain(SECRET);
        expect(await bench.patch()).not.toContain(SECRET);
        expect(bench.git('for-each-ref', '--format=%(refname)')).toMatch(/^(?:refs\/(?:heads|remotes)\/\S+\n?)+$/);
      }
      expect(table.batches.reduce(applyBatch, undefined)).toEqual(table.state);
      await bench.host.close();
    };
    await fc.assert(fc.asyncProperty(steps, play), { seed: SEED, numRuns: RUNS, endOnFailure: true });
  },
);
