import { makeShop, toolsFolder } from './shop.ts';
import { startWorld } from './world.ts';

/** The whole bot, with the shop as its workspace. Only Dana approves, and claude and codex have `access`. */
export async function startShop(t, { workspace = {}, access = 'edit', config = {}, ...options } = {}) {
  const shop = makeShop();
  const world = await startWorld(t, {
    ...options,
    path: [toolsFolder()],
    config: (chat) => ({
      approvers: [chat.people.dana.id],
      agents: { claude: { access }, codex: { access } },
      workspaces: { shop: { path: shop.path, ...workspace } },
      ...config,
    }),
  });
  return { world, shop };
}
