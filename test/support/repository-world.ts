import { makeRepository, toolsFolder } from './repository.ts';
import { startWorld } from './world.ts';

/** The whole bot, with a git repository as its workspace `shop`. Only Dana approves, and claude and codex have `access`. */
export async function startRepositoryWorld(
  t,
  { shop = makeRepository(), workspace = {}, access = 'edit', config = {}, ...options } = {},
) {
  const world = await startWorld(t, {
    ...options,
    path: [toolsFolder()],
    config: (chat) => ({
      approvers: [chat.people.dana.id],
      agents: { claude: { access }, codex: { access } },
      workspaces: { shop: { path: shop.path, ...workspace } },
      ...(typeof config === 'function' ? config(chat) : config),
    }),
  });
  return { world, shop };
}
