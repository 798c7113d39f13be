import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { scenes } from '../rooms/resuming/support.ts';
import { MENDED } from '../support/repository.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';

const config = { agents: { claude: { access: 'edit' } } };

describe.concurrent('a mention under a room in a repository', () => {
  test.for(['kept', 'removed', 'deleted by hand'])(
    'shows its diff while it is closed, and has its files again: worktree %s',
    async (how, t) => {
      const { world, shop } = await startRepositoryWorld(t, { config });
      const { ask, mention, openRooms, post, wait } = scenes(world);
      world.clis.script('claude', [{ edit: 'add.js', content: MENDED }, 'Half done.']);
      mention('mend add');
      const under = { thread: (await post('Half done.')).id };
      const offer = await wait(() => world.posts().find(({ buttons }) => buttons.includes('Commit')));
      const folder = shop.worktree();
      if (how === 'removed') {
        world.chat.click(world.dana, offer, 'Commit');
        await wait(() => openRooms()[0].work.delivery.stage === 'committed');
      }
      mention('end');
      await post('Ended by Dana');
      await wait(() => world.bot().roomManager.platformStatuses()[0].rooms.length === 0);
      t.expect(existsSync(folder)).toBe(how !== 'removed');
      if (how === 'deleted by hand') rmSync(folder, { recursive: true });
      await ask('invoices');

      mention('diff', under);
      t.expect(await post("This room's changes")).toMatchObject({
        ...under,
        text: t.expect.stringContaining('+exports.add'),
      });
      await wait(() => existsSync(folder) === (how !== 'removed'));
      t.expect(openRooms()).toHaveLength(1);

      await ask('the rest', under);
      t.expect(world.clis.launches('claude').at(-1).cwd).toBe(folder);
      t.expect(readFileSync(join(folder, 'add.js'), 'utf8')).toBe(MENDED);
      if (how !== 'removed')
        await wait(() => world.posts().some((each) => each.thread === under.thread && each.buttons.includes('Commit')));
    },
  );
});
