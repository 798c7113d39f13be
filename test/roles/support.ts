import { tempFolder } from '../support/folders.ts';
import { fastForwardUntil } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';

/**
 * A world with the workspaces `payroll`, which is the first and has the lists that `lists` gives, and `shop`, which has
 * none. By default only Dana may use payroll.
 */
export async function startRolesWorld(t, { lists = ({ dana }) => ({ allow: [dana.id] }), keys = {}, ...options } = {}) {
  const [payroll, shop] = [tempFolder(), tempFolder()];
  const configWith = (own: object, top: object = {}) => ({
    agents: { claude: {} },
    workspaces: { payroll: { path: payroll, ...own }, shop: { path: shop } },
    ...keys,
    ...top,
  });
  const world = await startWorld(t, { ...options, config: (chat) => configWith(lists(chat.people, chat)) });
  const { chat } = world;
  const wait = (look) => fastForwardUntil(world, look);
  const reloads = () => world.logs().split('Reloaded ').length;
  const stored = [];
  world.bot().roomManager.feed.listen((event) => event.type === 'batch' && stored.push(event));

  /** Does something, and resolves to the private reply that it brings. */
  async function replyTo(person, act: () => unknown) {
    const before = chat.privateReplies(person).length;
    act();
    return wait(() => chat.privateReplies(person)[before]);
  }

  return {
    world,
    wait,
    replyTo,
    /** A message whose one button, Press, has this action. */
    buttonFor: (action: string, channel: string) => {
      const blocks = [
        { type: 'actions', block_id: 'b', elements: [{ type: 'button', text: { text: 'Press' }, value: action }] },
      ];
      const components = [{ type: 1, components: [{ label: 'Press', custom_id: action }] }];
      return chat.say(world.otherBot, channel, 'a button', {
        raw: chat.platform === 'slack' ? { blocks } : { components },
      });
    },
    payroll,
    shop,
    /** Every batch that any room has stored. */
    stored,
    /** The state of the room that was opened last. */
    room: () => stored.findLast(({ state }) => state.id === stored.findLast(({ n }) => n === 1).state.id)?.state,
    ask: async (person, line: string, channel = world.main): Promise<string> =>
      (await replyTo(person, () => chat.command(person, channel, line))).text,
    /** Saves the config with these lists for payroll and these top-level keys, and waits until it applies. */
    save: async (own: object, top?: object) => {
      const before = reloads();
      world.configure(configWith(own, top));
      await wait(() => reloads() > before);
    },
  };
}
