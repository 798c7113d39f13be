import { expect, test } from 'vitest';
import { askWorkspace } from '../../../src/cli/commands/init/agents-and-workspace.ts';
import { configText } from '../../../src/cli/commands/init/write-files.ts';
import { loadSetup } from '../../../src/config/load.ts';
import { parseConfig } from '../../../src/config/parse.ts';
import { tempFolder } from '../../support/folders.ts';
import { makeRepository } from '../../support/repository.ts';

test('init asks about trust only once a set-up is committed, and the default is no', async () => {
  const shop = makeRepository();
  const setup = loadSetup({ PATH: process.env.PATH, HOME: tempFolder(), ROOMFUL_HOME: tempFolder() });
  const asked: string[] = [];
  const trustAfter = async (answer?: boolean, flags = {}, interactive = true) => {
    const confirm = async (question: string, initial: boolean) => asked.push(question) && (answer ?? initial);
    const workspace = await askWorkspace({ interactive, confirm }, setup, {
      workspace: shop.path,
      worktree: true,
      ...flags,
    });
    return parseConfig(configText({ allow: [], agents: [], access: 'ask', workspace })).workspaces[0].trust;
  };
  shop.write('.mcp.json', '{}');
  expect(await trustAfter(true)).toBeUndefined();
  shop.git('add', '-A');
  shop.git('commit', '-qm', 'Add a server');
  expect(await trustAfter(true, {}, false)).toBeUndefined();
  expect(await trustAfter(false, { trust: true }, false)).toBe(true);
  expect(asked).toEqual([]);

  expect(await trustAfter()).toBeUndefined();
  expect(await trustAfter(true)).toBe(true);
  expect(asked[0]).toContain("Trust the repository's .mcp.json?");
  await expect(trustAfter(true, { workspace: tempFolder(), worktree: false, trust: true })).rejects.toThrow(
    '--trust needs',
  );
});
