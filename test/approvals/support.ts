import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../support/folders.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { fastForwardUntil, until } from '../support/wait.ts';

export const SECRET = 'hunter2-hunter2-hunter2';

/** A world in which Dana asks and cannot approve, while Lee and Sam can. */
export async function startApprovalsWorld(t, { workspace = {}, config = {}, ...options } = {}) {
  const { world, shop } = await startRepositoryWorld(t, {
    ...options,
    workspace,
    env: { SHOP_API_KEY: SECRET },
    config: ({ people: { dana, lee, stranger } }) => ({
      allow: [dana.id, lee.id, stranger.id],
      approvers: [lee.id, stranger.id],
      ...config,
    }),
  });
  const { chat, lee, stranger: sam } = world;
  const soon = <T>(look: () => T) => fastForwardUntil(world, look);
  const inbox = (person) => world.posts(chat.directChannel(person));
  /** Waits for the latest post in a channel that holds `text`. */
  const post = (text: string, channel = world.main) =>
    soon(() => world.posts(channel).findLast((each) => each.text.includes(text)));
  return {
    ...world,
    world,
    shop,
    sam,
    soon,
    inbox,
    post,
    /** Waits for a direct message. */
    direct: (person, text: string) => post(text, chat.directChannel(person)),
    setApprovers(approvers: string[]) {
      world.configure({ ...JSON.parse(readFileSync(join(world.machine.home, 'roomful.yaml'), 'utf8')), approvers });
    },
    /** Takes the approvers out of the main channel. */
    hideChannel() {
      for (const person of [lee, sam]) chat.exclude(world.main, person);
    },
    /** The names of those who were pinged since the last call. */
    takePings: () => chat.pings.splice(0).map((id) => Object.values(chat.people).find((each) => each.id === id).name),
  };
}

/** As `startApprovalsWorld`, with a plain folder as its workspace: git would cost more than all that a reason needs. */
export async function startReasonsWorld(t, { config = {}, ...options }) {
  const workspaces = { shop: { path: tempFolder() } };
  const w = await startApprovalsWorld(t, { ...options, config: { workspaces, ...config } });
  const { chat, soon } = w;
  return {
    ...w,
    /** Clicks, and waits for the modal. The clock stands still meanwhile, as the platforms' three seconds are real. */
    async openForm(person, message, label: string) {
      chat.click(person, message, label);
      return until(() => chat.modal(person));
    },
    told: (person, text: string) =>
      soon(() => chat.privateReplies(person).findLast((each) => each.text.includes(text))),
  };
}
